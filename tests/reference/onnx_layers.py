"""ONNX's neural-network operators as ours, on the terms of `onnx_arrays`."""

from functools import partial

import numpy as np

from opconform import dtypes as dt

from .onnx_calls import DTYPE, ints, needs, ours, pairs


def plain(name, ys, *xs, **attrs):
    return ours(name, ys[0], *xs, **attrs)


def fixed(name, ys, *xs, wanted, **attrs):
    """ONNX's attributes are constants of our operator. `wanted` has ONNX's default and our value for each."""
    needs(all(np.float32(attrs.pop(key, default)) == np.float32(v) for key, (default, v) in wanted.items()))
    return ours(name, ys[0], *xs, **attrs)


def row_norm(name, ys, x, *parameters, axis=-1, epsilon=1e-5):
    """The axes from `axis` on are one row."""
    shape = (*x.shape[:axis], -1)
    named = {key: value.ravel() for key, value in zip(("weight", "bias"), parameters, strict=False)}
    return ours(name, ys[0].reshape(shape), x.reshape(shape), epsilon=epsilon, **named)


def batch_norm(ys, x, weight, bias, mean, variance, *, epsilon=1e-5, training_mode=0):
    moments = {} if training_mode else {"mean": mean, "variance": variance}
    return ours("batch_norm", ys[0], x, weight=weight, bias=bias, epsilon=epsilon, **moments)


def group_norm(ys, x, weight, bias, *, num_groups=None, epsilon=1e-5):
    groups = num_groups or x.shape[1]
    return ours("group_norm", ys[0], x, groups=groups, weight=weight, bias=bias, epsilon=epsilon)


def cross_entropy(ys, logits, labels, weights=None, *, reduction="mean", ignore_index=None):
    needs(weights is None)
    return ours("cross_entropy", ys[0], logits, labels, reduction=reduction, ignore_index=ignore_index)


def _heads(x, count):
    """From (batch, length, heads * width)."""
    return x if x.ndim == 4 else x.reshape(*x.shape[:2], count, -1).swapaxes(1, 2)


def attention(
    ys, q, k, v, mask=None, past_k=None, past_v=None, lengths=None, *, is_causal=0, scale=None, **attrs
):
    heads, shared = attrs.pop("q_num_heads", None), attrs.pop("kv_num_heads", None)
    # It chooses a further output, which is not judged.
    attrs.pop("qk_matmul_output_mode", None)
    # A window of -1 is none, and softmax in float32 is what the judge assumes.
    needs(all(value == (1 if key == "softmax_precision" else -1) for key, value in attrs.items()))
    needs(past_k is None and lengths is None and (mask is None or mask.dtype == bool))
    q, k, v, y = _heads(q, heads), _heads(k, shared), _heads(v, shared), _heads(ys[0], heads)
    groups = q.shape[1] // k.shape[1]
    return ours("attention", y, q, k, v, mask=mask, causal=bool(is_causal), scale=scale, groups=groups)


def rope(ys, x, cos, sin, positions=None, *, interleaved=0, num_heads=None, rotary_embedding_dim=0):
    """Each sample has tables of its own, so the samples go end to end as one."""
    x, y = (np.concatenate(_heads(one, num_heads), axis=1)[None] for one in (x, ys[0]))
    cos, sin = (np.concatenate(table if positions is None else table[positions]) for table in (cos, sin))
    return ours("rope", y, x, cos, sin, interleaved=bool(interleaved))


def _geometry(x, *, auto_pad="NOTSET", pads=None, strides=None, dilations=None, kernel_shape=None):
    ones = (1,) * (x.ndim - 2)
    padding = pairs(pads) if pads else "same" if auto_pad.startswith("SAME") else "valid"
    return {"stride": tuple(strides or ones), "padding": padding, "dilation": tuple(dilations or ones)}


def _oriented(attrs, *images):
    """SAME_LOWER puts the odd cell of padding first, so it is "same" in a mirror."""
    mirrored = attrs.get("auto_pad") == "SAME_LOWER"
    return [np.flip(x, range(2, x.ndim)) if mirrored else x for x in images]


def convolution(ys, x, weight, bias=None, *, group=1, **attrs):
    y, x, weight = _oriented(attrs, ys[0], x, weight)
    return ours(f"conv{x.ndim - 2}d", y, x, weight, bias=bias, groups=group, **_geometry(x, **attrs))


def conv_transpose(ys, x, weight, bias=None, *, group=1, output_padding=(0, 0), **attrs):
    needs(x.ndim == 4 and "output_shape" not in attrs and "auto_pad" not in attrs)
    geometry = _geometry(x, **attrs) | {"output_padding": tuple(output_padding)}
    return ours("conv_transpose2d", ys[0], x, weight, bias=bias, groups=group, **geometry)


def max_pool(ys, x, *, kernel_shape, ceil_mode=0, storage_order=0, **attrs):
    y, x = _oriented(attrs, ys[0], x)
    geometry = _geometry(x, **attrs) | {"kernel_size": tuple(kernel_shape), "ceil_mode": bool(ceil_mode)}
    return ours(f"max_pool{x.ndim - 2}d", y, x, **geometry)


def average_pool(ys, x, *, kernel_shape, ceil_mode=0, count_include_pad=0, **attrs):
    y, x = _oriented(attrs, ys[0], x)
    geometry = _geometry(x, **attrs) | {"kernel_size": tuple(kernel_shape), "ceil_mode": bool(ceil_mode)}
    needs(max(geometry.pop("dilation")) == 1 and x.ndim <= 4)
    return ours(f"avg_pool{x.ndim - 2}d", y, x, count_include_pad=bool(count_include_pad), **geometry)


def global_pool(name, ys, x, **attrs):
    return ours(name, ys[0], x, axis=tuple(range(2, x.ndim)), keepdims=True, **attrs)


def resize(ys, x, roi=None, scales=None, sizes=None, *, mode="nearest", axes=range(4), **attrs):
    coordinates = attrs.pop("coordinate_transformation_mode", "half_pixel")
    rounding = attrs.pop("nearest_mode", "round_prefer_floor")
    needs(not attrs and mode != "cubic" and coordinates in ("half_pixel", "asymmetric", "align_corners"))
    needs(mode == "linear" or rounding.startswith("floor" if coordinates == "asymmetric" else "round"))
    shape = np.array(x.shape, float)
    shape[list(axes)] = shape[list(axes)] * scales if sizes is None else sizes
    # ONNX places the outputs by the scale itself, even where that does not give a whole size.
    needs((shape % 1 == 0).all())
    size, mode = ints(shape[2:].astype(int)), mode.replace("linear", "bilinear")
    y = ys[0]
    if (mode, rounding) == ("nearest", "round_prefer_floor"):
        # Our ties go upward, and so downward in a mirror.
        x, y = np.flip(x), np.flip(y)
    return ours("resize", y, x, size=size, mode=mode, coordinates=coordinates)


def quantize(ys, x, scale, zero_point=None, *, output_dtype=None, **attrs):
    needs(ys[0].dtype.name in dt.INTEGERS, DTYPE)
    dtype = output_dtype and ys[0].dtype.name
    return ours("quantize_linear", ys[0], x, scale, zero_point=zero_point, dtype=dtype, **attrs)


def dequantize(ys, x, scale, zero_point=None, **attrs):
    needs(x.dtype.name in dt.INTEGERS, DTYPE)
    return ours("dequantize_linear", ys[0], x, scale, zero_point=zero_point, **attrs)


_SAME = "Elu Mish Relu Sigmoid Softmax Softplus"
_SELU = {"alpha": (1.6732632423543772,) * 2, "gamma": (1.0507009873554805,) * 2}

TRANSLATIONS = {
    **{kind: partial(plain, kind.lower()) for kind in _SAME.split()},
    "Attention": attention,
    "AveragePool": average_pool,
    "BatchNormalization": batch_norm,
    "Conv": convolution,
    "ConvTranspose": conv_transpose,
    "DequantizeLinear": dequantize,
    "DynamicQuantizeLinear": lambda ys, x: quantize(ys, x, *ys[1:]),
    "FlexAttention": attention,
    "Gelu": lambda ys, x, *, approximate="none": ours("gelu", ys[0], x, approximate=approximate == "tanh"),
    "GlobalAveragePool": partial(plain, "adaptive_avg_pool2d", output_size=(1, 1)),
    "GlobalLpPool": lambda ys, x, *, p=2: global_pool("linalg.vector_norm", ys, x, ord=p),
    "GlobalMaxPool": partial(global_pool, "max"),
    "GroupNormalization": group_norm,
    "HardSwish": partial(plain, "hard_swish"),
    "HardSigmoid": partial(fixed, "hard_sigmoid", wanted={"alpha": (0.2, 1 / 6), "beta": (0.5, 0.5)}),
    "InstanceNormalization": group_norm,
    "LayerNormalization": partial(row_norm, "layer_norm"),
    "LeakyRelu": lambda ys, x, *, alpha=0.01: ours("leaky_relu", ys[0], x, negative_slope=alpha),
    "LogSoftmax": partial(plain, "log_softmax"),
    "LpNormalization": partial(fixed, "l2_normalize", wanted={"p": (2, 2)}),
    "MaxPool": max_pool,
    "QuantizeLinear": quantize,
    "RMSNormalization": partial(row_norm, "rms_norm"),
    "Resize": resize,
    "RotaryEmbedding": rope,
    "Selu": partial(fixed, "selu", wanted=_SELU),
    "SoftmaxCrossEntropyLoss": cross_entropy,
    "SwiGLU": partial(fixed, "swiglu", wanted={"alpha": (1, 1)}),
    "Swish": partial(fixed, "silu", wanted={"alpha": (1, 1)}),
    "Upsample": lambda ys, x, scales, *, mode: resize(
        ys, x, None, scales, mode=mode, coordinate_transformation_mode="asymmetric", nearest_mode="floor"
    ),
}
