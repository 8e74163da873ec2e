"""Normalisations, attention and rotary embeddings, composed of standard functions."""

import math
from typing import Any

from opconform.backends.standard.sums import peak
from opconform.backends.standard.table import FULL_FLOATS, extra, stepwise

# With the largest magnitude scaled to this, float16 holds its square, and a mean of 2**28 squares is normal.
_PEAK = 128


def _scaled(xp: Any, x: Any, axis: Any, least: float) -> tuple[Any, Any, Any]:
    """`x` with its largest magnitude, or `least`, brought to `_PEAK`; its mean square; and that magnitude."""
    limits = xp.finfo(x.dtype)
    size = xp.clip(peak(xp, xp.abs(x), axis), max(least, float(limits.smallest_normal)), float(limits.max))
    x = x / size * _PEAK
    return x, xp.mean(xp.square(x), axis=axis, keepdims=True), size


def _over_rms(xp: Any, x: Any, axis: Any, epsilon: float) -> Any:
    x, square, size = _scaled(xp, x, axis, math.sqrt(epsilon))
    return x / xp.sqrt(square + xp.square(math.sqrt(epsilon) * _PEAK / size))


def _standardized(xp: Any, x: Any, axis: Any, epsilon: float) -> Any:
    # Only half of a deviation is sure to be in range.
    return _over_rms(xp, x / 2 - xp.mean(x, axis=axis, keepdims=True) / 2, axis, epsilon / 4)


def _affine(y: Any, weight: Any, bias: Any, trailing: int = 0) -> Any:
    """The parameters lie along the axis that has `trailing` others after it."""
    along = (..., *[None] * trailing)
    y = y if weight is None else y * weight[along]
    return y if bias is None else y + bias[along]


@extra("layer_norm", claims=stepwise(weight=None, bias=None))
def layer_norm(xp: Any, x: Any, *, weight: Any, bias: Any, epsilon: float) -> Any:
    return _affine(_standardized(xp, x, -1, epsilon), weight, bias)


@extra("rms_norm", claims=stepwise(weight=None))
def rms_norm(xp: Any, x: Any, *, weight: Any, epsilon: float) -> Any:
    return _affine(_over_rms(xp, x, -1, epsilon), weight, None)


@extra("batch_norm", claims=stepwise(mean=None, variance=None, weight=None, bias=None))
def batch_norm(xp: Any, x: Any, *, mean: Any, variance: Any, weight: Any, bias: Any, epsilon: float) -> Any:
    if mean is None:
        y = _standardized(xp, x, (0, *range(2, x.ndim)), epsilon)
    else:
        mean, variance = (t[(..., *[None] * (x.ndim - 2))] for t in (mean, variance))
        y = (x - mean) / xp.sqrt(variance + epsilon)
    return _affine(y, weight, bias, x.ndim - 2)


@extra("group_norm", claims=stepwise(weight=None, bias=None))
def group_norm(xp: Any, x: Any, *, groups: int, weight: Any, bias: Any, epsilon: float) -> Any:
    grouped = xp.reshape(x, (x.shape[0], groups, x.shape[1] // groups, *x.shape[2:]))
    y = _standardized(xp, grouped, tuple(range(2, grouped.ndim)), epsilon)
    return _affine(xp.reshape(y, x.shape), weight, bias, x.ndim - 2)


@extra("l2_normalize", claims=stepwise())
def l2_normalize(xp: Any, x: Any, *, axis: int, epsilon: float) -> Any:
    x, square, size = _scaled(xp, x, axis, epsilon)
    norm = xp.maximum(xp.sqrt(square) * (math.sqrt(x.shape[axis]) / _PEAK), epsilon / size)
    # An epsilon may be too small for the dtype, and a row of zeros must stay zero.
    return x / _PEAK / xp.maximum(norm, float(xp.finfo(x.dtype).smallest_normal))


# The scores span more than float16's range, so no one scale serves a row of them.
@extra("attention", claims=FULL_FLOATS)
def attention(
    xp: Any, q: Any, k: Any, v: Any, *, mask: Any, causal: bool, scale: float | None, groups: int
) -> Any:
    """A group's heads are more queries of one key head. The division comes last, as in a tiled kernel."""
    batch, heads, queries, width = q.shape
    keys = k.shape[-2]
    by_group = (batch, heads // groups, groups * queries)
    scaled = q * (1 / math.sqrt(width or 1) if scale is None else scale)
    scores = xp.reshape(scaled, (*by_group, width)) @ k.mT
    scores = xp.reshape(scores, (batch, heads, queries, keys))
    if causal:
        scores = xp.where(xp.tril(xp.ones_like(scores)) > 0, scores, -math.inf)
    if mask is not None:
        scores = xp.where(mask, scores, -math.inf)
    scores = xp.reshape(scores, (*by_group, keys))
    weights = xp.exp(scores - xp.max(scores, axis=-1, keepdims=True)) if keys else scores
    y = (weights @ v) / xp.sum(weights, axis=-1, keepdims=True)
    return xp.reshape(y, (batch, heads, queries, v.shape[-1]))


@extra("rope")
def rope(xp: Any, x: Any, cos: Any, sin: Any, *, interleaved: bool) -> Any:
    """Each feature times the cosine, plus its partner times the signed sine, as one dot product."""
    pairs, axis = cos.shape[-1], -1 if interleaved else -2
    paired = xp.reshape(x[..., : 2 * pairs], (*x.shape[:-1], *((pairs, 2) if interleaved else (2, pairs))))
    factors = xp.stack([xp.stack([cos, cos], axis=axis), xp.stack([-sin, sin], axis=axis)], axis=-1)
    y = xp.vecdot(xp.stack([paired, xp.flip(paired, axis=axis)], axis=-1), factors)
    return xp.concat([xp.reshape(y, (*x.shape[:-1], 2 * pairs)), x[..., 2 * pairs :]], axis=-1)
