"""Ways to lay values out in one tensor: spikes, ramps, masks and tables of specials."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from opconform import dtypes as dt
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
PLACES = ("first", "last", "deep")


def stream(name: str) -> Paint:
    return lambda c: c.draw(name)


def constant(value: float) -> Paint:
    return lambda c: c.folded(c.full(value))


NORMAL = stream("normal")


def spike(place: str, sign: int, height: int = 8) -> Paint:
    """Every row's maximum, or minimum, at one of `PLACES` or else at another place in each."""

    def paint(c: Canvas) -> Array:
        if c.dtype.kind == "b":
            values, peak = c.full(sign < 0), int(sign > 0)
        elif c.dtype.kind == "u":
            values, peak = c.draw("positive"), 120 * (sign > 0)
        else:
            values, peak = c.draw(), sign * (height if dt.is_inexact(c.dtype) else 100)
        if place not in PLACES:
            return c.folded(_marked(c, values, peak))
        rows = c.rows(values)
        rows[..., c.index(place, rows.shape[-1])] = peak
        if c.dtype.kind not in "bu":
            # One of them decides a reduction over all the rows.
            rows[tuple(c.index(place, length) for length in rows.shape)] += sign * height
        return c.folded(values)

    return paint


def _cycled(values: Array, start: int, count: int) -> Array:
    """A fresh array of `count` values, from place `start` on and round again."""
    start %= len(values)
    laps = (start + count) // len(values) + 1
    run = values if laps == 1 else values[None].repeat(laps, 0).ravel()
    return run[start : start + count].copy()


def _by_row(length: int, count: int, first: int = 0) -> Array:
    """A place in each of `count` rows: where halves, unrolled loops and vector bodies begin and end."""
    body = (length - 1) // 8 * 8
    places = [length // 2, length - 2, 1, 0, length - 1, body, body - 1, (length - 1) // 2 - 1, length // 4]
    return _cycled(np.array(places) % length, first, count)


def _marked(c: Canvas, values: Array, mark: Any, spare: int = 0, first: int = 0) -> Array:
    """`mark` at another place in each row. Given `spare`, one row in so many is left alone."""
    rows = c.rows(values)
    chosen = np.arange(rows[..., 0].size)
    chosen = chosen[chosen % spare < spare - 1] if spare else chosen
    index = np.unravel_index(chosen, rows.shape[:-1]) if rows.ndim > 1 else ()
    rows[(*index, _by_row(rows.shape[-1], chosen.size, first))] = mark
    return values


def lone(value: float, background: Paint, place: str) -> Paint:
    """In every row one element that differs in kind from the others, last or at another place in each."""

    def paint(c: Canvas) -> Array:
        values = background(c)
        if place != "last":
            return c.folded(_marked(c, values, value, first=-1))
        c.rows(values)[..., -1] = value
        return c.folded(values)

    return paint


def limits(c: Canvas) -> Array:
    """The lowest and the highest value in turn, however short the tensor."""
    pair = np.array([c.limit(-1), c.limit(1)], c.dtype)
    return c.folded(_cycled(pair, c.operand, math.prod(c.tensor.shape)).reshape(c.tensor.shape))


def wandering(value: float) -> Paint:
    """One element in three rows of four. A small tensor has few rows, so its places start at the ends."""
    return lambda c: _marked(c, c.draw(), value, spare=4, first=3 if math.prod(c.tensor.shape) < 64 else 0)


def single(value: float, place: str, background: Paint = NORMAL) -> Paint:
    """A single element, so that its leaking into another row shows too."""

    def paint(c: Canvas) -> Array:
        values = background(c)
        rows = c.rows(values)
        rows[tuple(c.index(place, length) for length in rows.shape)] = value
        return values

    return paint


def whole_row(value: float) -> Paint:
    def paint(c: Canvas) -> Array:
        values = c.draw()
        rows = c.rows(values)
        rows[tuple(c.index("deep", length) for length in rows.shape[:-1])] = value
        return values

    return paint


def scattered(special: Paint, every: int, background: Paint = NORMAL) -> Paint:
    """About one element in `every`, and always one."""

    def paint(c: Canvas) -> Array:
        values = background(c)
        chosen = pools.take("bits", np.dtype(np.uint8), c.seed, c.salt % 4093 + c.operand * 97, values.size)
        chosen[c.index("deep", values.size)] = 0
        return np.where((chosen % every == 0).reshape(values.shape), special(c), values)

    return paint


def masked(value: Callable[[Canvas], Any], keep: slice, background: Paint = NORMAL) -> Paint:
    """A run of masked elements, as at either end of a padded sequence. `keep` is in quarters of a row."""

    def paint(c: Canvas) -> Array:
        values, drawn = c.full(value(c)), background(c)
        length = c.rows(values).shape[-1]
        kept = slice(keep.start * length // 4, -(-keep.stop * length // 4))
        if length > 1:
            c.rows(values)[..., kept] = c.rows(drawn)[..., kept]
        return values

    return paint


def ramp(sign: int) -> Paint:
    def paint(c: Canvas) -> Array:
        values = c.full(0)
        rows = c.rows(values)
        low = 0 if c.dtype.kind == "u" else -20.5
        rows[...] = np.linspace(low, 40.25, rows.shape[-1])[::sign]
        return c.folded(values)

    return paint


def row_offsets(c: Canvas) -> Array:
    values = c.draw(anywhere=True)
    rows = c.rows(values)
    offsets = (np.arange(rows[..., 0].size) % 5 * 150.0 - 200).reshape(*rows.shape[:-1], 1)
    rows[...] = rows + offsets
    return c.folded(values)


def row_scales(c: Canvas) -> Array:
    """Rows of ordinary spread, at scales that divide the range evenly. No row drowns in another."""
    values, f = c.draw(anywhere=True), dt.format_of(c.dtype)
    rows = c.rows(values)
    count = rows[..., 0].size
    exponents = np.rint((f.emin + 6) * (1 - (2 * np.arange(count) + 1) / count))
    scaled = rows * (2.0**exponents).reshape(*rows.shape[:-1], 1)
    # Subnormals have an aspect of their own.
    rows[...] = np.where(
        (abs(scaled.real) < f.tiny) | ((scaled.imag != 0) & (abs(scaled.imag) < f.tiny)), f.tiny, scaled
    )
    return c.folded(values)


def towering(c: Canvas) -> Array:
    """One logit so far above equal others that each of them is near the rounding error of the sum."""
    values = c.full(0)
    rows = c.rows(values)
    heights = 14 + (np.arange(rows[..., 0].size) * 1.3 + c.salt % 7 / 2) % 3.5
    rows[..., c.index(("first", "deep")[c.salt % 2], rows.shape[-1])] = heights.reshape(rows.shape[:-1])
    return c.folded(values)


def combinations(aspect: str) -> Paint:
    """Operands line up, so that together they go through the aspect's table."""

    def paint(c: Canvas) -> Array:
        row = specials.table(aspect, c.dtype, c.operands)[c.operand]
        values = _cycled(row, c.salt, math.prod(c.tensor.shape)).reshape(c.tensor.shape)
        return c.folded(values) if aspect in ("subnormal", "extremes") else values

    return paint


def shared(c: Canvas) -> Array:
    """The same values for every operand."""
    return Canvas(c.tensor, c.dtype, c.seed, c.salt, 0, 1).draw("wide")


def nearly_equal(c: Canvas) -> Array:
    """Operands that agree in their leading bits, or in all of them."""
    step = 2 * dt.format_of(c.dtype).u * c.draw("ties", anywhere=True).real.astype(np.float64)
    return np.asarray(shared(c) * (1 + step), c.dtype)


def raw(value: float) -> Paint:
    return lambda c: c.full(value)


def signed_zeros(c: Canvas) -> Array:
    signs = c.draw("signs", anywhere=True).reshape(-1).view(dt.real_part(c.dtype))
    return np.copysign(np.zeros_like(signs), signs).view(c.dtype).reshape(c.tensor.shape)
