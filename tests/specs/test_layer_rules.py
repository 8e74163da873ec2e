"""Normalisations, attention and rope: the usual fast forms pass, and plausible wrong kernels fail."""

import numpy as np
import pytest

import opconform
from opconform import reference
from opconform.names import DEFAULT_ASPECTS


def mean(x):
    return x.mean(-1, keepdims=True)


def two_pass(x):
    return mean(x), mean((x - mean(x)) ** 2)


def one_pass(x):
    return mean(x), np.maximum(mean(x * x) - mean(x) ** 2, 0)


def unbiased(x):
    return mean(x), two_pass(x)[1] * x.shape[-1] / max(x.shape[-1] - 1, 1)


def welford(x):
    """Chan's merging of up to 16 blocks, which on short rows is Welford's update."""
    count, centre, squares = 0, np.zeros_like(mean(x)), np.zeros_like(mean(x))
    for block in np.array_split(x, min(max(x.shape[-1], 1), 16), axis=-1):
        n, (own, variance) = block.shape[-1], two_pass(block)
        share, delta = n / max(count + n, 1), own - centre
        centre, squares = centre + delta * share, squares + variance * n + delta * (delta * (count * share))
        count += n
    return centre, squares / count


def norm(moments=two_pass, root=lambda v, e: np.sqrt(v + e), *, folded=False, compute=np.float32):
    def layer_norm(x, *, weight, bias, epsilon):
        wide = x.astype(compute)
        centre, variance = moments(wide)
        scale, bias = (1 if weight is None else weight) / root(variance, epsilon), 0 if bias is None else bias
        y = wide * scale + (bias - centre * scale) if folded else (wide - centre) * scale + bias
        return y.astype(x.dtype)

    return layer_norm


def one_pass_batch_norm(x, *, epsilon):
    rows = np.moveaxis(x, 1, 0)
    y = norm(one_pass)(rows.reshape(len(rows), -1), weight=None, bias=None, epsilon=epsilon)
    return np.moveaxis(y.reshape(rows.shape), 0, 1)


def folded_batch_norm(x, *, mean, variance, weight, bias, epsilon):
    if mean is None:
        raise NotImplementedError
    scale = (1 if weight is None else weight) / np.sqrt(variance + epsilon)
    shift = (0 if bias is None else bias) - mean * scale
    return np.moveaxis(np.moveaxis(x, 1, -1) * scale + shift, -1, 1)


def interleaved_groups(x, *, groups):
    order = np.arange(x.shape[1]).reshape(-1, groups).T.ravel()
    return reference.group_norm(x[:, order], groups=groups)[:, np.argsort(order)]


def half(x):
    return x.astype(np.float16).astype(np.float32)


def flash(*, scores=None, weights=None, total=None, rescale=True, keys=None, start=None):
    """Tiles of keys with a running maximum. The functions spoil a step each."""
    scores, weights, total = (f or (lambda x: x) for f in (scores, weights, total))

    def attention(q, k, v, *, mask, causal, scale, groups):
        dtype, (queries, width), length = q.dtype, q.shape[2:], k.shape[2]
        q, k, v = (np.repeat(t, n, axis=1).astype("f") for t, n in ((q, 1), (k, groups), (v, groups)))
        seen = np.broadcast_to(True if mask is None else mask, (*q.shape[:3], length))
        seen = seen & np.tri(queries, length, dtype=bool) if causal else seen
        factor = float(np.log2(np.e)) * (max(width, 1) ** -0.5 if scale is None else scale)
        top = np.full((*q.shape[:3], 1), np.finfo("f").min if start is None else start, "f")
        mass, y = np.zeros_like(top), np.zeros((*q.shape[:3], v.shape[3]), "f")
        step = max(4, length // 24)
        for tile in (slice(i, min(i + step, keys or length)) for i in range(0, length, step)):
            s = np.where(seen[..., tile], scores(q @ k[:, :, tile].mT) * factor, -np.inf)
            new = np.maximum(top, s.max(-1, keepdims=True, initial=-np.inf))
            p, carry, top = np.exp2(s - new), np.exp2(top - new), new
            mass = mass * carry + p.sum(-1, keepdims=True)
            y = total(y * (carry if rescale else 1) + weights(p) @ v[:, :, tile])
        return (y / mass).astype(dtype)

    return attention


def causal_from_the_end(q, k, v, *, causal):
    queries, keys = q.shape[2], k.shape[2]
    return reference.attention(q, k, v, mask=np.tri(queries, keys, keys - queries, bool) if causal else None)


def heads_tiled(q, k, v, *, groups):
    return reference.attention(q, *(np.tile(t, (1, groups, 1, 1)) for t in (k, v)))


def finite_mask(q, k, v, *, mask):
    s = q @ k.mT / np.float32(q.shape[-1]) ** 0.5 + (0 if mask is None else np.float32(-1e4) * ~mask)
    return reference.softmax(s) @ v


def constant_statistics(dy, x):
    return dy / np.sqrt(two_pass(x)[1] + 1e-5)


def unscaled_dk(*tensors, scale):
    dq, dk, dv = reference.attention_grad(*tensors, scale=scale)
    return dq, dk / (scale or 1), dv


WRONG = [
    ("layer_norm", "float32", "precision", norm(one_pass)),
    ("layer_norm", "float16", "precision", norm(one_pass)),
    ("layer_norm", "float32", "values", norm(unbiased)),
    ("layer_norm", "float32", "precision", norm(root=lambda v, e: np.sqrt(v) + e)),
    ("layer_norm", "float32", "precision", norm(root=lambda v, e: np.sqrt(np.maximum(v, e)))),
    ("layer_norm", "float32", "values", norm(root=lambda v, e: np.sqrt(v + 1e-5))),
    ("layer_norm", "float16", "extremes", norm(compute=np.float16)),
    ("layer_norm.grad", "float32", "values", constant_statistics),
    ("rms_norm", "float32", "precision", lambda x: x / (np.sqrt(mean(x * x)) + 1e-5)),
    ("rms_norm", "float16", "precision", lambda x: x / np.sqrt(mean(x * x) + 1e-5)),
    ("batch_norm", "float32", "precision", one_pass_batch_norm),
    ("group_norm", "float32", "values", interleaved_groups),
    ("l2_normalize", "float32", "values", lambda x, epsilon: reference.l2_normalize(x, epsilon=epsilon**0.5)),
    ("attention", "float16", "precision", flash(scores=half)),
    ("attention", "float16", "values", flash(total=half)),
    ("attention", "float32", "values", flash(weights=half)),
    ("attention", "float32", "values", flash(rescale=False)),
    ("attention", "float32", "large", flash(keys=2**14)),
    ("attention", "float32", "values", flash(start=-np.inf)),
    ("attention", "float32", "precision", flash(start=0)),
    ("attention", "float32", "values", causal_from_the_end),
    ("attention", "float32", "values", heads_tiled),
    ("attention", "float32", "extremes", finite_mask),
    ("attention.grad", "float32", "values", unscaled_dk),
    ("rope", "float32", "values", lambda x, cos, sin: reference.rope(x, cos, -sin)),
    ("rope", "float32", "values", lambda x, cos, sin, interleaved: reference.rope(x, cos, sin)),
]


@pytest.mark.parametrize(("op", "dtype", "aspect", "kernel"), WRONG)
def test_a_wrong_kernel_fails(op, dtype, aspect, kernel):
    with pytest.raises(AssertionError) as failed:
        opconform.check(op, kernel, dtypes=[dtype], without=set(DEFAULT_ASPECTS) - {aspect})
    assert (aspect, "mismatch") in {(f.aspect, f.kind) for f in failed.value.results[0].failures}


RIGHT = [
    ("layer_norm", "float32", norm(welford)),
    ("layer_norm", "float32", norm(folded=True)),
    ("layer_norm", "float16", norm(welford, folded=True)),
    ("batch_norm", "float32", folded_batch_norm),
    ("attention", "float32", flash()),
    ("attention", "float16", flash(weights=half)),
    ("rope.grad", "float32", reference.rope_grad),
]


@pytest.mark.parametrize(("op", "dtype", "kernel"), RIGHT)
def test_another_right_method_passes(op, dtype, kernel):
    opconform.check(op, kernel, dtypes=[dtype], without=["large", "layout"])
