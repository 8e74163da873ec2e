"""Attention and rotary embeddings, and their gradients. Tensors are (batch, heads, length, width)."""

from typing import Any

import numpy as np

from opconform.reference.steps import Array, fuzz, shift, store

__all__ = ["attention", "attention_grad", "rope", "rope_grad"]


def visible(q: Array, k: Array, mask: Array | None, causal: bool) -> Array | None:
    """Which keys each query sees, or None if it sees all."""
    if mask is not None:
        mask = np.broadcast_to(mask, (*q.shape[:-1], k.shape[-2]))
    if not causal:
        return mask
    earlier = np.tri(q.shape[-2], k.shape[-2], dtype=bool)
    return earlier if mask is None else mask & earlier


def _shared(q: Array, k: Array, v: Array, groups: int) -> tuple[Array, Array]:
    """The keys and values of each query head."""
    if q.shape[:2] != (len(k), k.shape[1] * groups) or k.shape[:-1] != v.shape[:-1]:
        raise ValueError(f"shapes {q.shape}, {k.shape} and {v.shape} do not fit {groups} heads to a group")
    return (k, v) if groups == 1 else (np.repeat(k, groups, axis=1), np.repeat(v, groups, axis=1))


def _scale(q: Array, scale: float | None) -> Array:
    number = q.dtype.type
    return np.asarray(1 / np.sqrt(number(max(q.shape[-1], 1))) if scale is None else number(scale))


def _probabilities(q: Array, k: Array, seen: Array | None, scale: Array) -> Array:
    scores = (fuzz(q) @ k.mT) * scale
    if seen is not None:
        scores = scores + np.where(seen, 0, -np.inf).astype(q.dtype)
    weights = np.exp(fuzz(scores) - shift(scores, -1))
    return store(weights / np.sum(weights, axis=-1, keepdims=True))


def attention(
    q: Array,
    k: Array,
    v: Array,
    *,
    mask: Array | None = None,
    causal: bool = False,
    scale: float | None = None,
    groups: int = 1,
) -> Array:
    """`softmax(q @ k.T * scale) @ v` on (batch, heads, length, width). `scale` defaults to 1 / sqrt(width).

    `mask` is boolean, true where a query sees a key, and broadcasts to (batch, heads, queries, keys). With
    `causal`, query i also sees only keys 0 to i. Each run of `groups` query heads shares one key head.
    """
    k, v = _shared(q, k, v, groups)
    return _probabilities(q, k, visible(q, k, mask, causal), _scale(q, scale)) @ v


def attention_grad(
    dy: Array,
    q: Array,
    k: Array,
    v: Array,
    *,
    mask: Array | None = None,
    causal: bool = False,
    scale: float | None = None,
    groups: int = 1,
) -> tuple[Array, Array, Array]:
    """The gradients of `q`, `k` and `v`."""
    heads = k.shape[1]
    k, v = _shared(q, k, v, groups)
    factor = _scale(q, scale)
    p = _probabilities(q, k, visible(q, k, mask, causal), factor)
    # A tiled kernel keeps the result rather than the probabilities, and starts from that.
    centre = np.sum(dy * store(p @ v), axis=-1, keepdims=True)
    dscores = store(p * (dy @ v.mT - centre))

    def of_group(each: Array) -> Any:
        if groups == 1:
            return each
        return np.sum(store(each).reshape(len(each), heads, groups, *each.shape[2:]), axis=2)

    return dscores @ k * factor, of_group(dscores.mT @ q * factor), of_group(p.mT @ dy)


def _paired(x: Array, cos: Array, sin: Array, interleaved: bool) -> tuple[Array, Array]:
    pairs = cos.shape[-1]
    if not cos.shape == sin.shape == (x.shape[-2], pairs) or 2 * pairs > x.shape[-1]:
        raise ValueError(f"tables of shapes {cos.shape} and {sin.shape} do not fit {x.shape}")
    if interleaved:
        return x[..., : 2 * pairs : 2], x[..., 1 : 2 * pairs : 2]
    return x[..., :pairs], x[..., pairs : 2 * pairs]


def rope(x: Array, cos: Array, sin: Array, *, interleaved: bool = False) -> Array:
    """Turns pairs (a, b) of features of (batch, heads, length, width) to (a cos - b sin, a sin + b cos).

    The tables are (length, pairs). Feature i pairs with i + pairs, or if `interleaved` 2i with 2i + 1.
    Features past the last pair are copied.
    """
    a, b = _paired(x, cos, sin, interleaved)
    turned = np.stack([a * cos - b * sin, a * sin + b * cos], axis=-1 if interleaved else -2)
    width = 2 * cos.shape[-1]
    return np.concatenate([turned.reshape(*x.shape[:-1], width), x[..., width:]], axis=-1)


def rope_grad(
    dy: Array, x: Array, cos: Array, sin: Array, *, interleaved: bool = False
) -> tuple[Array, Array, Array]:
    """The gradients of `x`, `cos` and `sin`."""
    if dy.shape != x.shape:
        raise ValueError(f"the result has shape {x.shape}, not {dy.shape}")
    (a, b), (da, db) = _paired(x, cos, sin, interleaved), _paired(dy, cos, sin, interleaved)
    dcos = np.sum(np.stack([da * a, db * b]), axis=(0, 1, 2))
    dsin = np.sum(np.stack([db * a, -da * b]), axis=(0, 1, 2))
    return rope(dy, cos, -sin, interleaved=interleaved), dcos, dsin
