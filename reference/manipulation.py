"""Operators that move elements about."""

from collections.abc import Sequence
from itertools import accumulate
from math import prod
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from opconform.reference.steps import Array

__all__ = [
    "broadcast_arrays",
    "broadcast_to",
    "concat",
    "concat_grad",
    "expand_dims",
    "flip",
    "image_gradients",
    "image_gradients_grad",
    "moveaxis",
    "pad",
    "pad_grad",
    "permute_dims",
    "pixel_shuffle",
    "pixel_shuffle_grad",
    "repeat",
    "reshape",
    "roll",
    "squeeze",
    "stack",
    "tile",
    "unstack",
]

Paddings = Sequence[tuple[int, int]]
Axes = int | tuple[int, ...]


def _on(axis: int, index: Any) -> tuple[Any, ...]:
    return (*[slice(None)] * axis, index)


def _check_upstream(dy: Array, shape: tuple[int, ...]) -> None:
    if dy.shape != shape:
        raise ValueError(f"dy has shape {dy.shape}, not {shape}.")


def _sources(length: int, before: int, after: int, mode: str) -> Array:
    """For each place on a padded axis, the place that it copies."""
    place = np.arange(-before, length + after)
    if not (before or after):
        return place
    if length == 0:
        raise NotImplementedError(f"An empty axis has nothing to pad with in mode {mode!r}.")
    if mode == "edge":
        return place.clip(0, length - 1)
    if mode == "wrap":
        return place % length
    if mode == "reflect":
        period = max(2 * length - 2, 1)
        return np.asarray(np.minimum(place % period, -place % period))
    if mode == "symmetric":
        return np.asarray(np.minimum(place % (2 * length), (-1 - place) % (2 * length)))
    raise ValueError(f"Unknown mode {mode!r}.")


def _padded(shape: tuple[int, ...], paddings: Paddings) -> tuple[tuple[int, ...], tuple[Any, ...]]:
    """The padded shape, and where the input lies in it."""
    if any(width < 0 for pair in paddings for width in pair):
        raise NotImplementedError("A pad is never negative.")
    axes = list(zip(shape, paddings, strict=True))
    inside = (*(slice(before, before + n) for n, (before, _) in axes), ...)
    return tuple(before + n + after for n, (before, after) in axes), inside


def pad(x: Array, *, paddings: Paddings, mode: str = "constant", value: complex = 0) -> Array:
    """One `(before, after)` pair per axis; the modes are constant, reflect, symmetric, edge and wrap.

    Pads wider than the axis (reflect: than the axis less one) are optional, and go on repeating it.
    """
    shape, inside = _padded(x.shape, paddings)
    if mode == "constant":
        y = np.full(shape, value, x.dtype)
        y[inside] = x
        return y
    for axis, (before, after) in enumerate(paddings):
        x = x.take(_sources(x.shape[axis], before, after, mode), axis)
    return x


def pad_grad(dy: Array, x: Array, *, paddings: Paddings, mode: str = "constant") -> Array:
    """Each source cell receives the sum over its copies."""
    shape, inside = _padded(x.shape, paddings)
    _check_upstream(dy, shape)
    if mode == "constant":
        return np.asarray(dy[inside])
    for axis, (before, after) in enumerate(paddings):
        length = x.shape[axis]
        border = np.r_[:before, before + length : before + length + after]
        dx = dy[_on(axis, inside[axis])].copy()
        np.add.at(dx, _on(axis, _sources(length, before, after, mode)[border]), dy.take(border, axis))
        dy = dx
    return dy


def _places(arrays: Sequence[Array], axis: int) -> tuple[tuple[int, ...], list[tuple[Any, ...]]]:
    """The joined shape, and where each array lies in it."""
    axis = normalize_axis_index(axis, arrays[0].ndim)
    if len({(a.ndim, a.shape[:axis], a.shape[axis + 1 :]) for a in arrays}) > 1:
        raise ValueError("The shapes differ on another axis than the joined one.")
    ends = list(accumulate(a.shape[axis] for a in arrays))
    places = [_on(axis, slice(end - a.shape[axis], end)) for a, end in zip(arrays, ends, strict=True)]
    return (*arrays[0].shape[:axis], ends[-1], *arrays[0].shape[axis + 1 :]), places


def concat(arrays: Sequence[Array], *, axis: int | None = 0) -> Array:
    """The arrays one after another along an axis. `axis=None`, which flattens them first, is optional."""
    if axis is None:
        return concat([a.reshape(-1) for a in arrays])
    shape, places = _places(arrays, axis)
    y = np.empty(shape, np.result_type(*{a.dtype for a in arrays}))
    for array, place in zip(arrays, places, strict=True):
        y[place] = array
    return y


def concat_grad(dy: Array, arrays: Sequence[Array], *, axis: int | None = 0) -> Array | tuple[Array, ...]:
    """Each array receives its own stretch of `dy`."""
    shape, places = _places([a.reshape(-1) for a in arrays], 0) if axis is None else _places(arrays, axis)
    _check_upstream(dy, shape)
    parts = tuple(dy[place].reshape(a.shape) for a, place in zip(arrays, places, strict=True))
    return parts if len(parts) > 1 else parts[0]


def stack(arrays: Sequence[Array], *, axis: int = 0) -> Array:
    """Arrays of one shape, one after another along a new axis."""
    return concat([expand_dims(a, axis=axis) for a in arrays], axis=axis)


def unstack(x: Array, *, axis: int = 0) -> tuple[Array, ...]:
    """One array for each place along an axis."""
    axis = normalize_axis_index(axis, x.ndim)
    return tuple(x[(*_on(axis, i), ...)] for i in range(x.shape[axis]))


def reshape(x: Array, *, shape: tuple[int, ...], copy: bool | None = None) -> Array:
    """The same elements in row-major order. One length may be -1, and is then inferred.

    Whether the result shares memory is not judged, and `copy=False` is optional on unusual layouts.
    """
    known = prod(n for n in shape if n != -1)
    y = np.empty([x.size // known if n == -1 and known else n for n in shape], x.dtype)
    if y.size != x.size or shape.count(-1) > 1:
        raise ValueError(f"{x.size} elements do not make the shape {shape}.")
    y.ravel()[:] = x.ravel()
    return y


def expand_dims(x: Array, *, axis: Axes) -> Array:
    """With new axes of length 1, at places that are counted in the result."""
    rank = x.ndim + (len(axis) if isinstance(axis, Sequence) else 1)
    new = normalize_axis_tuple(axis, rank)
    return x[(*(None if i in new else slice(None) for i in range(rank)), ...)]


def squeeze(x: Array, *, axis: Axes) -> Array:
    """Without the named axes, each of length 1."""
    gone = normalize_axis_tuple(axis, x.ndim)
    if any(x.shape[i] != 1 for i in gone):
        raise ValueError("Only an axis of length 1 can be removed.")
    return x[(*(0 if i in gone else slice(None) for i in range(x.ndim)), ...)]


def permute_dims(x: Array, *, axes: tuple[int, ...]) -> Array:
    """Axis `i` of the result is axis `axes[i]` of `x`."""
    axes = normalize_axis_tuple(axes, x.ndim)
    if len(axes) != x.ndim:
        raise ValueError(f"{axes} is no permutation of {x.ndim} axes.")
    places = np.indices([x.shape[axis] for axis in axes], sparse=True)
    return np.asarray(x[tuple(places[axes.index(axis)] for axis in range(x.ndim))])


def moveaxis(x: Array, *, source: Axes, destination: Axes) -> Array:
    """Each source axis goes to its destination, and the others keep their order."""
    source, destination = (normalize_axis_tuple(axes, x.ndim) for axes in (source, destination))
    moved = dict(zip(destination, source, strict=True))
    others = (axis for axis in range(x.ndim) if axis not in source)
    return permute_dims(x, axes=tuple(moved[i] if i in moved else next(others) for i in range(x.ndim)))


def flip(x: Array, *, axis: Axes | None = None) -> Array:
    """In reverse order along the named axes, by default all."""
    for i in range(x.ndim) if axis is None else normalize_axis_tuple(axis, x.ndim):
        x = x.take(x.shape[i] - 1 - np.arange(x.shape[i]), i)
    return x


def roll(x: Array, *, shift: Axes, axis: Axes | None = None) -> Array:
    """Each element moves `shift` places up, round the end. With no axis, it moves in row-major order."""
    if axis is None:
        return roll(x.reshape(-1), shift=shift, axis=0).reshape(x.shape)
    axes = normalize_axis_tuple(axis, x.ndim)
    for i, by in zip(axes, shift if isinstance(shift, tuple) else [shift] * len(axes), strict=True):
        if length := x.shape[i]:
            x = x.take((np.arange(length) - by % length) % length, i)
    return x


def broadcast_to(x: Array, *, shape: tuple[int, ...]) -> Array:
    """Repeated along its axes of length 1, and along new leading axes, to fill `shape`."""
    if x.ndim > len(shape) or any(
        n not in (1, to) for n, to in zip(x.shape[::-1], shape[::-1], strict=False)
    ):
        raise ValueError(f"The shape {x.shape} does not broadcast to {shape}.")
    y = np.empty(shape, x.dtype)
    y[...] = x
    return y


def broadcast_arrays(*arrays: Array) -> tuple[Array, ...]:
    """Each array, broadcast to the shape that they have together."""
    rank = max((a.ndim for a in arrays), default=0)
    lengths = zip(*((1,) * (rank - a.ndim) + a.shape for a in arrays), strict=True)
    shape = tuple(next((n for n in axis if n != 1), 1) for axis in lengths)
    return tuple(broadcast_to(a, shape=shape) for a in arrays)


def tile(x: Array, *, repetitions: tuple[int, ...]) -> Array:
    """The whole array, repeated along each axis. The shape or `repetitions` gains leading ones to fit."""
    x = x.reshape((1,) * (len(repetitions) - x.ndim) + x.shape)
    for axis, times in enumerate(repetitions, x.ndim - len(repetitions)):
        x = x.take(np.arange(x.shape[axis] * times) % max(x.shape[axis], 1), axis)
    return x


def repeat(x: Array, *, repeats: int | Array, axis: int | None = None) -> Array:
    """Each element `repeats` times in a row. With no axis, `x` is flattened first.

    `repeats` is an int or, optionally, a 1-D integer array with one count for all or one for each.
    """
    if axis is None:
        x, axis = x.reshape(-1), 0
    ends = np.cumsum(broadcast_to(np.asarray(repeats, np.intp), shape=(x.shape[axis],)))
    return x.take(np.searchsorted(ends, np.arange(ends.max(initial=0)), "right"), axis)


def _unshuffled(shape: tuple[int, ...], r: int) -> tuple[tuple[int, ...], tuple[Any, ...]]:
    """The shuffled shape, and for each place in it the place in the input."""
    batch, channels, height, width = shape
    if channels % (r * r):
        raise ValueError(f"{channels} channels are no multiple of {r * r}.")
    c, h, w = np.indices((channels // (r * r), height * r, width * r), sparse=True)
    return (batch, c.size, h.size, w.size), (..., (c * r + h % r) * r + w % r, h // r, w // r)


def pixel_shuffle(x: Array, *, upscale_factor: int) -> Array:
    """From `(N, C*r*r, H, W)` to `(N, C, H*r, W*r)`.

    Channel `(c*r + i)*r + j` gives cell `(i, j)` of each block of channel `c`.
    """
    return np.asarray(x[_unshuffled(x.shape, upscale_factor)[1]])


def pixel_shuffle_grad(dy: Array, x: Array, *, upscale_factor: int) -> Array:
    """Each element receives that of its one copy."""
    shape, places = _unshuffled(x.shape, upscale_factor)
    _check_upstream(dy, shape)
    dx = np.empty(x.shape, dy.dtype)
    dx[places] = dy
    return dx


def image_gradients(x: Array) -> tuple[Array, Array]:
    """`(dy, dx)` of 4-D images: next minus current along H and W, with a last row or column of zeros."""
    if x.ndim != 4:
        raise ValueError(f"Images have four axes, not {x.ndim}.")
    dy, dx = np.zeros_like(x), np.zeros_like(x)
    dy[:, :, :-1] = x[:, :, 1:] - x[:, :, :-1]
    dx[..., :-1] = x[..., 1:] - x[..., :-1]
    return dy, dx


def image_gradients_grad(dy: Sequence[Array], x: Array) -> Array:
    """Each cell receives the differences that end at it, less those that start at it."""
    for upstream in dy:
        _check_upstream(upstream, x.shape)
    down, across = dy[0][:, :, :-1], dy[1][..., :-1]
    # One sum, since a kernel may add the four terms in any order.
    terms = [np.zeros_like(x) for _ in range(4)]
    terms[0][:, :, 1:], terms[1][:, :, :-1] = down, -down
    terms[2][..., 1:], terms[3][..., :-1] = across, -across
    dx: Array = np.sum(np.stack(terms), axis=0)
    return dx
