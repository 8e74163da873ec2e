"""Pools and their gradients. Images are (batch, channels, *spatial)."""

from collections.abc import Callable
from math import prod

import numpy as np

from opconform.reference.geometry import Axis, Ints, Padding, Windows, axes, outer, windows
from opconform.reference.steps import Array, accumulate

__all__ = [
    "adaptive_avg_pool2d",
    "adaptive_avg_pool2d_grad",
    "avg_pool1d",
    "avg_pool1d_grad",
    "avg_pool2d",
    "avg_pool2d_grad",
    "max_pool1d",
    "max_pool1d_grad",
    "max_pool2d",
    "max_pool2d_grad",
    "max_pool3d",
    "max_pool3d_grad",
]

Pair = tuple[Callable[..., Array], Callable[..., Array]]


def _named(name: str, pool: Callable[..., Array], grad: Callable[..., Array]) -> Pair:
    pool.__name__ = pool.__qualname__ = name
    grad.__name__ = grad.__qualname__ = f"{name}_grad"
    return pool, grad


def _real_taps(x: Array, at: Windows) -> Array:
    """Padding repeats a real cell of its window, and so can never win."""
    first = at.cells.min(axis=0)
    if first.max() == prod(at.image):
        raise NotImplementedError("a window that holds nothing but padding")
    return x.reshape(*x.shape[:2], prod(at.image)).take(np.where(at.real, at.cells, first), axis=-1)


def maxima(x: Array, at: Windows) -> Array:
    """Which taps hold their window's maximum, as (batch, channels, taps, windows)."""
    taps = _real_taps(x, at)
    return np.asarray(at.real & ((taps == taps.max(axis=2, keepdims=True)) | (taps != taps)))


def _max_pool(rank: int) -> Pair:
    ones = (1,) * rank

    def pool(
        x: Array,
        *,
        kernel_size: Ints,
        stride: Ints,
        padding: Padding = "valid",
        dilation: Ints = ones,
        ceil_mode: bool = False,
    ) -> Array:
        """The maximum of each window. NaN wins, and padding never does.

        `padding` is that of the convolutions. `ceil_mode` adds a last window that overhangs the end, unless
        it would start past the last real cell.
        """
        at = windows(axes(x.shape[2:], kernel_size, stride, padding, dilation, ceil_mode))
        return at.shaped(_real_taps(x, at).max(axis=2))

    def grad(
        dy: Array,
        x: Array,
        *,
        kernel_size: Ints,
        stride: Ints,
        padding: Padding = "valid",
        dilation: Ints = ones,
        ceil_mode: bool = False,
    ) -> Array:
        """Each window's gradient goes to its maximum. Tied maxima may share it in any way."""
        at = windows(axes(x.shape[2:], kernel_size, stride, padding, dilation, ceil_mode))
        won = maxima(x, at)
        return at.scatter(np.where(won, at.flat(dy) / won.sum(axis=2, keepdims=True).astype(dy.dtype), 0))

    return _named(f"max_pool{rank}d", pool, grad)


max_pool1d, max_pool1d_grad = _max_pool(1)
max_pool2d, max_pool2d_grad = _max_pool(2)
max_pool3d, max_pool3d_grad = _max_pool(3)


def _averages(x: Array, at: Windows, divisors: Array) -> Array:
    return np.asarray(at.shaped(at.gather(x).sum(axis=2)) / divisors.astype(x.dtype))


def _shares(dy: Array, x: Array, at: Windows, divisors: Array) -> Array:
    if dy.shape != x.shape[:2] + at.counts:
        raise ValueError(f"the result has shape {x.shape[:2] + at.counts}, not {dy.shape}")
    return accumulate(at.flat(dy / divisors.astype(dy.dtype)), at.scatter)


def _counted(axis: Axis, count_include_pad: bool) -> Array:
    starts = np.arange(axis.outputs) * axis.stride - axis.before
    low, high = (-axis.before, axis.size + axis.after) if count_include_pad else (0, axis.size)
    return np.asarray(np.minimum(starts + axis.kernel, high) - np.maximum(starts, low))


def averaged(
    x: Array,
    kernel_size: Ints,
    stride: Ints,
    padding: Padding = "valid",
    ceil_mode: bool = False,
    count_include_pad: bool = True,
) -> tuple[Windows, Array]:
    """An average pool's windows, and what each one's sum is divided by."""
    along = axes(x.shape[2:], kernel_size, stride, padding, (1,) * len(stride), ceil_mode)
    return windows(along), outer([_counted(axis, count_include_pad) for axis in along])


def _avg_pool(rank: int) -> Pair:
    def pool(
        x: Array,
        *,
        kernel_size: Ints,
        stride: Ints,
        padding: Padding = "valid",
        ceil_mode: bool = False,
        count_include_pad: bool = True,
    ) -> Array:
        """The mean of each window, with the geometry of the max pools.

        `count_include_pad` counts padding as zeros. What `ceil_mode` lets overhang is never counted.
        """
        return _averages(x, *averaged(x, kernel_size, stride, padding, ceil_mode, count_include_pad))

    def grad(
        dy: Array,
        x: Array,
        *,
        kernel_size: Ints,
        stride: Ints,
        padding: Padding = "valid",
        ceil_mode: bool = False,
        count_include_pad: bool = True,
    ) -> Array:
        """Each cell receives its share of the gradient of every window that holds it."""
        return _shares(dy, x, *averaged(x, kernel_size, stride, padding, ceil_mode, count_include_pad))

    return _named(f"avg_pool{rank}d", pool, grad)


avg_pool1d, avg_pool1d_grad = _avg_pool(1)
avg_pool2d, avg_pool2d_grad = _avg_pool(2)


def adapted(x: Array, output_size: Ints) -> tuple[Windows, Array]:
    """An adaptive pool's windows, and the number of cells in each."""
    positions, lengths = [], []
    for size, count in zip(x.shape[2:], output_size, strict=True):
        if not size or not count:
            raise NotImplementedError("an empty image")
        i = np.arange(count)
        starts, stops = i * size // count, -(-(i + 1) * size // count)
        at = starts + np.arange((stops - starts).max())[:, None]
        positions.append(np.where(at < stops, at, -1))
        lengths.append(stops - starts)
    return Windows.of(positions, x.shape[2:]), outer(lengths)


def adaptive_avg_pool2d(x: Array, *, output_size: Ints) -> Array:
    """Means of windows that cover the image.

    Of `m` windows along `n` cells, number `i` runs from floor(i n / m) up to ceil((i + 1) n / m).
    """
    return _averages(x, *adapted(x, output_size))


def adaptive_avg_pool2d_grad(dy: Array, x: Array, *, output_size: Ints) -> Array:
    """Each cell receives its share of the gradient of every window that holds it."""
    return _shares(dy, x, *adapted(x, output_size))
