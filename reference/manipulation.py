"""Operators that move elements about."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from opconform.reference.steps import Array

__all__ = ["concat", "image_gradients", "pad", "pad_grad"]

Paddings = Sequence[tuple[int, int]]


def _on(axis: int, index: Any) -> tuple[Any, ...]:
    return (*[slice(None)] * axis, index)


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
    if dy.shape != shape:
        raise ValueError(f"dy has shape {dy.shape}, not {shape}.")
    if mode == "constant":
        return dy[inside]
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


def image_gradients(x: Array) -> tuple[Array, Array]:
    """`(dy, dx)` of 4-D images: next minus current along H and W, with a last row or column of zeros."""
    if x.ndim != 4:
        raise ValueError(f"Images have four axes, not {x.ndim}.")
    dy, dx = np.zeros_like(x), np.zeros_like(x)
    dy[:, :, :-1] = x[:, :, 1:] - x[:, :, :-1]
    dx[..., :-1] = x[..., 1:] - x[..., :-1]
    return dy, dx
