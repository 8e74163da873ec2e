"""Where the extremes, the non-zeros and the insertion points are."""

import numpy as np

from opconform.reference.rows import Axes, comparable, count, to_rows
from opconform.reference.sets import isin, unique_all, unique_counts, unique_inverse, unique_values
from opconform.reference.sorting import argsort, sort, top_k, top_k_grad
from opconform.reference.steps import Array

__all__ = [
    "all", "any", "argmax", "argmin", "argsort", "count_nonzero", "isin", "nonzero", "searchsorted", "sort",
    "top_k", "top_k_grad", "unique_all", "unique_counts", "unique_inverse", "unique_values",
]  # fmt: skip


def _first(extreme: np.ufunc, x: Array, axis: int | None, keepdims: bool) -> Array:
    rows = comparable(to_rows(x, axis, keepdims))
    found = (rows == extreme.reduce(rows, axis=-1, keepdims=True)) | (rows != rows)
    return np.asarray(found.argmax(-1))


def argmax(x: Array, *, axis: int | None = None, keepdims: bool = False) -> Array:
    """The first index of the maximum, in the flattened `x` if `axis` is None. NaN wins."""
    return _first(np.maximum, x, axis, keepdims)


def argmin(x: Array, *, axis: int | None = None, keepdims: bool = False) -> Array:
    """The first index of the minimum, in the flattened `x` if `axis` is None. NaN wins."""
    return _first(np.minimum, x, axis, keepdims)


def count_nonzero(x: Array, *, axis: Axes = None, keepdims: bool = False) -> Array:
    """How many elements are not zero. NaN is not zero, and -0 is."""
    return np.asarray(to_rows(np.asarray(x != 0), axis, keepdims).sum(-1, dtype=np.int64))


def all(x: Array, *, axis: Axes = None, keepdims: bool = False) -> Array:
    """Whether no element is zero, which holds for no elements."""
    return np.asarray(count_nonzero(x, axis=axis, keepdims=keepdims) == count(x, axis))


def any(x: Array, *, axis: Axes = None, keepdims: bool = False) -> Array:
    """Whether some element is not zero. NaN is not zero, and -0 is."""
    return np.asarray(count_nonzero(x, axis=axis, keepdims=keepdims) > 0)


def nonzero(x: Array) -> tuple[Array, ...]:
    """For each axis, the indices of the elements that are not zero, in row-major order. 0-d is invalid."""
    if x.ndim == 0:
        raise ValueError("a 0-d array has no indices")
    indices: Array = np.indices(x.shape).reshape(x.ndim, x.size)
    return tuple(indices.compress((x != 0).ravel(), axis=1))


def searchsorted(x1: Array, x2: Array, *, side: str = "left", sorter: Array | None = None) -> Array:
    """For each of `x2`, how many of the sorted 1-D `x1` are less, or with `side="right"`, not greater.

    With `sorter`, it is `x1[sorter]` that is sorted.
    """
    if x1.ndim != 1 or side not in ("left", "right") or (sorter is not None and sorter.shape != x1.shape):
        raise ValueError('x1 and sorter are 1-D and of one length, and side is "left" or "right"')
    edges, values = comparable(x1 if sorter is None else x1[sorter]), comparable(x2)
    # The table is padded to a power of two with its last edge, and bisected for all values at once.
    bits = len(edges).bit_length()
    padded = np.concatenate([edges, np.repeat(edges[-1:], 2**bits - len(edges))])
    stops = np.greater_equal if side == "left" else np.greater
    before = np.zeros(x2.shape, np.int64)
    for bit in reversed(range(bits)):
        before += ~stops(padded[2**bit - 1 :].take(before), values) * 2**bit
    return np.asarray(np.minimum(before, len(edges)))
