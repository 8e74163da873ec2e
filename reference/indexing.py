"""Operators that read or write at indices. A negative index counts from the end."""

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from opconform.reference.steps import Array

__all__ = ["scatter_add"]


def _positions(indices: Array, length: int) -> Array:
    """Indices of any integer dtype as places from 0 up."""
    if indices.size and not -length <= int(indices.min()) <= int(indices.max()) < length:
        raise IndexError(f"An index is out of range for an axis of length {length}.")
    positions = indices.astype(np.intp)
    return np.where(positions < 0, positions + length, positions)


def scatter_add(x: Array, indices: Array, updates: Array, *, axis: int = 0) -> Array:
    """A copy of `x` with slice `i` of `updates` added to slice `indices[i]`. The 1-D indices may repeat.

    Negative indices are not judged, and index dtypes other than int32 and int64 are optional.
    """
    axis = normalize_axis_index(axis, x.ndim)
    if indices.ndim != 1 or updates.shape != (*x.shape[:axis], len(indices), *x.shape[axis + 1 :]):
        raise ValueError("updates has the shape of x, with one slice for each index.")
    positions = _positions(indices, x.shape[axis])
    order = np.argsort(positions)
    targets, starts = np.unique(positions[order], return_index=True)
    y = x.copy()
    sums = np.add.reduceat(updates.take(order, axis), starts, axis, dtype=x.dtype)
    y.swapaxes(0, axis)[targets] += sums.swapaxes(0, axis)
    return y
