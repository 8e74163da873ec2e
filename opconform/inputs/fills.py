"""The kinds of values that each aspect puts into data tensors."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

import numpy as np

from opconform import dtypes as dt
from opconform.case import Regime
from opconform.dtypes import Array, DType
from opconform.inputs import pools, specials
from opconform.inputs.draft import Tensor


@dataclass(slots=True)
class Canvas:
    """One data tensor of one case, about to be filled."""

    tensor: Tensor
    dtype: DType
    # The run's seed picks the streams, and `salt` this case's place in them.
    seed: int
    salt: int
    operand: int
    operands: int

    def draw(self, stream: str = "normal", *, anywhere: bool = False) -> Array:
        shape = self.tensor.shape
        start = (self.salt * 2654435761 + self.operand * 2713) % 8191
        values = pools.take(stream, self.dtype, self.seed, start, math.prod(shape)).reshape(shape)
        return values if anywhere else self.folded(values)

    def folded(self, values: Array) -> Array:
        if self.tensor.domain is None or dt.kind(self.dtype) != "f":
            return values
        return np.array(self.tensor.domain(values), self.dtype)

    def full(self, value: Any) -> Array:
        return np.full(self.tensor.shape, value, self.dtype)

    def rows(self, values: Array) -> Array:
        """A view with the working axis last."""
        return values.swapaxes(self.tensor.axis, -1) if values.ndim else values.reshape(1)

    def index(self, place: str, length: int) -> int:
        """`deep` is in the second half, away from any block's edge by chance alone."""
        deep = (length * (128 + self.salt % 113)) // 256
        return {"first": 0, "last": length - 1, "deep": deep}[place]

    def limit(self, sign: int) -> Any:
        if dt.is_inexact(self.dtype):
            return sign * dt.format_of(self.dtype).max
        return (
            sign > 0
            if self.dtype.kind == "b"
            else getattr(np.iinfo(self.dtype), "max" if sign > 0 else "min")
        )


Paint = Callable[[Canvas], Array]


def _stream(name: str) -> Paint:
    return lambda c: c.draw(name)


def _constant(value: float) -> Paint:
    return lambda c: c.folded(c.full(value))


_NORMAL = _stream("normal")


@dataclass(frozen=True)
class Fill:
    aspect: str
    name: str
    paint: Paint
    # NumPy's letters for the kinds of dtype that it suits.
    kinds: str = "fc"
    # For operators that mix the elements of a row, or for elementwise ones, or both.
    suits: Literal["rows", "elementwise", "both"] = "both"
    # Of no interest to operators that only move or compare values.
    arithmetic: bool = False
    # Given, `paint` goes into each operand in turn, and this into the others.
    others: Paint | None = None
    regime: Regime = "any"


def _spike(place: str, sign: int) -> Paint:
    """Every row's maximum, or minimum, at one place."""

    def paint(c: Canvas) -> Array:
        if c.dtype.kind == "b":
            values, peak = c.full(sign < 0), int(sign > 0)
        elif c.dtype.kind == "u":
            values, peak = c.draw("positive"), 120 * (sign > 0)
        else:
            values, peak = c.draw(), sign * (8 if dt.is_inexact(c.dtype) else 100)
        rows = c.rows(values)
        rows[..., c.index(place, rows.shape[-1])] = peak
        return c.folded(values)

    return paint


def _one(value: float, place: str, background: Paint = _NORMAL) -> Paint:
    """A single element, so that its leaking into another row shows too."""

    def paint(c: Canvas) -> Array:
        values = background(c)
        rows = c.rows(values)
        rows[tuple(c.index(place, length) for length in rows.shape)] = value
        return values

    return paint


def _row(value: float) -> Paint:
    def paint(c: Canvas) -> Array:
        values = c.draw()
        rows = c.rows(values)
        rows[tuple(c.index("deep", length) for length in rows.shape[:-1])] = value
        return values

    return paint


def _scattered(special: Paint, every: int, background: Paint = _NORMAL) -> Paint:
    """About one element in `every`, and always one."""

    def paint(c: Canvas) -> Array:
        values = background(c)
        chosen = pools.take("bits", np.dtype(np.uint8), c.seed, c.salt % 4093 + c.operand * 97, values.size)
        chosen[c.index("deep", values.size)] = 0
        return np.where((chosen % every == 0).reshape(values.shape), special(c), values)

    return paint


def _masked(value: Callable[[Canvas], Any], keep: slice) -> Paint:
    """A run of masked elements, as at either end of a padded sequence. `keep` is in quarters of a row."""

    def paint(c: Canvas) -> Array:
        values, drawn = c.full(value(c)), c.draw()
        length = c.rows(values).shape[-1]
        kept = slice(keep.start * length // 4, -(-keep.stop * length // 4))
        if length > 1:
            c.rows(values)[..., kept] = c.rows(drawn)[..., kept]
        return values

    return paint


def _ramp(sign: int) -> Paint:
    def paint(c: Canvas) -> Array:
        values = c.full(0)
        rows = c.rows(values)
        low = 0 if c.dtype.kind == "u" else -20.5
        rows[...] = np.linspace(low, 40.25, rows.shape[-1])[::sign]
        return c.folded(values)

    return paint


def _row_offsets(c: Canvas) -> Array:
    values = c.draw(anywhere=True)
    rows = c.rows(values)
    offsets = (np.arange(rows[..., 0].size) % 5 * 150.0 - 200).reshape(*rows.shape[:-1], 1)
    rows[...] = rows + offsets
    return c.folded(values)


def _towering(c: Canvas) -> Array:
    """One logit so far above equal others that each of them is near the rounding error of the sum."""
    values = c.full(0)
    rows = c.rows(values)
    heights = 14 + (np.arange(rows[..., 0].size) * 1.3 + c.salt % 7 / 2) % 3.5
    rows[..., c.index(("first", "deep")[c.salt % 2], rows.shape[-1])] = heights.reshape(rows.shape[:-1])
    return c.folded(values)


def _combinations(aspect: str) -> Paint:
    """Operands line up, so that together they go through the aspect's table."""

    def paint(c: Canvas) -> Array:
        row = specials.table(aspect, c.dtype, c.operands)[c.operand]
        start, count = c.salt % len(row), math.prod(c.tensor.shape)
        values = np.tile(row, (start + count) // len(row) + 1)[start : start + count].reshape(c.tensor.shape)
        return c.folded(values) if aspect in ("subnormal", "extremes") else values

    return paint


def _nearly_equal(c: Canvas) -> Array:
    """Operands that agree in their leading bits, or in all of them."""
    shared = Canvas(c.tensor, c.dtype, c.seed, c.salt, 0, 1).draw("wide")
    step = 2 * dt.format_of(c.dtype).u * c.draw("ties", anywhere=True).real.astype(np.float64)
    return np.asarray(shared * (1 + step), c.dtype)


def _raw(value: float) -> Paint:
    return lambda c: c.full(value)


def _signed_zeros(c: Canvas) -> Array:
    signs = c.draw("signs", anywhere=True).reshape(-1).view(dt.real_part(c.dtype))
    return np.copysign(np.zeros_like(signs), signs).view(c.dtype).reshape(c.tensor.shape)


ANY, NUMBERS, PLACES = "biufc", "iufc", ("first", "last", "deep")
INF, NAN = math.inf, math.nan

FILLS = (
    Fill("values", "ordinary values", _NORMAL, ANY, regime="typical"),
    Fill("values", "widely spread values", _stream("wide"), NUMBERS, regime="typical"),
    Fill("values", "negative values", _stream("negative"), "bifc"),
    Fill("values", "positive values", _stream("positive"), ANY),
    Fill("values", "few distinct values", _stream("ties"), NUMBERS),
    Fill("values", "whole numbers", _stream("whole"), suits="elementwise"),
    Fill("values", "random signs", _stream("signs"), NUMBERS, "rows", arithmetic=True, regime="signs"),
    Fill("values", "all ones", _constant(1), ANY, "rows"),
    Fill("values", "a constant", _constant(-2.7), suits="rows", arithmetic=True),
    Fill("values", "an operand of zeros", _constant(0), ANY, others=_NORMAL),
    *(Fill("values", f"a {n} ramp", _ramp(s), NUMBERS, "rows") for n, s in (("rising", 1), ("falling", -1))),
    *(
        Fill("values", f"the {name} {place}", _spike(place, sign), ANY, "rows", others=_NORMAL)
        for name, sign in (("maximum", 1), ("minimum", -1))
        for place in PLACES
    ),
    *(
        Fill("precision", name, _stream(stream), suits="rows", arithmetic=True, regime="typical")
        for name, stream in (
            ("a narrow spread", "narrow"),
            ("small values", "small"),
            ("a spread of six", "sixfold"),
            ("values in the hundreds", "hundreds"),
        )
    ),
    *(
        Fill("precision", name, _stream(stream), suits="rows", arithmetic=True, others=_NORMAL)
        for name, stream in (
            ("a mean of 16", "mean_16"),
            ("a mean of 256", "mean_256"),
            ("a mean in the thousands", "mean_4096"),
            ("an offset of 1e4", "far_above"),
            ("an offset of -1e3", "far_below"),
        )
    ),
    Fill("precision", "an offset for each row", _row_offsets, suits="rows", arithmetic=True, others=_NORMAL),
    Fill("precision", "one towering value", _towering, suits="rows", arithmetic=True, others=_NORMAL),
    Fill("precision", "many magnitudes", _stream("moderate")),
    Fill("precision", "values near one", _stream("near_one")),
    Fill("precision", "values near epsilon", _stream("near_epsilon"), arithmetic=True),
    *(
        Fill("precision", name, paint, suits="elementwise")
        for name, paint in (
            ("values up to 110", _stream("dense")),
            ("a spread of six, densely", _stream("sixfold")),
            ("values halfway between integers", _stream("halfway")),
            ("values halfway between narrower floats", _stream("midpoints")),
            ("values near multiples of pi/2", _stream("quarter_turns")),
            ("values where exp leaves its range", _stream("thresholds")),
            ("nearly equal operands", _nearly_equal),
        )
    ),
    *(Fill("nan", f"a NaN {place}", _one(NAN, place), others=_NORMAL) for place in PLACES),
    Fill("nan", "a row of NaN", _row(NAN), suits="rows", others=_NORMAL),
    Fill(
        "nan", "scattered NaN of either sign", _scattered(_raw(NAN), 16, _one(-NAN, "last")), others=_NORMAL
    ),
    Fill("nan", "NaN against zeros", _one(NAN, "deep", _constant(0)), arithmetic=True, others=_constant(0)),
    Fill("nan", "values outside the domain", lambda c: c.draw("sixfold", anywhere=True), "f", "elementwise"),
    *(Fill("inf", f"an infinity {place}", _one(INF, place), others=_NORMAL) for place in PLACES),
    Fill("inf", "a negative infinity", _one(-INF, "deep"), others=_NORMAL),
    Fill("inf", "infinities of both signs", _one(-INF, "last", _one(INF, "first")), others=_NORMAL),
    Fill("inf", "a row of -inf", _row(-INF), suits="rows", others=_NORMAL),
    *(
        Fill("inf", f"nothing but {v}", _raw(v), suits="rows", others=_stream("positive"))
        for v in (-INF, INF)
    ),
    Fill("inf", "a leading mask of -inf", _masked(lambda c: -INF, slice(3, 4)), "f", "rows", others=_NORMAL),
    Fill("inf", "a scattered mask of -inf", _scattered(_raw(-INF), 2), "f", "rows", others=_NORMAL),
    Fill(
        "inf", "infinity against zeros", _one(INF, "deep", _constant(0)), arithmetic=True, others=_constant(0)
    ),
    Fill("zeros", "zeros of both signs", _signed_zeros),
    Fill("zeros", "nothing but -0.0", _raw(-0.0)),
    Fill("zeros", "scattered -0.0", _scattered(_raw(-0.0), 3), others=_NORMAL),
    Fill("subnormal", "subnormals", _stream("subnormal")),
    Fill("subnormal", "scattered subnormals", _scattered(_stream("subnormal"), 3)),
    Fill("subnormal", "subnormals against large values", _stream("subnormal"), others=_stream("hundreds")),
    Fill("extremes", "every binade", _stream("binades"), NUMBERS),
    Fill("extremes", "huge values", _stream("huge"), NUMBERS),
    Fill(
        "extremes", "huge against ordinary values", _scattered(_stream("huge"), 64), NUMBERS, others=_NORMAL
    ),
    Fill("extremes", "very negative values", _stream("very_negative"), "if", others=_NORMAL),
    Fill("extremes", "values whose squares overflow", _stream("squares_overflow"), arithmetic=True),
    Fill("extremes", "minute values", _stream("minute"), arithmetic=True),
    Fill("extremes", "the lowest value", lambda c: c.full(c.limit(-1)), "if", "rows", others=_NORMAL),
    Fill("extremes", "the highest value", lambda c: c.full(c.limit(1)), "iuf", "rows", others=_NORMAL),
    Fill("extremes", "a mask of the lowest value", _masked(lambda c: c.limit(-1), slice(0, 1)), "f", "rows"),
    Fill("extremes", "boundary values", _combinations("extremes"), NUMBERS),
    *(
        Fill(aspect, f"every combination with {name}", _combinations(aspect), suits="elementwise")
        for aspect, name in (("nan", "NaN"), ("inf", "inf"), ("zeros", "zero"), ("subnormal", "a subnormal"))
    ),
)
BY_NAME = {fill.name: fill for fill in FILLS}
ORDINARY = FILLS[0]


@cache
def suitable(aspect: str, kind: str, elementwise: bool, arithmetic: bool) -> tuple[Fill, ...]:
    """The fills of an aspect for one kind of dtype and operator."""
    return tuple(
        fill
        for fill in FILLS
        if fill.aspect == aspect
        and kind in fill.kinds
        and fill.suits != ("rows" if elementwise else "elementwise")
        and (arithmetic or not fill.arithmetic)
    )
