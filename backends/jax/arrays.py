"""Operators on whole arrays that the array API standard lacks."""

from typing import Any

from opconform.backends.jax.base import adapter, jnp, lax, nn
from opconform.backends.lazy import Lazy

adapter.direct(jnp, "cbrt exp2 fmod median")
adapter.direct(lax, "erf erfc rsqrt")
adapter.direct(Lazy("jax.scipy.special"), "logsumexp")


@adapter.native("pad")
def pad(x: Any, *, paddings: Any, mode: str, value: complex) -> Any:
    fill = {"constant_values": jnp.asarray(value, x.dtype)} if mode == "constant" else {}
    return jnp.pad(x, paddings or 0, mode=mode, **fill)


@adapter.composed("image_gradients")
def image_gradients(x: Any) -> Any:
    return (
        jnp.concat([jnp.diff(x, axis=2), jnp.zeros_like(x[:, :, :1])], axis=2),
        jnp.concat([jnp.diff(x, axis=3), jnp.zeros_like(x[:, :, :, :1])], axis=3),
    )


@adapter.native("embedding")
def embedding(indices: Any, weight: Any) -> Any:
    return jnp.take(weight, indices, axis=0)


@adapter.native("one_hot")
def one_hot(indices: Any, *, num_classes: int, axis: int, dtype: str) -> Any:
    return nn.one_hot(indices, num_classes, axis=axis, dtype=dtype)


@adapter.native("scatter_add")
def scatter_add(x: Any, indices: Any, updates: Any, *, axis: int) -> Any:
    return x.at[(..., indices, *[slice(None)] * (x.ndim - 1 - range(x.ndim)[axis]))].add(updates)


@adapter.native("top_k")
def top_k(x: Any, *, k: int, axis: int) -> Any:
    return lax.top_k(x, k, axis=axis)


@adapter.native("einsum")
def einsum(operands: Any, *, equation: str) -> Any:
    return jnp.einsum(equation, *operands)
