"""Normalisations, attention and rotary embeddings."""

from typing import Any

import numpy as np

from opconform import reference
from opconform.dtypes import Array
from opconform.families.axes import along
from opconform.families.layers import batch_statistics, channel_groups, queries_and_keys, rotations
from opconform.judge import composite
from opconform.reference.transformer import visible
from opconform.spec import Op, gradient

_EPSILON = {"epsilon": (1e-5, 0.1, 1e-12)}
_REGROUPED = composite(regrouped=True)
_CUBED = composite(regrouped=True, cubes=True)


def _hidden(
    q: Array, k: Array, v: Array, *, mask: Array | None = None, causal: bool = False, **attrs: Any
) -> Any:
    """A query that sees no key, or that is masked from a non-finite score; a default scale at width 0."""
    if not k.shape[-2] or (not q.shape[-1] and attrs.get("scale") is None):
        return True
    seen = visible(q, k, mask, causal)
    if seen is None or (np.isfinite(k).all() and not np.isinf(q).any()):
        return False
    keys = np.repeat(~np.isfinite(k).all(axis=-1), attrs.get("groups", 1), axis=1)[:, :, None]
    return (~seen & (keys | np.isinf(q).any(axis=-1, keepdims=True))).any(axis=-1, keepdims=True)


def _hidden_from_grad(dy: Array, q: Array, k: Array, v: Array, **attrs: Any) -> Any:
    """Under a mask, a key head that meets a non-finite value; a default scale at width 0."""
    if not q.shape[-1] and attrs.get("scale") is None:
        return True
    if attrs.get("mask") is None and not attrs.get("causal"):
        return False
    groups = attrs.get("groups", 1)
    of_queries, of_keys = (
        ~(np.isfinite(a).all(axis=(2, 3)) & np.isfinite(b).all(axis=(2, 3))) for a, b in ((dy, q), (k, v))
    )
    heads = np.asarray(of_keys | of_queries.reshape(*of_keys.shape, groups).any(axis=-1))[..., None, None]
    return np.repeat(heads, groups, axis=1), heads, heads


layer_norm = Op(reference.layer_norm, inputs="... d, weight=d, bias=d", accuracy=_REGROUPED, attrs=_EPSILON)
rms_norm = Op(reference.rms_norm, inputs="... d, weight=d", attrs=_EPSILON)
batch_norm = Op(reference.batch_norm, inputs=batch_statistics(), accuracy=_REGROUPED, attrs=_EPSILON)
group_norm = Op(reference.group_norm, inputs=channel_groups(), accuracy=_REGROUPED, attrs=_EPSILON)
l2_normalize = Op(reference.l2_normalize, inputs=along(), attrs={"epsilon": (1e-12, 1e-3, 1.7)})
attention = Op(reference.attention, inputs=queries_and_keys(), accuracy=_REGROUPED, undefined=_hidden)
rope = Op(reference.rope, inputs=rotations())

layer_norm_grad = gradient(layer_norm, reference.layer_norm_grad, accuracy=_CUBED)
rms_norm_grad = gradient(rms_norm, reference.rms_norm_grad, accuracy=_CUBED)
batch_norm_grad = gradient(batch_norm, reference.batch_norm_grad, accuracy=_CUBED)
group_norm_grad = gradient(group_norm, reference.group_norm_grad, accuracy=_CUBED)
l2_normalize_grad = gradient(l2_normalize, reference.l2_normalize_grad, accuracy=_CUBED)
attention_grad = gradient(
    attention, reference.attention_grad, accuracy=_REGROUPED, undefined=_hidden_from_grad
)
rope_grad = gradient(rope, reference.rope_grad)
