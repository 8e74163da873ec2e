"""Distinct values, and membership."""

import numpy as np

from opconform.reference.rows import comparable
from opconform.reference.sorting import stable_order
from opconform.reference.steps import Array, remembered


@remembered
def _grouped(flat: Array) -> tuple[Array, Array]:
    """An order that puts equal values together, and where in it each run of them starts."""
    order = stable_order(flat) if flat.itemsize <= 4 else np.argsort(flat)
    ordered, is_new = flat[order], np.ones(flat.size, bool)
    is_new[1:] = ordered[1:] != ordered[:-1]
    return order, np.flatnonzero(is_new)


def occurrences(x: Array) -> tuple[Array, Array, Array]:
    """`(values, indices, counts)`, as in `unique_all`, with the values in ascending order."""
    order, starts = _grouped(comparable(x).ravel())
    indices = order if len(starts) == x.size else np.minimum.reduceat(order, starts)
    return x.ravel()[indices], indices, np.concatenate([starts[1:], [x.size]]) - starts


def unique_all(x: Array) -> tuple[Array, Array, Array, Array]:
    """`(values, indices, inverse_indices, counts)` of the flattened `x`, with the values in any order.

    Each NaN is distinct, and -0 equals 0. `indices` are first occurrences. The inverse has the shape of `x`.
    """
    values, indices, counts = occurrences(x)
    inverse = np.empty(x.size, np.int64)
    inverse[_grouped(comparable(x).ravel())[0]] = np.repeat(np.arange(len(counts)), counts)
    return values, indices, inverse.reshape(x.shape), counts


def unique_counts(x: Array) -> tuple[Array, Array]:
    """`(values, counts)`, as in `unique_all`."""
    return occurrences(x)[::2]


def unique_inverse(x: Array) -> tuple[Array, Array]:
    """`(values, inverse_indices)`, as in `unique_all`."""
    return unique_all(x)[::2]


def unique_values(x: Array) -> Array:
    """The distinct values of the flattened `x`, in any order. Each NaN is distinct, and -0 equals 0."""
    return occurrences(x)[0]


def isin(x1: Array, x2: Array, *, invert: bool = False) -> Array:
    """Whether each element of `x1` equals some element of `x2`, or with `invert`, none."""
    members = np.sort(x2, axis=None)
    return np.asarray(
        (np.searchsorted(members, x1, "left") < np.searchsorted(members, x1, "right")) != invert
    )
