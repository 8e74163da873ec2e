"""Sorting, and the greatest few."""

import numpy as np

from opconform.reference.rows import comparable
from opconform.reference.steps import Array


def stable_order(rows: Array) -> Array:
    """The indices that sort each row, with equal values in their own order and NaN last."""
    if rows.itemsize > 4:
        return np.asarray(np.lexsort([rows]))
    # A value's rank and its place fit one integer, and plain integers sort several times as fast.
    ranks = rows.astype(np.int64) if rows.dtype.kind != "f" else _ordinal(rows)
    return np.sort(ranks * 2**31 + np.arange(rows.shape[-1])) & (2**31 - 1)


def _ordinal(x: Array) -> Array:
    """Integers that are in the order of float32 values, with -0 equal to 0 and every NaN last."""
    size = abs(x).view(np.int32).astype(np.int64)
    return np.where(x != x, 2**31, size * (1 - 2 * (x < 0)))


def argsort(x: Array, *, axis: int = -1, descending: bool = False, stable: bool = True) -> Array:
    """The indices that sort `x`. With `stable`, equal values keep their order, when descending too."""
    rows = comparable(np.moveaxis(x, axis, -1))
    order = stable_order(rows[..., ::-1] if descending else rows)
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
