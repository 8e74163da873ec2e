"""Normalisations, attention and rotary embeddings, composed of standard functions."""

import math
from typing import Any

from opconform.backends.standard.table import extra
from opconform.backends.standard.windows import widened


def _standardized(xp: Any, x: Any, axis: Any, epsilon: float) -> Any:
    x = widened(xp, x)
    deviation = xp.sqrt(xp.var(x, axis=axis, keepdims=True) + epsilon)
    return (x - xp.mean(x, axis=axis, keepdims=True)) / deviation


def _affine(xp: Any, y: Any, weight: Any, bias: Any, dtype: Any, trailing: int = 0) -> Any:
    """The parameters lie along the axis that has `trailing` others after it."""
    if weight is not None:
        y = y * weight[(..., *[None] * trailing)]
    if bias is not None:
        y = y + bias[(..., *[None] * trailing)]
    return xp.astype(y, dtype)


@extra("layer_norm")
def layer_norm(xp: Any, x: Any, *, weight: Any, bias: Any, epsilon: float) -> Any:
    return _affine(xp, _standardized(xp, x, -1, epsilon), weight, bias, x.dtype)


@extra("rms_norm")
def rms_norm(xp: Any, x: Any, *, weight: Any, epsilon: float) -> Any:
    wide = widened(xp, x)
    root = xp.sqrt(xp.mean(xp.square(wide), axis=-1, keepdims=True) + epsilon)
    return _affine(xp, wide / root, weight, None, x.dtype)


@extra("batch_norm")
def batch_norm(xp: Any, x: Any, *, mean: Any, variance: Any, weight: Any, bias: Any, epsilon: float) -> Any:
    if mean is None:
        y = _standardized(xp, x, (0, *range(2, x.ndim)), epsilon)
    else:
        mean, variance = (widened(xp, t)[(..., *[None] * (x.ndim - 2))] for t in (mean, variance))
        y = (x - mean) / xp.sqrt(variance + epsilon)
    return _affine(xp, y, weight, bias, x.dtype, x.ndim - 2)


@extra("group_norm")
def group_norm(xp: Any, x: Any, *, groups: int, weight: Any, bias: Any, epsilon: float) -> Any:
    grouped = xp.reshape(x, (x.shape[0], groups, x.shape[1] // groups, *x.shape[2:]))
    y = _standardized(xp, grouped, tuple(range(2, grouped.ndim)), epsilon)
    return _affine(xp, xp.reshape(y, x.shape), weight, bias, x.dtype, x.ndim - 2)


@extra("l2_normalize")
def l2_normalize(xp: Any, x: Any, *, axis: int, epsilon: float) -> Any:
    wide = widened(xp, x)
    norm = xp.linalg.vector_norm(wide, axis=axis, keepdims=True)
    return xp.astype(wide / xp.maximum(norm, epsilon), x.dtype)


@extra("attention")
def attention(
    xp: Any, q: Any, k: Any, v: Any, *, mask: Any, causal: bool, scale: float | None, groups: int
) -> Any:
    """A group's heads are more queries of one key head. The division comes last, as in a tiled kernel."""
    batch, heads, queries, width = q.shape
    keys = k.shape[-2]
    by_group = (batch, heads // groups, groups * queries)
    scaled = widened(xp, q) * (1 / math.sqrt(width or 1) if scale is None else scale)
    scores = xp.reshape(scaled, (*by_group, width)) @ widened(xp, k).mT
    scores = xp.reshape(scores, (batch, heads, queries, keys))
    if causal:
        scores = xp.where(xp.tril(xp.ones_like(scores)) > 0, scores, -math.inf)
    if mask is not None:
        scores = xp.where(mask, scores, -math.inf)
    scores = xp.reshape(scores, (*by_group, keys))
    weights = xp.exp(scores - xp.max(scores, axis=-1, keepdims=True)) if keys else scores
    y = (weights @ widened(xp, v)) / xp.sum(weights, axis=-1, keepdims=True)
    return xp.astype(xp.reshape(y, (batch, heads, queries, v.shape[-1])), q.dtype)


@extra("rope")
def rope(xp: Any, x: Any, cos: Any, sin: Any, *, interleaved: bool) -> Any:
    """Each feature times the cosine, plus its partner times the signed sine."""
    pairs, axis = cos.shape[-1], -1 if interleaved else -2
    paired = xp.reshape(x[..., : 2 * pairs], (*x.shape[:-1], *((pairs, 2) if interleaved else (2, pairs))))
    paired = widened(xp, paired)
    y = paired * xp.expand_dims(cos, axis=axis) + xp.flip(paired, axis=axis) * xp.stack(
        [-sin, sin], axis=axis
    )
    y = xp.astype(xp.reshape(y, (*x.shape[:-1], 2 * pairs)), x.dtype)
    return xp.concat([y, x[..., 2 * pairs :]], axis=-1)
