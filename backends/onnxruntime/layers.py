"""Activations, normalisations, convolutions and the other layers, as ONNX's nodes."""

from functools import partial
from math import prod
from typing import Any

import numpy as np

from opconform.backends.framework import needs
from opconform.backends.onnxruntime.base import adapter
from opconform.backends.onnxruntime.nodes import element_type, ints, node, starts_then_ends


@adapter.native("relu6")
def relu6(x: Any) -> Any:
    return node("Clip", x, np.array(0, x.dtype), np.array(6, x.dtype))


@adapter.native("leaky_relu")
def leaky_relu(x: Any, *, negative_slope: float) -> Any:
    return node("LeakyRelu", x, alpha=float(negative_slope))


@adapter.native("elu")
def elu(x: Any, *, alpha: float) -> Any:
    return node("Elu", x, alpha=float(alpha))


@adapter.native("gelu")
def gelu(x: Any, *, approximate: bool) -> Any:
    return node("Gelu", x, approximate="tanh" if approximate else "none")


@adapter.composed("swiglu")
def swiglu(gate: Any, x: Any) -> Any:
    """The CPU provider cannot load ONNX's own SwiGLU, whose body this is."""
    return node("Mul", node("Swish", gate), x)


@adapter.native("softmax")
def softmax(x: Any, *, axis: int) -> Any:
    return node("Softmax", x, axis=axis)


@adapter.native("log_softmax")
def log_softmax(x: Any, *, axis: int) -> Any:
    return node("LogSoftmax", x, axis=axis)


@adapter.native("dense")
def dense(x: Any, weight: Any, *, bias: Any) -> Any:
    y = node("Gemm", x.reshape(prod(x.shape[:-1]), x.shape[-1]), weight, bias, transB=True)
    return y.reshape(*x.shape[:-1], y.shape[-1])


def filled(parameter: Any, value: int, x: Any, axis: int) -> Any:
    """ONNX requires parameters that are optional here."""
    return np.full(x.shape[axis], value, x.dtype) if parameter is None else parameter


@adapter.native("layer_norm")
def layer_norm(x: Any, *, weight: Any, bias: Any, epsilon: float) -> Any:
    return node("LayerNormalization", x, filled(weight, 1, x, -1), bias, epsilon=float(epsilon))


@adapter.native("rms_norm")
def rms_norm(x: Any, *, weight: Any, epsilon: float) -> Any:
    return node("RMSNormalization", x, filled(weight, 1, x, -1), epsilon=float(epsilon), stash_type=stash(x))


def stash(x: Any) -> Any:
    """The dtype of a normalisation's statistics, which is float32 by default even for float64."""
    return element_type("float64" if x.itemsize == 8 else "float32")


@adapter.native("batch_norm")
def batch_norm(x: Any, *, mean: Any, variance: Any, weight: Any, bias: Any, epsilon: float) -> Any:
    given = [filled(one, value, x, 1) for one, value in [(weight, 1), (bias, 0), (mean, 0), (variance, 1)]]
    if mean is None:
        return node("BatchNormalization", x, *given, outputs=3, epsilon=float(epsilon), training_mode=True)[0]
    return node("BatchNormalization", x, *given, epsilon=float(epsilon))


@adapter.native("group_norm")
def group_norm(x: Any, *, groups: int, weight: Any, bias: Any, epsilon: float) -> Any:
    given = filled(weight, 1, x, 1), filled(bias, 0, x, 1)
    return node(
        "GroupNormalization", x, *given, num_groups=groups, epsilon=float(epsilon), stash_type=stash(x)
    )


@adapter.native("l2_normalize")
def l2_normalize(x: Any, *, axis: int, epsilon: float) -> Any:
    needs(not (abs(x) < epsilon).all(axis).any(), "LpNormalization has no epsilon to bound a small norm")
    return node("LpNormalization", x, axis=axis)


@adapter.native("attention")
def attention(q: Any, k: Any, v: Any, *, mask: Any, causal: bool, scale: float | None, groups: int) -> Any:
    """The node reads `groups` from the shapes. It would pad a mask of one key, not broadcast it."""
    if mask is not None:
        mask = np.broadcast_to(mask, (*mask.shape[:-2], q.shape[2], k.shape[2]))
    return node("Attention", q, k, v, mask, is_causal=causal, scale=None if scale is None else float(scale))


@adapter.native("rope")
def rope(x: Any, cos: Any, sin: Any, *, interleaved: bool) -> Any:
    needs(cos.shape[-1] > 0, "a rotary_embedding_dim of 0 stands for the whole width")
    positions = np.broadcast_to(np.arange(x.shape[2]), (x.shape[0], x.shape[2]))
    width = 2 * cos.shape[-1]
    return node(
        "RotaryEmbedding", x, cos, sin, positions, interleaved=interleaved, rotary_embedding_dim=width
    )


@adapter.native("cross_entropy")
def cross_entropy(logits: Any, labels: Any, *, reduction: str, ignore_index: int | None) -> Any:
    return node("SoftmaxCrossEntropyLoss", logits, labels, reduction=reduction, ignore_index=ignore_index)


@adapter.native("quantize_linear")
def quantize_linear(x: Any, scale: Any, *, zero_point: Any, axis: int, block_size: int, dtype: Any) -> Any:
    output = element_type(dtype) if dtype and zero_point is None else None
    return node("QuantizeLinear", x, scale, zero_point, axis=axis, block_size=block_size, output_dtype=output)


@adapter.native("dequantize_linear")
def dequantize_linear(x: Any, scale: Any, *, zero_point: Any, axis: int, block_size: int) -> Any:
    return node("DequantizeLinear", x, scale, zero_point, axis=axis, block_size=block_size)


def window(stride: Any, padding: Any, dilation: Any = None) -> dict[str, Any]:
    attrs = {"strides": stride, "dilations": dilation}
    if isinstance(padding, str):
        return attrs | {"auto_pad": {"valid": "VALID", "same": "SAME_UPPER"}[padding]}
    return attrs | {"pads": starts_then_ends(padding)}


@adapter.native("conv1d", "conv2d", "conv3d")
def convolution(
    x: Any, weight: Any, *, bias: Any, stride: Any, padding: Any, dilation: Any, groups: int
) -> Any:
    return node("Conv", x, weight, bias, group=groups, **window(stride, padding, dilation))


@adapter.native("conv_transpose2d")
def conv_transpose2d(
    x: Any,
    weight: Any,
    *,
    bias: Any,
    stride: Any,
    padding: Any,
    output_padding: Any,
    dilation: Any,
    groups: int,
) -> Any:
    attrs = window(stride, padding, dilation)
    return node("ConvTranspose", x, weight, bias, group=groups, output_padding=output_padding, **attrs)


def pool(kind: str, x: Any, *, padding: Any, stride: Any, dilation: Any = None, **attrs: Any) -> Any:
    # Under auto_pad, ONNX's ceil_mode changes nothing. Ours does under "valid", as it does with pads of 0.
    padding = [(0, 0)] * len(stride) if padding == "valid" else padding
    return node(kind, x, kernel_shape=attrs.pop("kernel_size"), **window(stride, padding, dilation), **attrs)


adapter.native("max_pool1d", "max_pool2d", "max_pool3d")(partial(pool, "MaxPool"))
adapter.native("avg_pool1d", "avg_pool2d")(partial(pool, "AveragePool"))


@adapter.native("adaptive_avg_pool2d")
def adaptive_avg_pool2d(x: Any, *, output_size: Any) -> Any:
    needs(max(output_size) == 1, "ONNX pools adaptively only to one cell")
    return node("GlobalAveragePool", x)


@adapter.native("resize")
def resize(x: Any, *, size: Any, mode: str, coordinates: str) -> Any:
    return node(
        "Resize",
        x,
        None,
        None,
        ints([*x.shape[:2], *size]),
        mode=mode.removeprefix("bi"),
        coordinate_transformation_mode=coordinates,
        nearest_mode="floor" if coordinates == "asymmetric" else "round_prefer_ceil",
    )
