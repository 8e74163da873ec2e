"""One expected output, and the comparison of a kernel's output with it.

An element `y` passes when `RN(v - e) <= y <= RN(v + e)`, for the reference `v` and the allowance `e`.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from opconform import dtypes as dt
from opconform.dtypes import Array, DType
from opconform.masks import every, some

NOWHERE: Array = np.empty(0, np.intp)
_BITS = {1: np.uint8, 2: np.uint16, 4: np.uint32, 8: np.uint64}


@dataclass(slots=True)
class Expected:
    # Unrounded, in the reference's own type.
    value: Array
    dtype: DType
    # The allowance at some flat indices. It is asked for only where an element is not correctly rounded.
    allowance: Callable[[Array], Array] | None = None
    # Whether a zero must have the reference's sign, for all elements or for each.
    signed_zero: bool | Array = False
    unjudged: Array | None = None
    # Further outcomes that pass, given flat indices and the elements there.
    admits: list[Callable[[Array, Array], Array]] = field(default_factory=list)
    # An index may have either of the standard's index dtypes.
    is_index: bool = False
    # The aspect that a mismatch belongs to, where that is not the case's own.
    aspect: Callable[[], str | None] | None = None

    @property
    def judged(self) -> int:
        return self.value.size - (0 if self.unjudged is None else int(np.count_nonzero(self.unjudged)))

    def ignore(self, mask: Array) -> None:
        mask = spread(mask, self.value.shape)
        self.unjudged = mask if self.unjudged is None else self.unjudged | mask

    def accepts_dtype(self, dtype: DType) -> bool:
        return dtype == self.dtype or (self.is_index and dtype == np.int32)


class Comparison(NamedTuple):
    # Flat indices: of the wrong elements, and of those that are right but for the sign of a zero.
    wrong: Array = NOWHERE
    wrong_sign: Array = NOWHERE
    # The elements that are not correctly rounded, and the share of its bound that each one's error takes.
    inexact: Array = NOWHERE
    shares: Array = NOWHERE
    # Their errors, and the spacing at each.
    errors: Array = NOWHERE
    ulps: Array = NOWHERE

    def units(self, place: int | np.intp) -> float:
        """The error of one of the inexact elements, in units in the last place."""
        return float(self.errors[place] / self.ulps[place])


AGREED = Comparison()


def spread(values: Array | float, shape: tuple[int, ...]) -> Array:
    """Copying is quicker than making a broadcast view, and than reading through one."""
    values = np.asarray(values)
    return values if values.shape == shape else np.full(shape, values)


def at_indices(values: Array | float, shape: tuple[int, ...]) -> Callable[[Array], Array]:
    """An allowance that is already computed."""
    array = np.asarray(values)
    return lambda at: spread(array, shape).ravel()[at] if array.ndim else np.full(at.shape, array)


def _differing(y: Array, rounded: Array) -> Array:
    bits = _BITS[dt.real_part(y.dtype).itemsize] if dt.is_inexact(y.dtype) else y.dtype
    differs: Array = y.view(bits) != rounded.view(bits)
    return (differs.view(np.uint16) != 0 if y.dtype.kind == "c" else differs).nonzero()[0]


def _inside(y: Array, v: Array, e: Array | float, dtype: DType) -> Array:
    low, high = (dt.round_to(end, dtype).astype(y.dtype) for end in (v - e, v + e))
    return np.asarray(((low <= y) & (y <= high)) | (np.isnan(y) & np.isnan(v)) | (e == np.inf))


def _within(y: Array, v: Array, e: Array | None, dtype: DType) -> Array:
    part = dt.real_part(dtype)
    if dtype.kind != "c":
        return _inside(y, v, 0.0 if e is None else e, part)
    each = 0.0 if e is None else e
    close = _inside(y.real, v.real, each, part) & _inside(y.imag, v.imag, each, part)
    # Libraries differ on which parts of an inexact non-finite result are NaN.
    return close if e is None else close | (~np.isfinite(v) & ~np.isfinite(y))


def _signs_differ(y: Array, rounded: Array) -> Array:
    if y.dtype.kind == "c":
        return _signs_differ(y.real, rounded.real) | _signs_differ(y.imag, rounded.imag)
    return np.asarray((y == 0) & (rounded == 0) & (np.signbit(y) != np.signbit(rounded)))


def compare(expected: Expected, output: Array) -> Comparison:
    """`output` has the right shape and dtype."""
    if expected.unjudged is not None and not expected.judged:
        return AGREED
    dtype = output.dtype
    rounded = dt.round_to(expected.value, dtype)
    if output.size < 2**12 and output.tobytes() == rounded.tobytes():
        return AGREED
    output, rounded = output.ravel(), rounded.ravel()
    at = _differing(output, rounded)
    if expected.unjudged is not None:
        at = at[~expected.unjudged.ravel()[at]]
    if not at.size:
        return AGREED
    y = output[at]
    wrong_sign = inexact = shares = error = ulp = NOWHERE
    if dt.is_inexact(dtype):
        y, v = y.astype(dt.wide(dtype)), expected.value.ravel()[at].astype(dt.wide(dtype), copy=False)
        if expected.signed_zero is not False:
            signed = at_indices(expected.signed_zero, expected.value.shape)(at)
            if some(signed):
                wrong_sign = at[signed & _signs_differ(y, rounded[at].astype(y.dtype))]
        e = None
        if expected.allowance is not None:
            e, error = expected.allowance(at), abs(y - v)
            ulp = dt.format_of(dtype).ulp(v)
            inexact, shares = at, error / (ulp * 0.5 + e)
            if every(admitted := error <= e):
                return Comparison(NOWHERE, wrong_sign, inexact, shares, error, ulp)
            (left,) = (~admitted).nonzero()
            at, y, v, e = at[left], y[left], v[left], e[left]
        outside = ~_within(y, v, e, dtype)
        at, y = at[outside], y[outside]
    for admits in expected.admits:
        if at.size:
            outside = ~admits(at, y)
            if inexact.size:
                shares = np.where(np.isin(inexact, at[~outside]), 0, shares)
            at, y = at[outside], y[outside]
    return Comparison(at, wrong_sign, inexact, shares, error, ulp)


def admitting(other: Expected) -> Callable[[Array, Array], Array]:
    """Passes the elements that `other` would pass."""

    def admits(at: Array, y: Array) -> Array:
        output = np.array(dt.round_to(other.value, other.dtype)).ravel()
        output[at] = y
        return ~np.isin(at, compare(other, output).wrong)

    return admits
