"""Activations, normalisations and attention, from `jax.nn`."""

from typing import Any

from opconform.backends.framework import needs
from opconform.backends.jax.base import adapter, jnp, nn

ACTIVATIONS = (
    "relu relu6 leaky_relu elu selu sigmoid log_sigmoid softplus silu mish gelu hard_sigmoid hard_swish"
)

adapter.direct(nn, ACTIVATIONS)
adapter.direct(nn, "softmax log_softmax")


@adapter.composed("dense")
def dense(x: Any, weight: Any, *, bias: Any) -> Any:
    y = jnp.inner(x, weight)
    return y if bias is None else y + bias


def scaled(y: Any, weight: Any, bias: Any, trailing: int) -> Any:
    """`weight` and `bias` lie along the axis that has `trailing` more behind it."""
    along = (slice(None), *[None] * trailing)
    y = y if weight is None else y * weight[along]
    return y if bias is None else y + bias[along]


@adapter.composed("layer_norm")
def layer_norm(x: Any, *, weight: Any, bias: Any, epsilon: float) -> Any:
    return scaled(nn.standardize(x, epsilon=epsilon, algorithm="stable"), weight, bias, 0)


@adapter.composed("batch_norm")
def batch_norm(x: Any, *, mean: Any, variance: Any, weight: Any, bias: Any, epsilon: float) -> Any:
    axes = (0, *range(2, x.ndim))
    if mean is not None:
        mean, variance = jnp.expand_dims(mean, axes), jnp.expand_dims(variance, axes)
    return scaled(
        nn.standardize(x, axes, mean, variance, epsilon, algorithm="stable"), weight, bias, x.ndim - 2
    )


@adapter.composed("group_norm")
def group_norm(x: Any, *, groups: int, weight: Any, bias: Any, epsilon: float) -> Any:
    runs = x.reshape(x.shape[0], groups, x.shape[1] // groups, *x.shape[2:])
    y = nn.standardize(runs, tuple(range(2, runs.ndim)), epsilon=epsilon, algorithm="stable")
    return scaled(y.reshape(x.shape), weight, bias, x.ndim - 2)


@adapter.native("attention")
def attention(q: Any, k: Any, v: Any, *, mask: Any, causal: bool, scale: float | None, groups: int) -> Any:
    needs(v.shape[-1] == k.shape[-1], "values are as wide as keys")
    # JAX puts the length before the heads, and reads `groups` from the shapes.
    q, k, v = (jnp.swapaxes(x, 1, 2) for x in (q, k, v))
    return jnp.swapaxes(nn.dot_product_attention(q, k, v, mask=mask, scale=scale, is_causal=causal), 1, 2)
