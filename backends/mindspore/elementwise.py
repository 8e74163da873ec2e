"""MindSpore's elementwise operators and activations."""

from typing import Any

from opconform.backends.lazy import Lazy
from opconform.backends.mindspore.table import direct, dtype_named, kernel

ms = Lazy("mindspore")
mnp = Lazy("mindspore.numpy")
nn = Lazy("mindspore.nn")
ops = Lazy("mindspore.ops")

direct("add subtract:sub multiply:mul divide:div reciprocal square sqrt negative:neg positive abs sign")
direct("floor_divide remainder fmod ceil floor trunc round maximum minimum where")
direct("equal not_equal less less_equal greater greater_equal isnan isinf isfinite")
direct("logical_and logical_or logical_xor logical_not")
direct("bitwise_and bitwise_or bitwise_xor bitwise_left_shift bitwise_right_shift")
direct("exp exp2 expm1 log log1p log2 log10 logaddexp pow rsqrt hypot erf erfc")
direct("sin cos tan asin acos atan atan2 sinh cosh tanh asinh acosh atanh")
direct("signbit copysign nextafter real imag conj")
direct("relu6 selu sigmoid log_sigmoid:logsigmoid softplus silu mish")
direct("hard_sigmoid:hardsigmoid hard_swish:hardswish")
direct("cbrt", mnp)


@kernel("relu")
def relu(x: Any) -> Any:
    return nn.ReLU()(x)


@kernel("leaky_relu")
def leaky_relu(x: Any, *, negative_slope: float) -> Any:
    return ops.leaky_relu(x, negative_slope)


@kernel("elu")
def elu(x: Any, *, alpha: float) -> Any:
    if alpha != 1.0:
        raise NotImplementedError("ops.elu takes no alpha but 1.")
    return ops.elu(x, alpha)


@kernel("gelu")
def gelu(x: Any, *, approximate: bool) -> Any:
    return ops.gelu(x, "tanh" if approximate else "none")


@kernel("bitwise_invert")
def bitwise_invert(x: Any) -> Any:
    return ops.logical_not(x) if x.dtype == ms.bool_ else ops.invert(x)


@kernel("clip")
def clip(x: Any, *, min: Any, max: Any) -> Any:
    if min is None and max is None:
        raise NotImplementedError("ops.clamp needs a bound.")
    return ops.clamp(x, min, max)


@kernel("astype")
def astype(x: Any, *, dtype: str) -> Any:
    return ops.cast(x, dtype_named(dtype))
