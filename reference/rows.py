"""A reduction over any axes, seen as one over the last axis."""

import math

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from opconform.reference.steps import Array

Axes = int | tuple[int, ...] | None


def reduced_axes(x: Array, axis: Axes) -> tuple[int, ...]:
    if isinstance(axis, int):
        return (normalize_axis_index(axis, x.ndim),)
    return tuple(range(x.ndim)) if axis is None else tuple(sorted(normalize_axis_tuple(axis, x.ndim)))


def count(x: Array, axis: Axes) -> int:
    """How many elements go into each result."""
    return math.prod([x.shape[a] for a in reduced_axes(x, axis)])


def _without(shape: tuple[int, ...], axes: tuple[int, ...], keepdims: bool) -> list[int]:
    return [1 if a in axes else n for a, n in enumerate(shape) if keepdims or a not in axes]


def reduced_shape(x: Array, axis: Axes, keepdims: bool) -> tuple[int, ...]:
    return tuple(_without(x.shape, reduced_axes(x, axis), keepdims))


def _order(x: Array, axes: tuple[int, ...]) -> list[int]:
    return [a for a in range(x.ndim) if a not in axes] + list(axes)


def to_rows(x: Array, axis: Axes, keepdims: bool = False) -> Array:
    """The reduced axes flattened into a new last one, behind the shape of the result."""
    shape, axes = x.shape, reduced_axes(x, axis)
    length = math.prod([shape[a] for a in axes])
    return x.transpose(_order(x, axes)).reshape(*_without(shape, axes, keepdims), length)


def from_rows(rows: Array, like: Array, axis: Axes) -> Array:
    """Undoes `to_rows(like, axis)`."""
    order = _order(like, reduced_axes(like, axis))
    return rows.reshape([like.shape[a] for a in order]).transpose([order.index(a) for a in range(like.ndim)])


def spread(result: Array, x: Array, axis: Axes) -> Array:
    """Each result of a reduction of `x`, at the places of the elements that went into it."""
    kept = reduced_shape(x, axis, True)
    if result.shape not in (kept, reduced_shape(x, axis, False)):
        raise ValueError(f"shape {result.shape} is not that of a reduction of {x.shape} over {axis}")
    return np.broadcast_to(result.reshape(kept), x.shape)


def comparable(x: Array) -> Array:
    """The same values in a type that NumPy orders itself, which bfloat16 is not."""
    return x.astype(np.float32) if x.itemsize == 2 and x.dtype.kind not in "iu" else x
