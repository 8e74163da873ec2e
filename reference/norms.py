"""Normalisations and their gradients."""

from math import prod
from typing import Any

import numpy as np

from opconform.reference.steps import Array, fuzz, rsqrt

__all__ = [
    "batch_norm",
    "batch_norm_grad",
    "group_norm",
    "group_norm_grad",
    "l2_normalize",
    "l2_normalize_grad",
    "layer_norm",
    "layer_norm_grad",
    "rms_norm",
    "rms_norm_grad",
]

Axes = int | tuple[int, ...]
Gradients = Array | tuple[Array, ...]


def _mean(x: Array, axes: Axes) -> Any:
    return np.mean(x, axis=axes, keepdims=True)


def _normalized(x: Array, axes: Axes, epsilon: float, *, centred: bool = True) -> tuple[Array, Array]:
    """The normalised values, and the factor that scaled them."""
    d = x - _mean(x, axes) if centred else x
    factor = rsqrt(_mean(d * d, axes) + epsilon)
    return d * factor, factor


def _normalized_grad(g: Array, y: Array, factor: Array, axes: Axes, *, centred: bool = True) -> Any:
    along = y * _mean(g * y, axes)
    return factor * (g - _mean(g, axes) - along if centred else g - along)


def _on_axis(parameter: Array, x: Array, axis: int) -> Array:
    return parameter.reshape(x.shape[axis], *[1] * (x.ndim - 1 - axis % x.ndim))


def _affine(y: Array, axis: int, weight: Array | None, bias: Array | None = None) -> Array:
    y = y if weight is None else y * _on_axis(weight, y, axis)
    return y if bias is None else y + _on_axis(bias, y, axis)


def _with_affine_grads(
    dx: Array, dy: Array, y: Array, axis: int, weight: Array | None, bias: Array | None = None
) -> Gradients:
    if dy.shape != y.shape:
        raise ValueError(f"the result has shape {y.shape}, not {dy.shape}")
    others = tuple(i for i in range(y.ndim) if i != axis % y.ndim)
    grads = [dx]
    if weight is not None:
        grads.append(np.sum(dy * y, axis=others))
    if bias is not None:
        grads.append(np.sum(dy, axis=others).reshape(bias.shape))
    return tuple(grads) if len(grads) > 1 else dx


def layer_norm(
    x: Array, *, weight: Array | None = None, bias: Array | None = None, epsilon: float = 1e-5
) -> Array:
    """`(x - mean) / sqrt(variance + epsilon) * weight + bias` over the last axis; the variance is biased."""
    return _affine(_normalized(x, -1, epsilon)[0], -1, weight, bias)


def layer_norm_grad(
    dy: Array, x: Array, *, weight: Array | None = None, bias: Array | None = None, epsilon: float = 1e-5
) -> Gradients:
    """The gradients of `x`, and of `weight` and `bias` where they are given."""
    y, factor = _normalized(x, -1, epsilon)
    dx = _normalized_grad(_affine(dy, -1, weight), y, factor, -1)
    return _with_affine_grads(dx, dy, y, -1, weight, bias)


def rms_norm(x: Array, *, weight: Array | None = None, epsilon: float = 1e-5) -> Array:
    """`x / sqrt(mean(x * x) + epsilon) * weight` over the last axis."""
    return _affine(_normalized(x, -1, epsilon, centred=False)[0], -1, weight)


def rms_norm_grad(dy: Array, x: Array, *, weight: Array | None = None, epsilon: float = 1e-5) -> Gradients:
    """The gradients of `x`, and of `weight` if it is given."""
    y, factor = _normalized(x, -1, epsilon, centred=False)
    dx = _normalized_grad(_affine(dy, -1, weight), y, factor, -1, centred=False)
    return _with_affine_grads(dx, dy, y, -1, weight)


def _all_but_channels(x: Array) -> tuple[int, ...]:
    return (0, *range(2, x.ndim))


def batch_norm(
    x: Array,
    *,
    mean: Array | None = None,
    variance: Array | None = None,
    weight: Array | None = None,
    bias: Array | None = None,
    epsilon: float = 1e-5,
) -> Array:
    """`(x - mean) / sqrt(variance + epsilon) * weight + bias` for each channel of (batch, channels, ...).

    `mean` and `variance` are given together, as in inference. Without them, as in training, they are the
    mean and the biased variance over every axis but the channels.
    """
    if mean is None and variance is None:
        return _affine(_normalized(x, _all_but_channels(x), epsilon)[0], 1, weight, bias)
    if mean is None or variance is None:
        raise ValueError("mean and variance are given together")
    # Inference folds the statistics into one scale and one shift.
    d = fuzz(x) - fuzz(_on_axis(mean, x, 1))
    return _affine(d * rsqrt(_on_axis(variance, x, 1) + epsilon), 1, weight, bias)


def batch_norm_grad(
    dy: Array, x: Array, *, weight: Array | None = None, bias: Array | None = None, epsilon: float = 1e-5
) -> Gradients:
    """As in training: the gradients of `x`, and of `weight` and `bias` where they are given."""
    axes = _all_but_channels(x)
    y, factor = _normalized(x, axes, epsilon)
    dx = _normalized_grad(_affine(dy, 1, weight), y, factor, axes)
    return _with_affine_grads(dx, dy, y, 1, weight, bias)


def _grouped(x: Array, groups: int) -> Array:
    if x.shape[1] % groups:
        raise ValueError(f"{x.shape[1]} channels do not make {groups} equal groups")
    return x.reshape(len(x), groups, prod(x.shape[1:]) // groups)


def group_norm(
    x: Array,
    *,
    groups: int = 1,
    weight: Array | None = None,
    bias: Array | None = None,
    epsilon: float = 1e-5,
) -> Array:
    """`layer_norm` over each of `groups` runs of channels of (batch, channels, ...), spatial axes included.

    `weight` and `bias` have one value for each channel.
    """
    return _affine(_normalized(_grouped(x, groups), -1, epsilon)[0].reshape(x.shape), 1, weight, bias)


def group_norm_grad(
    dy: Array,
    x: Array,
    *,
    groups: int = 1,
    weight: Array | None = None,
    bias: Array | None = None,
    epsilon: float = 1e-5,
) -> Gradients:
    """The gradients of `x`, and of `weight` and `bias` where they are given."""
    y, factor = _normalized(_grouped(x, groups), -1, epsilon)
    dx = _normalized_grad(_grouped(_affine(dy, 1, weight), groups), y, factor, -1)
    return _with_affine_grads(dx.reshape(x.shape), dy, y.reshape(x.shape), 1, weight, bias)


def _length(x: Array, axis: int) -> Any:
    return np.sqrt(np.sum(x * x, axis=axis, keepdims=True))


def l2_normalize(x: Array, *, axis: int = -1, epsilon: float = 1e-12) -> Any:
    """`x / max(sqrt(sum(x * x)), epsilon)` along `axis`. Epsilon bounds the norm, not its square."""
    return x / np.maximum(_length(x, axis), epsilon)


def l2_normalize_grad(dy: Array, x: Array, *, axis: int = -1, epsilon: float = 1e-12) -> Any:
    """The part of `dy` that is orthogonal to `x`, over the norm. Below epsilon, `dy / epsilon`."""
    length = _length(x, axis)
    divisor = np.maximum(length, epsilon)
    y = x / divisor
    along = y * np.sum(dy * y, axis=axis, keepdims=True)
    return (dy - np.where(length < epsilon, 0, along)) / divisor
