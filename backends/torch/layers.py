"""Activations, normalisations, attention and losses, from `torch.nn.functional`."""

from typing import Any

from opconform.backends.framework import needs
from opconform.backends.torch.base import F, adapter, torch

adapter.direct(
    F,
    "relu relu6 leaky_relu elu selu sigmoid softplus silu mish mse_loss",
    log_sigmoid="logsigmoid",
    hard_sigmoid="hardsigmoid",
    hard_swish="hardswish",
)


@adapter.native("gelu")
def gelu(x: Any, *, approximate: bool) -> Any:
    return F.gelu(x, approximate="tanh" if approximate else "none")


@adapter.composed("swiglu")
def swiglu(gate: Any, x: Any) -> Any:
    return F.silu(gate) * x


@adapter.native("softmax")
def softmax(x: Any, *, axis: int) -> Any:
    return F.softmax(x, dim=axis)


@adapter.native("log_softmax")
def log_softmax(x: Any, *, axis: int) -> Any:
    return F.log_softmax(x, dim=axis)


@adapter.native("dense")
def dense(x: Any, weight: Any, *, bias: Any) -> Any:
    return F.linear(x, weight, bias)


@adapter.native("layer_norm")
def layer_norm(x: Any, *, weight: Any, bias: Any, epsilon: float) -> Any:
    return F.layer_norm(x, x.shape[-1:], weight, bias, epsilon)


@adapter.native("rms_norm")
def rms_norm(x: Any, *, weight: Any, epsilon: float) -> Any:
    return F.rms_norm(x, x.shape[-1:], weight, epsilon)


@adapter.native("batch_norm")
def batch_norm(x: Any, *, mean: Any, variance: Any, weight: Any, bias: Any, epsilon: float) -> Any:
    training = mean is None
    needs(not training or x.numel() != x.shape[1], "training takes more than one value for each channel")
    return F.batch_norm(x, mean, variance, weight, bias, training=training, eps=epsilon)


@adapter.native("group_norm")
def group_norm(x: Any, *, groups: int, weight: Any, bias: Any, epsilon: float) -> Any:
    needs(x.numel() != groups, "a single sample takes more than one value for each group")
    return F.group_norm(x, groups, weight, bias, epsilon)


@adapter.native("l2_normalize")
def l2_normalize(x: Any, *, axis: int, epsilon: float) -> Any:
    return F.normalize(x, dim=axis, eps=epsilon)


@adapter.native("attention")
def attention(q: Any, k: Any, v: Any, *, mask: Any, causal: bool, scale: float | None, groups: int) -> Any:
    if causal and mask is not None:
        # The operator takes one or the other.
        seen = torch.ones(q.shape[-2], k.shape[-2], dtype=torch.bool, device=q.device).tril()
        mask, causal = mask & seen, False
    return F.scaled_dot_product_attention(q, k, v, mask, is_causal=causal, scale=scale, enable_gqa=groups > 1)


@adapter.composed("rope")
def rope(x: Any, cos: Any, sin: Any, *, interleaved: bool) -> Any:
    pairs = cos.shape[-1]
    axis = -1 if interleaved else -2
    a, b = x[..., : 2 * pairs].unflatten(-1, (pairs, 2) if interleaved else (2, pairs)).unbind(axis)
    turned = torch.stack([a * cos - b * sin, a * sin + b * cos], axis).flatten(-2)
    return torch.cat([turned, x[..., 2 * pairs :]], -1)


@adapter.native("cross_entropy")
def cross_entropy(
    logits: Any, labels: Any, *, reduction: str, ignore_index: int | None, label_smoothing: float
) -> Any:
    ignored = {} if ignore_index is None else {"ignore_index": ignore_index}
    return F.cross_entropy(logits, labels, reduction=reduction, label_smoothing=label_smoothing, **ignored)


@adapter.native("quantize_linear")
def quantize_linear(x: Any, scale: Any, *, zero_point: Any, axis: int, dtype: str | None) -> Any:
    name = (dtype or "uint8") if zero_point is None else str(zero_point.dtype).removeprefix("torch.")
    needs(name in ("int8", "uint8"), "quantized tensors have 8 or 32 bits")
    zero = torch.zeros_like(scale, dtype=torch.int64) if zero_point is None else zero_point
    if scale.ndim == 0:
        return torch.quantize_per_tensor(x, scale, zero, getattr(torch, f"q{name}")).int_repr()
    return torch.quantize_per_channel(
        x, scale, zero, range(x.ndim)[axis], getattr(torch, f"q{name}")
    ).int_repr()
