"""Distinct values, and membership."""

import numpy as np

from opconform.reference.rows import comparable
from opconform.reference.steps import Array


def unique_all(x: Array) -> tuple[Array, Array, Array, Array]:
    """`(values, indices, inverse_indices, counts)` of the flattened `x`, with the values in any order.

    Each NaN is distinct, and -0 equals 0. `indices` are first occurrences. The inverse has the shape of `x`.
    """
    flat = comparable(x).ravel()
    order = np.argsort(flat)
    ordered = flat[order]
    is_new = np.ones(flat.size, bool)
    is_new[1:] = ordered[1:] != ordered[:-1]
    starts = np.flatnonzero(is_new)
    inverse = np.empty(flat.size, np.int64)
    inverse[order] = np.cumsum(is_new) - 1
    indices = np.minimum.reduceat(order, starts)
    return x.ravel()[indices], indices, inverse.reshape(x.shape), np.diff(starts, append=flat.size)


def unique_counts(x: Array) -> tuple[Array, Array]:
    """`(values, counts)`, as in `unique_all`."""
    return unique_all(x)[::3]


def unique_inverse(x: Array) -> tuple[Array, Array]:
    """`(values, inverse_indices)`, as in `unique_all`."""
    return unique_all(x)[::2]


def unique_values(x: Array) -> Array:
    """The distinct values of the flattened `x`, in any order. Each NaN is distinct, and -0 equals 0."""
    return unique_all(x)[0]


def isin(x1: Array, x2: Array, *, invert: bool = False) -> Array:
    """Whether each element of `x1` equals some element of `x2`, or with `invert`, none."""
    members = np.sort(x2, axis=None)
    return np.asarray(
        (np.searchsorted(members, x1, "left") < np.searchsorted(members, x1, "right")) != invert
    )
