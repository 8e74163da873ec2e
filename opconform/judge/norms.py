"""Norms: the bound of a sum of powers, carried through the root."""

from typing import Any

import numpy as np

from opconform.dtypes import Array
from opconform.judge.bounded import Bound, Setting
from opconform.judge.residuals import backward_error


def _modulus(setting: Setting, x: Array) -> tuple[Array, Array | float]:
    """The magnitudes, and their error. A complex one may be the root of a sum of squares."""
    size, compute = abs(x), setting.arithmetic.compute
    if x.dtype.kind != "c":
        return size, 0.0
    underflow = np.minimum(size, 2 * compute.tiny / np.where(size > 0, size, 1))
    return size, np.where(np.isfinite(size), 4 * setting.arithmetic.u * size + underflow, 0)


def _finite(x: Array) -> Array:
    return np.where(np.isfinite(x), x, 0)


def _powers(setting: Setting, v: Array, x: Array, p: float, along: dict[str, Any]) -> Bound:
    arithmetic = setting.arithmetic
    size, error = _modulus(setting, x)
    terms = _finite(size**p)
    total = np.asarray(terms.sum(**along))
    n = x.size // max(total.size, 1) * (2 if x.dtype.kind == "c" else 1)
    e = arithmetic.bound(n, total, products=False)
    if setting.regime == "typical" and p in (1, 2):
        # Terms made from narrow inputs take few distinct values, and equal terms round alike.
        repeats = (1 + np.sqrt(n * arithmetic.io.u) / 4) ** 2
        e = np.fmin(e, arithmetic.typical(n * repeats, (terms * terms).sum(**along), total, products=False))
    # A function is within 16 ULP, or 2 in a half type. Products and quotients take a few roundings.
    step = arithmetic.u * (4 if p in (1, 2, -1) or arithmetic.stepwise else 32)
    if p in (1, 2) and x.dtype.kind != "c" and ((size == 1) | (size == 2)).all():
        e = np.where(total <= 2.0**arithmetic.accumulator.p, 0, e)
    elif p != 1:
        e = e + step * total + n * arithmetic.compute.tiny
    if x.dtype.kind == "c":
        moved = np.maximum(*(abs(_finite((size + side * error) ** p) - terms) for side in (1, -1)))
        e = e + moved.sum(**along)
    ends = [np.maximum(total + side * e, 0) ** (1 / total.dtype.type(p)) for side in (1, -1)]
    # The exponent 1 / p is itself rounded.
    root = step + (0 if abs(p) in (0.5, 1, 2) else arithmetic.u * abs(np.log(np.where(v > 0, v, 1))))
    allowance = np.maximum(*(abs(end - v) for end in ends)) + root * v
    # A zero or an infinity among the inputs can decide the result.
    decided = ~np.isfinite(v) | (v == 0)
    squares = np.max(_finite(size) ** 2, initial=0, **along) if x.dtype.kind == "c" else 0
    return Bound(np.where(decided, 0, allowance), np.where(decided, 0, np.maximum(total, squares)))


def vector_norm(setting: Setting, v: Array, x: Array, *, ord: float = 2, **along: Any) -> Bound:
    """The sum of powers meets the worst-case test, and for orders 1 and 2 the exact and typical ones too.
    That interval goes through the root. Orders 0 and inf are exact, but for a complex modulus, which has 4u.
    Not judged where the powers can overflow."""
    if ord == 0:
        arithmetic = setting.arithmetic
        return Bound(np.where(v <= 2.0**arithmetic.accumulator.p, 0, v * v * arithmetic.ua), v)
    if abs(ord) == np.inf:
        return Bound(_modulus(setting, v.astype(x.dtype))[1], _finite(v) ** 2 if x.dtype.kind == "c" else 0)
    return _powers(setting, v, x, ord, along)


def matrix_norm(setting: Setting, v: Array, x: Array, *, ord: float | str = "fro", **attrs: Any) -> Bound:
    """Frobenius norms, and row and column sums, are judged as in `linalg.vector_norm`. A singular value is
    within `d = 16 n u norm(A)`, and the sum of `k` of them within `(sqrt(k) + 1) d`."""
    if ord == "fro":
        return _powers(setting, v, x, 2, {"axis": (-2, -1), **attrs})
    if ord in (2, -2, "nuc"):
        factor = np.sqrt(min(x.shape[-2:])) + 1 if ord == "nuc" else 1
        return Bound(factor * backward_error(setting.arithmetic, x).reshape(v.shape))
    axis = -2 if ord in (1, -1) else -1
    each = _powers(setting, abs(x).sum(axis), x, 1, {"axis": axis})
    return Bound(*(np.max(part, axis=-1).reshape(v.shape) for part in each))
