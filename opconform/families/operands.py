"""Elementwise operands that must suit their operator: domains, divisors, exponents, bounds and casts."""

from collections.abc import Callable
from functools import cache, partial

import numpy as np

from opconform import dtypes as dt
from opconform.dtypes import Array
from opconform.families.axes import any_shape
from opconform.families.elementwise import broadcasting, elementwise
from opconform.inputs.draft import Draft, Shape, Tensor, call
from opconform.inputs.source import Family, Source
from opconform.reference.steps import stretched_axes

# Each folds the values outside a domain into it, and keeps those near its edge.
NOT_NEGATIVE = elementwise(1, Tensor((), domain=np.abs))
FROM_MINUS_ONE = elementwise(1, Tensor((), domain=lambda x: np.where(x < -1, -x, x)))
FROM_ONE = elementwise(1, Tensor((), domain=lambda x: np.where(abs(x) < 1, 1 + abs(x), abs(x))))
WITHIN_ONE = elementwise(1, Tensor((), domain=lambda x: np.where(abs(x) > 1, np.frexp(x)[0], x)))

# The lone exponents for which kernels take a short cut.
SHORT_CUTS = (2, 0.5, -1, 3, -0.5, -2)
# Outside `extremes`, an integer power stays where every float holds it.
MODEST_POWER = 2**24


def _onto(reduce: Callable[..., Array], values: Array, x: Array) -> Array:
    """For each element of `x`, a reduction of the `values` that it meets when the two broadcast."""
    values = np.broadcast_to(values, np.broadcast_shapes(np.shape(values), x.shape))
    return np.reshape(reduce(values, axis=stretched_axes(x.shape, values.shape)), x.shape)


def _no_overflow(tensors: list[Array]) -> None:
    dividend, divisor = tensors
    dividend += _onto(np.any, divisor == -1, dividend) & (dividend == np.iinfo(dividend.dtype).min)


@cache
def division(*, lowest_by_minus_one: bool) -> Family:
    """A dividend and a divisor, which for integers is never 0.

    Dividing the lowest integer by -1 can trap, so at most that pair has cases of its own.
    """

    def family(s: Source) -> Draft:
        draft = elementwise(2)(s)
        if dt.is_inexact(s.dtype):
            return draft
        dividend, divisor = draft.tensors
        draft.tensors[1] = divisor._replace(adjust=lambda x: np.where(x == 0, 1, x))
        if s.dtype.kind == "u":
            return draft
        trap = lowest_by_minus_one and s.pick("pair", ("any", "the lowest integer and -1")) != "any"
        if not (trap and s.aspect == "extremes"):
            return draft.set(avoid=_no_overflow)
        draft.tensors[0] = dividend._replace(adjust=lambda x: np.full_like(x, np.iinfo(x.dtype).min))
        draft.tensors[1] = divisor._replace(adjust=lambda x: np.full_like(x, -1))
        return draft

    return family


def _fitting_exponents(limit: int, tensors: list[Array]) -> None:
    """Lowers each exponent until its power fits, so that many powers come close to `limit`."""
    base, exponent = tensors
    exponent[...] = np.where(exponent < 0, ~exponent, exponent)
    size = _onto(partial(np.max, initial=0), abs(base.astype(np.float64)), exponent)
    most = np.maximum(np.log(float(limit)) // np.log(np.maximum(size, 2)), 1).astype(exponent.dtype)
    exponent[...] = np.where(size > 1, np.minimum(exponent, most), exponent)


def _real_powers(tensors: list[Array]) -> None:
    """A negative base keeps its sign only under whole exponents."""
    base, exponent = tensors
    fractional = _onto(np.any, np.floor(exponent) < exponent, base)
    np.negative(base, out=base, where=fractional & np.isfinite(base) & (base < 0))


def powers(s: Source) -> Draft:
    """A base and an exponent whose power the dtype holds, except under `nan`."""
    draft = elementwise(2)(s)
    if not dt.is_inexact(s.dtype):
        limit = np.iinfo(s.dtype).max
        return draft.set(
            avoid=partial(_fitting_exponents, limit if s.aspect == "extremes" else min(limit, MODEST_POWER))
        )
    lone = s.pick("lone exponent", (None, *SHORT_CUTS), broadcasts=True) if s.supports_rank(0) else None
    if lone is not None:
        draft.tensors[1] = Tensor((), adjust=lambda x: np.full_like(x, lone))
    return draft if s.dtype.kind == "c" or s.aspect == "nan" else draft.set(avoid=_real_powers)


# A value, and a count from 0 to one less than the width.
SHIFTS = elementwise(2, None, Tensor((), adjust=lambda x: x % (8 * x.dtype.itemsize)))


def _ordered(tensors: list[Array]) -> None:
    """Swaps crossed bounds. Where they broadcast, the one with more elements is mirrored in the other."""
    _, low, high = tensors
    crossed = low > high
    if low.shape == high.shape:
        low[crossed], high[crossed] = high[crossed], low[crossed]
    elif crossed.any():
        moved, kept, past, inner = (
            (low, high, np.greater, np.fmin) if low.size >= high.size else (high, low, np.less, np.fmax)
        )
        limit = _onto(inner.reduce, kept, moved)
        mirrored = limit + (limit - moved)
        # An image beyond the dtype's range is infinite, or wraps round to the wrong side.
        mirrored = np.where(np.isfinite(mirrored) & past(limit, mirrored), mirrored, limit)
        np.copyto(moved, mirrored, where=past(moved, limit))


def bounded(s: Source) -> Draft:
    """A tensor and optional `min` and `max`, any of which may be the smaller operand. No bounds cross."""
    names = [name for name in ("min", "max") if s.given(name)]
    x, *bounds = map(Tensor, broadcasting(s, any_shape(s), 1 + len(names)))
    if len({bound.shape for bound in bounds}) > 1:
        # Adjusted tensors take no layout that repeats values, which would pair these bounds anew.
        bounds = [bound._replace(adjust=np.asarray) for bound in bounds]
    draft = call(x, **dict(zip(names, bounds, strict=True)))
    return draft.set(elementwise=True, avoid=_ordered if len(names) == 2 else None)


_SHARES_TRUE = {"mixed": 0.5, "all true": 1.0, "all false": 0.0, "rarely true": 0.02}


def _condition(shape: Shape, share: float) -> Tensor:
    return Tensor(shape, make=lambda rng: np.asarray(rng.random(shape) < share))


def selection(s: Source) -> Draft:
    """A boolean condition and two operands."""
    condition, x1, x2 = broadcasting(s, any_shape(s), 3)
    share = _SHARES_TRUE[s.pick("condition", tuple(_SHARES_TRUE))]
    return call(_condition(condition, share), Tensor(x1), Tensor(x2)).set(elementwise=True, promotes=True)


def _beside_midpoints(target: dt.Format, x: Array) -> Array:
    """Moves a quarter of the values next to a midpoint of the target's, where rounding twice goes wrong."""
    step = target.ulp(x.astype(np.float64))
    if x.dtype.kind == "f":
        centres = np.asarray((np.floor(x / step) + 0.5) * step, x.dtype)
        bits, midpoints = (np.asarray(one).view(f"u{x.itemsize}") for one in (x, centres))
        movable = x != 0
    else:
        # float64 cannot hold its own midpoints, so an integer's are made of its bits.
        spare = np.maximum(np.log2(step) - 1, 0).astype(x.dtype)
        bits, midpoints, movable = x, (x >> spare | 1) << spare, spare > 2
    # The low bits choose, so boundary values stay, and so does a value that has been moved.
    moved = np.where(bits % 8 == 3, midpoints + 1, np.where(bits % 8 == 5, midpoints - 1, bits))
    return np.where(movable, moved.view(x.dtype), x)


_TARGETS = ("float32", "float64", "float16", "int32", "int64", "bool", "bfloat16", *dt.INTEGERS, *dt.COMPLEX)


def casts(s: Source) -> Draft:
    """A tensor and the `dtype` to cast it to."""
    allowed = (*dt.COMPLEX, "bool") if s.dtype.kind == "c" else tuple(dict.fromkeys(_TARGETS))
    name = s.attr("dtype", allowed)
    if name not in allowed:
        s.reject()
    x, target = Tensor(any_shape(s)), np.dtype(name)
    if dt.is_inexact(target) and s.aspect in ("precision", "extremes"):
        narrows = s.dtype.kind == "f" and dt.real_part(target).itemsize < s.dtype.itemsize
        if narrows or s.dtype.kind in "iu":
            x = x._replace(adjust=partial(_beside_midpoints, dt.format_of(target)))
    if target.kind == "u":
        x = x._replace(domain=np.abs)
    return call(x, dtype=name).set(elementwise=True)
