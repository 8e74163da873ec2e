"""Kernels as they are written in practice, in float32 and with no use of the references."""

from collections.abc import Callable
from math import prod
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple
from numpy.lib.stride_tricks import sliding_window_view

from opconform.audit.orders import Order, lanes, sequential, split
from opconform.dtypes import Array

Unary = Callable[[Array], Array]
TILE = 64


def exp2(x: Array) -> Array:
    return np.asarray(np.exp2(x * np.float32(np.log2(np.e))))


def _reduced(function: Unary, x: Array, axis: Any, keepdims: bool) -> Array:
    """`function` on rows that hold the reduced axes."""
    axes = normalize_axis_tuple(range(x.ndim) if axis is None else axis, x.ndim)
    kept = [i for i in range(x.ndim) if i not in axes]
    y = function(
        x.transpose(*kept, *axes).reshape(*(x.shape[i] for i in kept), prod(x.shape[i] for i in axes))
    )
    return np.expand_dims(y, axes) if keepdims else np.asarray(y)


def total(add: Order, x: Array, *, axis: Any, keepdims: bool) -> Array:
    return _reduced(add, x, axis, keepdims)


def _average(add: Order, x: Array) -> Array:
    return np.asarray(add(x) * (1 / np.float32(x.shape[-1])))


def mean(add: Order, x: Array, *, axis: Any, keepdims: bool) -> Array:
    return _reduced(lambda rows: _average(add, rows), x, axis, keepdims)


def doubling_scan(x: Array) -> Array:
    x, step = x.copy(), 1
    while step < x.shape[-1]:
        x[..., step:] = x[..., step:] + x[..., :-step]
        step *= 2
    return x


def blocked_scan(x: Array) -> Array:
    """Each tile on its own, and then the carries."""
    tiles = np.cumsum(split(x, TILE), axis=-1)
    tiles[..., 1:, :] += np.cumsum(tiles[..., :-1, -1:], axis=-2)
    return tiles.reshape(*x.shape[:-1], tiles.shape[-2] * TILE)[..., : x.shape[-1]]


def cumulative_sum(scan: Unary, x: Array, *, axis: int | None, include_initial: bool) -> Array:
    y = scan(x.swapaxes(axis or 0, -1))
    initial = np.zeros((*y.shape[:-1], int(include_initial)), y.dtype)
    return np.concatenate([initial, y], axis=-1).swapaxes(axis or 0, -1)


def _dot(add: Order, a: Array, b: Array) -> Array:
    """Every row of `a` with every row of `b`. float64 holds the products exactly."""
    return add(a[..., :, None, :].astype(np.float64) * b[..., None, :, :])


def matmul(add: Order, a: Array, b: Array, *, transpose_a: bool, transpose_b: bool) -> Array:
    left, right = (
        a.mT if transpose_a else np.atleast_2d(a),
        b if transpose_b else b.mT if b.ndim > 1 else b[None],
    )
    return _dot(add, left, right).squeeze((-2,) * (a.ndim == 1) + (-1,) * (b.ndim == 1))


def dense(add: Order, x: Array, weight: Array, *, bias: Array | None) -> Array:
    y = _dot(add, x[..., None, :], weight)[..., 0, :]
    return y if bias is None else np.asarray(y + bias)


def conv(
    add: Order,
    x: Array,
    weight: Array,
    *,
    bias: Array | None,
    stride: Any,
    padding: Any,
    dilation: Any,
    groups: int,
) -> Array:
    """Patches times weights."""
    spans = [(k - 1) * d + 1 for k, d in zip(weight.shape[2:], dilation, strict=True)]
    if isinstance(padding, str):
        sizes = zip(x.shape[2:], stride, spans, strict=True)
        needed = [max((-(-n // s) - 1) * s + span - n, 0) * (padding == "same") for n, s, span in sizes]
        padding = [(n // 2, n - n // 2) for n in needed]
    windows: Any = sliding_window_view(np.pad(x, [(0, 0), (0, 0), *padding]), spans, tuple(range(2, x.ndim)))
    windows = windows[(..., *(slice(None, None, step) for step in (*stride, *dilation)))]
    out, terms = windows.shape[2 : x.ndim], prod(weight.shape[1:])
    patches = windows.reshape(len(x), groups, weight.shape[1], prod(out), prod(weight.shape[2:])).swapaxes(
        2, 3
    )
    filters = weight.reshape(groups, len(weight) // groups, terms)
    y = _dot(add, filters, patches.reshape(len(x), groups, prod(out), terms)).reshape(
        len(x), len(weight), *out
    )
    return y if bias is None else np.asarray(y + bias.reshape(-1, *[1] * len(out)))


def scatter_add(step: int, x: Array, indices: Array, updates: Array, *, axis: int) -> Array:
    """One update at a time, first to last or last to first."""
    y = x.copy()
    np.add.at(y.swapaxes(axis, 0), indices[::step], updates.swapaxes(axis, 0)[::step])
    return y


def _top(x: Array) -> Array:
    return np.asarray(x.max(axis=-1, initial=-np.inf))


def _finite(top: Array) -> Array:
    return np.where(np.isinf(top), 0, top)


# The shift of each row, and the sum of the shifted exponentials.
Normaliser = Callable[[Array], tuple[Array, Array]]


def two_pass(add: Order, exp: Unary, x: Array) -> tuple[Array, Array]:
    shift = _finite(_top(x))
    return shift, add(exp(x - shift[..., None]))


def _tiles(length: int) -> list[slice]:
    width = max(min(TILE, length // 3), length // 16, 1)
    return [slice(start, start + width) for start in range(0, length, width)]


def online(x: Array) -> tuple[Array, Array]:
    """One pass, which rescales the sum whenever the maximum rises."""
    top, denominator = _top(x[..., :0]), np.zeros(x.shape[:-1], np.float32)
    for tile in _tiles(x.shape[-1]):
        before, top = top, np.maximum(top, _top(x[..., tile]))
        terms = np.exp(x[..., tile] - _finite(top)[..., None])
        denominator = denominator * np.exp(np.minimum(before - _finite(top), 0)) + lanes(terms)
    return _finite(top), denominator


def softmax(normaliser: Normaliser, exp: Unary, x: Array, *, axis: int) -> Array:
    rows = x.swapaxes(axis, -1)
    shift, denominator = normaliser(rows)
    return np.asarray(exp(rows - shift[..., None]) * (1 / denominator)[..., None]).swapaxes(axis, -1)


def logsumexp(normaliser: Normaliser, x: Array, *, axis: Any, keepdims: bool) -> Array:
    def of_rows(rows: Array) -> Array:
        shift, denominator = normaliser(rows)
        return np.asarray(np.log(denominator) + shift)

    return _reduced(of_rows, x, axis, keepdims)


# The mean and the variance of each row.
Moments = Callable[[Array], tuple[Array, Array]]


def centred(add: Order, x: Array) -> tuple[Array, Array]:
    centre = _average(add, x)
    return centre, _average(add, np.square(x - centre[..., None]))


def welford(x: Array) -> tuple[Array, Array]:
    """Welford's update, by single elements in short rows and by Chan's merge of tiles in long ones."""
    centre, spread = np.zeros((2, *x.shape[:-1]), np.float32)
    width = max(1, x.shape[-1] // 32)
    for start in range(0, x.shape[-1], width):
        tile = x[..., start : start + width]
        count = tile.shape[-1]
        own_centre, own_variance = centred(sequential, tile)
        delta, share = own_centre - centre, np.float32(count / (start + count))
        centre = centre + delta * share
        spread = spread + own_variance * count + delta * delta * (start * share)
    return centre, spread / np.float32(x.shape[-1])


def _affine(y: Array, weight: Array | None, bias: Array | None = None) -> Array:
    y = y if weight is None else y * weight
    return y if bias is None else np.asarray(y + bias)


def layer_norm(
    moments: Moments, folded: bool, x: Array, *, weight: Array | None, bias: Array | None, epsilon: float
) -> Array:
    centre, variance = (np.asarray(moment)[..., None] for moment in moments(x))
    r = 1 / np.sqrt(variance + np.float32(epsilon))
    return _affine(x * r - centre * r if folded else (x - centre) * r, weight, bias)


def rms_norm(add: Order, x: Array, *, weight: Array | None, epsilon: float) -> Array:
    squares = _average(add, np.square(x, dtype=np.float64))
    return _affine(x * (1 / np.sqrt(squares + np.float32(epsilon)))[..., None], weight)


def flash_attention(
    store: Any,
    exp: Unary,
    q: Array,
    k: Array,
    v: Array,
    *,
    mask: Array | None,
    causal: bool,
    scale: float | None,
    groups: int,
) -> Array:
    """Tiles of keys under an online softmax, with the probabilities rounded to the dtype `store`."""
    k, v = np.repeat(k, groups, axis=1), np.repeat(v, groups, axis=1)
    scores = (q * (1 / np.sqrt(np.float32(q.shape[-1])) if scale is None else np.float32(scale))) @ k.mT
    if mask is not None:
        scores = np.where(mask, scores, -np.inf) if mask.dtype.kind == "b" else scores + mask
    if causal:
        scores = np.where(np.tri(*scores.shape[-2:], dtype=np.bool_), scores, -np.inf)
    top = _top(scores[..., :0])[..., None]
    denominator, y = np.zeros_like(top), np.zeros((*q.shape[:-1], v.shape[-1]), np.float32)
    for tile in _tiles(k.shape[-2]):
        before, top = top, np.maximum(top, _top(scores[..., tile])[..., None])
        p, rescale = exp(scores[..., tile] - _finite(top)), exp(np.minimum(before - _finite(top), 0))
        denominator = denominator * rescale + p.sum(axis=-1, keepdims=True)
        y = y * rescale + p.astype(store).astype(np.float32) @ v[..., tile, :]
    return np.asarray(y * (1 / denominator)) if k.shape[-2] else y
