"""Comparing, classifying and selecting elements."""

from typing import Any

import numpy as np

from opconform.reference.steps import Array

__all__ = [
    "clip", "equal", "greater", "greater_equal", "isfinite", "isinf", "isnan", "less", "less_equal",
    "logical_and", "logical_not", "logical_or", "logical_xor", "maximum", "minimum", "not_equal", "where",
]  # fmt: skip


def equal(x1: Array, x2: Array) -> Any:
    """`x1 == x2`. NaN equals nothing, and -0 equals 0."""
    return x1 == x2


def not_equal(x1: Array, x2: Array) -> Any:
    """`x1 != x2`, which is true for NaN."""
    return ~equal(x1, x2)


def less(x1: Array, x2: Array) -> Any:
    """`x1 < x2`, which is false for NaN."""
    return x1 < x2


def less_equal(x1: Array, x2: Array) -> Any:
    """`x1 <= x2`, which is false for NaN."""
    return less(x1, x2) | equal(x1, x2)


def greater(x1: Array, x2: Array) -> Any:
    """`x1 > x2`, which is false for NaN."""
    return less(x2, x1)


def greater_equal(x1: Array, x2: Array) -> Any:
    """`x1 >= x2`, which is false for NaN."""
    return less_equal(x2, x1)


def isnan(x: Array) -> Any:
    """Whether `x`, or either of its parts, is NaN."""
    return x != x


def isinf(x: Array) -> Any:
    """Whether `x`, or either of its parts, is infinite."""
    return isinf(x.real) | isinf(x.imag) if x.dtype.kind == "c" else np.abs(x) == np.inf


def isfinite(x: Array) -> Any:
    """Whether `x` is neither infinite nor NaN."""
    return ~(isnan(x) | isinf(x))


def logical_and(x1: Array, x2: Array) -> Any:
    """Whether both are true."""
    return np.where(x1, x2, False)


def logical_or(x1: Array, x2: Array) -> Any:
    """Whether either is true."""
    return np.where(x1, True, x2)


def logical_xor(x1: Array, x2: Array) -> Any:
    """Whether exactly one is true."""
    return np.where(x1, logical_not(x2), x2)


def logical_not(x: Array) -> Any:
    """Whether `x` is false."""
    return np.where(x, False, True)


def maximum(x1: Array, x2: Array) -> Any:
    """The greater of the two. NaN wins."""
    return np.where((x1 > x2) | isnan(x1), x1, x2)


def minimum(x1: Array, x2: Array) -> Any:
    """The lesser of the two. NaN wins."""
    return np.where((x1 < x2) | isnan(x1), x1, x2)


def clip(x: Array, *, min: Array | None = None, max: Array | None = None) -> Any:
    """`x`, held between optional bounds of its own dtype. All three broadcast, and any NaN wins."""
    x = x.copy() if min is None else maximum(x, min)
    return x if max is None else minimum(x, max)


def where(condition: Array, x1: Array, x2: Array) -> Any:
    """`x1` where the boolean `condition` holds, and `x2` elsewhere. All three broadcast."""
    condition, x1, x2 = np.broadcast_arrays(condition, x1, x2)
    chosen = x2.copy()
    chosen[condition] = x1[condition]
    return chosen
