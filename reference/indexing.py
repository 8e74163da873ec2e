"""Operators that read or write at indices, where a negative one counts from the end, and quantization."""

from math import prod
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from opconform.reference.steps import Array

__all__ = [
    "dequantize_linear",
    "embedding",
    "embedding_grad",
    "one_hot",
    "quantize_linear",
    "scatter_add",
    "scatter_add_grad",
    "take",
    "take_along_axis",
    "take_grad",
]


def _positions(indices: Array, length: int) -> Array:
    """Indices of any integer dtype as places from 0 up."""
    if indices.size and not -length <= int(indices.min()) <= int(indices.max()) < length:
        raise IndexError(f"An index is out of range for an axis of length {length}.")
    positions = indices.astype(np.intp)
    return np.where(positions < 0, positions + length, positions)


def _only_axis(x: Array, axis: int | None) -> int:
    if axis is None and x.ndim != 1:
        raise ValueError("Only a 1-D array needs no axis.")
    return normalize_axis_index(axis or 0, x.ndim)


def take(x: Array, indices: Array, *, axis: int | None = None) -> Array:
    """The slices along an axis at 1-D indices of any integer dtype. Only a 1-D `x` needs no axis."""
    axis = _only_axis(x, axis)
    index: tuple[Any, ...] = (*[slice(None)] * axis, _positions(indices, x.shape[axis]))
    return np.asarray(x[index])


def take_grad(dy: Array, x: Array, indices: Array, *, axis: int | None = None) -> Array:
    """Each slice receives the sum over its copies."""
    return scatter_add(np.zeros_like(x), indices, dy, axis=_only_axis(x, axis))


def take_along_axis(x: Array, indices: Array, *, axis: int = -1) -> Array:
    """From each line along an axis, the elements at that line's own indices. The other axes broadcast."""
    axis = normalize_axis_index(axis, x.ndim)
    if indices.ndim != x.ndim:
        raise ValueError("The indices have the rank of x.")
    places: list[Array] = list(np.indices(x.shape, sparse=True))
    places[axis] = _positions(indices, x.shape[axis])
    offsets = sum(place * prod(x.shape[i + 1 :]) for i, place in enumerate(places))
    return np.asarray(x.reshape(-1)[offsets])


def scatter_add(x: Array, indices: Array, updates: Array, *, axis: int = 0) -> Array:
    """A copy of `x` with slice `i` of `updates` added to slice `indices[i]`. The 1-D indices may repeat.

    Negative indices are not judged, and index dtypes other than int32 and int64 are optional.
    """
    axis = normalize_axis_index(axis, x.ndim)
    if indices.ndim != 1 or updates.shape != (*x.shape[:axis], len(indices), *x.shape[axis + 1 :]):
        raise ValueError("updates has the shape of x, with one slice for each index.")
    positions = _positions(indices, x.shape[axis])
    order = np.argsort(positions)
    targets = np.flatnonzero(np.bincount(positions))
    starts = positions[order].searchsorted(targets)
    y = x.copy()
    sums = np.add.reduceat(updates.take(order, axis), starts, axis, dtype=x.dtype)
    y.swapaxes(0, axis)[targets] += sums.swapaxes(0, axis)
    return y


def scatter_add_grad(
    dy: Array, x: Array, indices: Array, updates: Array, *, axis: int = 0
) -> tuple[Array, Array]:
    """`x` receives `dy`, and each slice of `updates` the slice of `dy` that it was added to."""
    picked = take(dy, indices, axis=axis)
    if (dy.shape, picked.shape) != (x.shape, updates.shape):
        raise ValueError("dy has the shape of x, and updates has one slice for each index.")
    return dy, picked


def embedding(indices: Array, weight: Array) -> Array:
    """The rows of a 2-D table at indices of any shape.

    Negative indices are not judged, and index dtypes other than int32 and int64 are optional.
    """
    rows, _ = weight.shape
    return weight[_positions(indices, rows), :]


def embedding_grad(dy: Array, indices: Array, weight: Array) -> Array:
    """Each row receives the sum over its copies."""
    if dy.shape != (*indices.shape, weight.shape[1]):
        raise ValueError("dy has one row for each index.")
    return scatter_add(np.zeros_like(weight), indices.reshape(-1), dy.reshape(indices.size, weight.shape[1]))


def one_hot(indices: Array, *, num_classes: int, axis: int = -1, dtype: str) -> Array:
    """A new axis of `num_classes` zeros, with a one at each index. `dtype` is the cell's.

    Negative indices are not judged, and index dtypes other than int32 and int64 are optional.
    """
    rows = np.zeros((indices.size, num_classes), dtype)
    rows[np.arange(indices.size), _positions(indices, num_classes).reshape(-1)] = 1
    return np.moveaxis(rows.reshape(*indices.shape, num_classes), -1, axis)


def _per_element(parameter: Array, shape: tuple[int, ...], axis: int, block_size: int) -> Array:
    """A scale or a zero point, ready to broadcast against `shape`."""
    if parameter.ndim <= 1 and parameter.size == 1 and not block_size:
        return parameter.reshape(())
    axis = normalize_axis_index(axis, len(shape))
    blocks = np.arange(shape[axis]) // (block_size or 1)
    wanted = (
        (*shape[:axis], -(-shape[axis] // block_size), *shape[axis + 1 :]) if block_size else blocks.shape
    )
    if parameter.shape != wanted:
        raise ValueError(f"A scale or a zero point has shape {wanted}, not {parameter.shape}.")
    return (
        parameter.take(blocks, axis)
        if block_size
        else parameter.reshape(wanted + (1,) * (len(shape) - axis - 1))
    )


def quantize_linear(
    x: Array,
    scale: Array,
    *,
    zero_point: Array | None = None,
    axis: int = 1,
    block_size: int = 0,
    dtype: str | None = None,
) -> Array:
    """`x / scale` rounded half to even, plus `zero_point`, saturated to an 8- or 16-bit integer dtype.

    That is the dtype of `zero_point`, else `dtype`, else uint8. `scale` and `zero_point` are 0-d, or 1-D
    along `axis`, or have the shape of `x` with one entry for each `block_size` elements along `axis`.
    """
    info = np.iinfo(dtype or "uint8" if zero_point is None else zero_point.dtype)
    y = np.rint(x / _per_element(scale, x.shape, axis, block_size).astype(x.dtype)).astype(np.float64)
    if zero_point is not None:
        y = y + _per_element(zero_point, x.shape, axis, block_size)
    return np.asarray(np.clip(np.nan_to_num(y), info.min, info.max), info.dtype)


def dequantize_linear(
    x: Array, scale: Array, *, zero_point: Array | None = None, axis: int = 1, block_size: int = 0
) -> Array:
    """`(x - zero_point) * scale` for integers `x`, in the dtype of `scale`.

    The shapes of `scale` and `zero_point` are as in `quantize_linear`.
    """
    steps = x.astype(np.int64)
    if zero_point is not None:
        steps = steps - _per_element(zero_point, x.shape, axis, block_size)
    return np.asarray(steps * _per_element(scale, x.shape, axis, block_size), scale.dtype)
