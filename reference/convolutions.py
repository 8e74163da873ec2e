"""Convolutions and their gradients. Images are (batch, channels, *spatial)."""

from collections.abc import Callable
from functools import wraps
from math import prod

import numpy as np

from opconform.reference.geometry import Ints, Padding, Windows, axes, span, windows
from opconform.reference.steps import Array, product

__all__ = [
    "conv1d",
    "conv1d_grad",
    "conv2d",
    "conv2d_grad",
    "conv3d",
    "conv3d_grad",
    "conv_transpose2d",
    "conv_transpose2d_grad",
]

Gradients = tuple[Array, ...]
Linear = Callable[[Array, Array, Windows, int], Array]

# The most taps to hold at once. A large window has many for each cell of the input.
_MOST_TAPS = 2**20


def _a_few_images_at_a_time(function: Linear) -> Linear:
    @wraps(function)
    def in_parts(x: Array, weight: Array, at: Windows, groups: int) -> Array:
        step = max(1, _MOST_TAPS // max(1, weight.shape[1] * groups * at.cells.size))
        if len(x) <= step:
            return function(x, weight, at, groups)
        return np.concatenate([function(x[i : i + step], weight, at, groups) for i in range(0, len(x), step)])

    return in_parts


def _by_group(x: Array, groups: int, channels: int, columns: int) -> Array:
    """(batch, channels, ...) as one matrix for each image and group."""
    if x.shape[1] != channels or channels % groups:
        raise ValueError(f"{x.shape[1]} channels do not fit a weight for {channels} in {groups} groups")
    return x.reshape(len(x), groups, prod(x.shape[1:]) // (groups * columns), columns)


def _filters(weight: Array, groups: int) -> Array:
    return weight.reshape(groups, len(weight) // groups, prod(weight.shape[1:]))


def _patches(x: Array, weight: Array, at: Windows, groups: int) -> Array:
    return _by_group(at.gather(x), groups, weight.shape[1] * groups, prod(at.counts))


def _responses(y: Array, weight: Array, at: Windows, groups: int) -> Array:
    return _by_group(at.flat(y), groups, len(weight), prod(at.counts))


@_a_few_images_at_a_time
def _correlate(x: Array, weight: Array, at: Windows, groups: int) -> Array:
    y = product(_filters(weight, groups), _patches(x, weight, at, groups))
    return np.asarray(y.reshape(len(x), len(weight), *at.counts))


@_a_few_images_at_a_time
def _spread(y: Array, weight: Array, at: Windows, groups: int) -> Array:
    """The transpose of `_correlate` in its image."""
    taps = product(_filters(weight, groups).mT, _responses(y, weight, at, groups))
    return at.scatter(taps.reshape(len(y), weight.shape[1] * groups, *at.cells.shape))


def _weight_grad(y: Array, x: Array, weight: Array, at: Windows, groups: int) -> Array:
    """The transpose of `_correlate` in its weight."""
    if len(x) != len(y):
        raise ValueError(f"batches of {len(x)} and {len(y)} images")
    each = product(_responses(y, weight, at, groups), _patches(x, weight, at, groups).mT)
    return np.asarray(each.sum(axis=0).reshape(weight.shape))


def _biased(y: Array, bias: Array | None) -> Array:
    return y if bias is None else y + bias.reshape(y.shape[1], *[1] * (y.ndim - 2))


def _bias_grad(dy: Array, bias: Array | None) -> Gradients:
    return () if bias is None else (dy.sum(axis=(0, *range(2, dy.ndim))).reshape(bias.shape),)


def _convolution(rank: int) -> tuple[Callable[..., Array], Callable[..., Gradients]]:
    ones = (1,) * rank

    def conv(
        x: Array,
        weight: Array,
        *,
        bias: Array | None = None,
        stride: Ints = ones,
        padding: Padding = "valid",
        dilation: Ints = ones,
        groups: int = 1,
    ) -> Array:
        """Cross-correlation of channels-first `x` with `weight`, which is (out, in / groups, *kernel).

        `padding` is "valid", "same" or a (before, after) pair for each spatial axis. "same" gives
        ceil(size / stride) outputs, with the odd cell of padding at the end.
        """
        at = windows(axes(x.shape[2:], weight.shape[2:], stride, padding, dilation))
        return _biased(_correlate(x, weight, at, groups), bias)

    def grad(
        dy: Array,
        x: Array,
        weight: Array,
        *,
        bias: Array | None = None,
        stride: Ints = ones,
        padding: Padding = "valid",
        dilation: Ints = ones,
        groups: int = 1,
    ) -> Gradients:
        """The gradients of `x`, of `weight` and, if it is given, of `bias`."""
        at = windows(axes(x.shape[2:], weight.shape[2:], stride, padding, dilation))
        dweight = _weight_grad(dy, x, weight, at, groups)
        return _spread(dy, weight, at, groups), dweight, *_bias_grad(dy, bias)

    conv.__name__ = conv.__qualname__ = f"conv{rank}d"
    grad.__name__ = grad.__qualname__ = f"conv{rank}d_grad"
    return conv, grad


conv1d, conv1d_grad = _convolution(1)
conv2d, conv2d_grad = _convolution(2)
conv3d, conv3d_grad = _convolution(3)


def _transposed(
    sizes: Ints, kernel: Ints, stride: Ints, padding: Padding, output_padding: Ints, dilation: Ints
) -> Windows:
    """The windows of the convolution that is transposed: one for each cell of the input."""
    if padding == "same":
        raise NotImplementedError('frameworks disagree on "same" padding of a transposed convolution')
    pads = [(0, 0)] * len(sizes) if isinstance(padding, str) else padding
    image = tuple(
        (size - 1) * step + span(k, gap) - sum(pair) + more
        for size, k, step, gap, pair, more in zip(
            sizes, kernel, stride, dilation, pads, output_padding, strict=True
        )
    )
    along = axes(image, kernel, stride, padding, dilation)
    return windows(tuple(axis._replace(outputs=size) for axis, size in zip(along, sizes, strict=True)))


def conv_transpose2d(
    x: Array,
    weight: Array,
    *,
    bias: Array | None = None,
    stride: Ints = (1, 1),
    padding: Padding = "valid",
    output_padding: Ints = (0, 0),
    dilation: Ints = (1, 1),
    groups: int = 1,
) -> Array:
    """The transpose of `conv2d`. `weight` is (in, out / groups, *kernel).

    `padding` is "valid" or a (before, after) pair for each spatial axis, and is cut from the full result.
    `output_padding`, which is less than the stride, lengthens the result at the end.
    """
    at = _transposed(x.shape[2:], weight.shape[2:], stride, padding, output_padding, dilation)
    return _biased(_spread(x, weight, at, groups), bias)


def conv_transpose2d_grad(
    dy: Array,
    x: Array,
    weight: Array,
    *,
    bias: Array | None = None,
    stride: Ints = (1, 1),
    padding: Padding = "valid",
    output_padding: Ints = (0, 0),
    dilation: Ints = (1, 1),
    groups: int = 1,
) -> Gradients:
    """The gradients of `x`, of `weight` and, if it is given, of `bias`."""
    at = _transposed(x.shape[2:], weight.shape[2:], stride, padding, output_padding, dilation)
    dweight = _weight_grad(x, dy, weight, at, groups)
    return _correlate(dy, weight, at, groups), dweight, *_bias_grad(dy, bias)
