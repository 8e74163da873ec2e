"""Functions of a matrix that have one right value, and how far the rounding of a stable method moves it."""

from typing import Any

import numpy as np

from opconform.dtypes import Array
from opconform.judge.arithmetic import Arithmetic
from opconform.judge.bounded import Bound, Setting
from opconform.judge.residuals import Claims, backward_error, norm
from opconform.judge.rule import Claim
from opconform.reference import linalg
from opconform.reference.linalg import double
from opconform.reference.steps import remembered

_singular_values = remembered(lambda x: [np.linalg.svd(x, compute_uv=False)])


def _spectrum(arithmetic: Arithmetic, x: Array) -> tuple[Array, Array]:
    """The singular values, and on an axis of length 1 how far each may move."""
    values = _singular_values(double(x))[0].astype(x.real.dtype)
    return values, backward_error(arithmetic, x)[..., None]


def _logarithms(arithmetic: Arithmetic, values: Array) -> Array:
    """The error of summing the logarithms of pivots, for which singular values stand in."""
    sizes = abs(np.log(np.where(values > 0, values, 1)))
    return np.asarray((values.shape[-1] + 16) * arithmetic.u * (1 + sizes.sum(-1)))


def det(setting: Setting, v: Array, x: Array) -> Bound:
    """Within `prod(s + d) - prod(s)`, for singular values `s` and `d = 16 n u norm(A)`, plus the rounding of
    a sum of logarithms. Up to order 4, where kernels expand by cofactors, add `4 n u` (complex: twice that)
    times the product of the rows' absolute sums. Not judged where a partial product can overflow."""
    arithmetic = setting.arithmetic
    values, error = _spectrum(arithmetic, x)
    largest, peak = (values + error).prod(-1), np.maximum(values + error, 1).prod(-1)
    e = largest - values.prod(-1) + largest * _logarithms(arithmetic, values + error)
    if (order := x.shape[-1]) <= 4:
        rows = abs(x).sum(-1)
        e = e + (8 if x.dtype.kind == "c" else 4) * order * arithmetic.u * rows.prod(-1)
        peak = np.maximum(peak, np.maximum(rows, 1).prod(-1))
    return Bound(e + np.where(error[..., 0] > 0, arithmetic.compute.tiny * peak, 0), peak)


def slogdet(setting: Setting, v: tuple[Array, Array], x: Array) -> list[Bound]:
    """The logarithm, and a complex sign, are within `-sum(log(1 - d / s))`, for singular values `s` and
    `d = 16 n u norm(A)`, plus the rounding of a sum of logarithms. A real sign is exact, and so are the 0 and
    -inf of a zero matrix."""
    values, error = _spectrum(setting.arithmetic, x)
    e = -np.log1p(-np.where(error > 0, error / values, 0)).sum(-1) + _logarithms(setting.arithmetic, values)
    e = np.where((values >= 2 * error).all(-1), e, np.inf)
    exact = np.where(e < np.inf, 0, e)
    return [Bound(np.where(v[0] == 0, exact, e) if x.dtype.kind == "c" else exact), Bound(e)]


def nearly_singular(arithmetic: Arithmetic, result: tuple[Array, Array], x: Array) -> Claims:
    """If some `s < 2 d`, any logarithm up to `sum(log(s + d))` passes, with a unit sign (0 at -inf)."""
    sign, logarithm = result
    values, error = _spectrum(arithmetic, x)
    ceiling = np.log(values + error).sum(-1) + _logarithms(arithmetic, values + error)
    yield Claim("The check that the logarithm is not too large", logarithm <= ceiling, True)
    yield Claim("The size of the sign", abs(sign), logarithm > -np.inf, 16 * x.shape[-1] * arithmetic.u)


def matrix_power(setting: Setting, v: Array, x: Array, *, n: int) -> Bound:
    """Exact for 0 and 1. Above, `n - 1` times a matrix product's worst-case bound on `abs(A) ** n`, and exact
    on small whole numbers. Below 0, within `2 |n| d / s ** (|n| + 1)`, for the least singular value `s` and
    `d = 16 N u norm(A)`, and not judged where that is more than `1 / s ** |n|`."""
    arithmetic, order = setting.arithmetic, x.shape[-1]
    if n in (0, 1) or not x.size:
        return Bound(0.0)
    if n < 0:
        values, error = _spectrum(arithmetic, x)
        least = values[..., -1:, None]
        share, scale = 2 * -n * error[..., None] / least, least**n
        return Bound(np.where(share <= 1, share * scale + arithmetic.compute.tiny, np.inf), scale)
    total = linalg.matrix_power(abs(x), n=n)
    # No entry of a lower power exceeds this, nor does it magnify an underflow by more.
    growth = np.maximum(abs(x).sum(-1).max(-1), 1)[..., None, None] ** n
    e = arithmetic.bound(order * (2 if x.dtype.kind == "c" else 1), total, products=True)
    e = (n - 1) * (e + order * arithmetic.compute.tiny * growth)
    whole = (np.rint(x) == x).all() and "tf32" not in arithmetic.profile
    return Bound(np.where(whole & (growth <= 2.0**arithmetic.accumulator.p), 0, e), growth)


def _cutoff(arithmetic: Arithmetic, x: Array, rtol: float | None) -> tuple[float, Array, Array, Array]:
    """`rtol`, the singular values, and which of them are certainly kept and which possibly."""
    values, error = _spectrum(arithmetic, x)
    eps = 2 * arithmetic.io.u
    rtol = max(x.shape[-2:]) * eps if rtol is None else rtol
    cutoff = rtol * values[..., :1]
    low, high = cutoff - error * (1 + rtol), cutoff + error * (1 + rtol)
    # The worst case exceeds the default cutoff, which is meant to tell noise from signal all the same.
    if rtol >= 8 * eps:
        low, high = np.maximum(low, cutoff / 4), np.minimum(high, cutoff * 4)
    return rtol, values, values > high, values > low


def matrix_rank(arithmetic: Arithmetic, rank: Array, x: Array, *, rtol: float | None = None) -> Claims:
    """Exact, except that a singular value near the cutoff may count or not: within `16 n u norm(A)` of it
    and, if `rtol` is 8 eps or more, within a factor of 4."""
    _, _, certain, possible = _cutoff(arithmetic, x, rtol)
    least, most = certain.sum(-1), possible.sum(-1)
    yield Claim("The rank", rank, (least + most) / 2, (most - least) / 2)


def pinv(arithmetic: Arithmetic, inverse: Array, x: Array, *, rtol: float | None = None) -> Claims:
    """`norm(X - V) <= 3 d / (s g)`, for `d = 16 n u norm(A)`, the least singular value `s` that is kept and
    its gap `g` to the next. That doubles in 64 bits, which `V` is computed in too. Not judged where
    `linalg.matrix_rank` has a choice, or where `4 d > g`."""
    rtol, values, kept, possible = _cutoff(arithmetic, x, rtol)
    error = backward_error(arithmetic, x)
    least = np.min(values, -1, where=kept, initial=np.inf)
    gap = least - np.max(values, -1, where=~kept, initial=0)
    allowance = (6 if arithmetic.io.p > 24 else 3) * error / (least * gap)
    settled = (kept == possible).all(-1) & (4 * error <= gap)
    distance = norm(inverse - linalg.pinv(x, rtol=rtol))
    yield Claim("The distance from the pseudo-inverse", distance, 0.0, np.where(settled, allowance, np.inf))


def cross(setting: Setting, v: Array, x1: Array, x2: Array, **attrs: Any) -> Bound:
    """Each component is a sum of two products, held to its worst-case bound. Integers wrap."""
    arithmetic, axis = setting.arithmetic, attrs.get("axis", -1)
    a, b = (np.where(np.isfinite(x), abs(x), 0) for x in (x1, x2))
    turns = [1, 2, 0], [2, 0, 1]
    total = sum(a.take(i, axis) * b.take(j, axis) for i, j in (turns, turns[::-1]))
    return Bound(arithmetic.bound(4 if v.dtype.kind == "c" else 2, np.asarray(total), products=False), total)
