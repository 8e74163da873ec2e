"""Sorting, and the greatest few."""

import numpy as np

from opconform.reference.rows import comparable
from opconform.reference.steps import Array


def argsort(x: Array, *, axis: int = -1, descending: bool = False, stable: bool = True) -> Array:
    """The indices that sort `x`. With `stable`, equal values keep their order, when descending too."""
    rows = comparable(np.moveaxis(x, axis, -1))
    order: Array = np.lexsort([rows[..., ::-1] if descending else rows])
    return np.moveaxis(rows.shape[-1] - 1 - order[..., ::-1] if descending else order, -1, axis)


def sort(x: Array, *, axis: int = -1, descending: bool = False, stable: bool = True) -> Array:
    """The values in order along `axis`."""
    # NumPy has a separate sort for each width, so this is never the one that a narrower kernel calls.
    wide = x.astype(np.float64) if x.itemsize < 8 else x
    ascending = np.sort(wide, axis).astype(x.dtype)
    return np.flip(ascending, axis) if descending else ascending


def top_k(
    x: Array, *, k: int, axis: int = -1, largest: bool = True, sorted: bool = True
) -> tuple[Array, Array]:
    """`(values, indices)` of the `k` largest or smallest along `axis`: best first, unless not `sorted`."""
    order = np.argsort(comparable(x), axis)
    if not 0 <= k <= x.shape[axis]:
        raise ValueError(f"k = {k} does not fit an axis of length {x.shape[axis]}")
    indices = np.take(np.flip(order, axis) if largest else order, np.arange(k), axis)
    return np.take_along_axis(x, indices, axis), indices


def top_k_grad(dy: Array, x: Array, *, k: int, axis: int = -1, largest: bool = True) -> Array:
    """`dy` is one array, the gradient of the sorted values. Each goes to the element that it came from."""
    indices = top_k(x, k=k, axis=axis, largest=largest)[1]
    if dy.shape != indices.shape:
        raise ValueError(f"expected shape {indices.shape}, not {dy.shape}")
    dx = np.zeros(x.shape, dy.dtype)
    np.put_along_axis(dx, indices, dy, axis)
    return dx
