"""Activation functions, composed of the standard's elementwise ones."""

import math
from typing import Any

from opconform.backends.standard.elementwise import erf
from opconform.backends.standard.table import FULL_FLOATS, extra, stepwise


@extra("relu")
def relu(xp: Any, x: Any) -> Any:
    return xp.maximum(x, 0)


@extra("relu6")
def relu6(xp: Any, x: Any) -> Any:
    return xp.minimum(xp.maximum(x, 0), 6)


def leaky_relu(xp: Any, x: Any, *, negative_slope: float) -> Any:
    return xp.maximum(x, 0) + negative_slope * xp.minimum(x, 0)


def elu(xp: Any, x: Any, *, alpha: float) -> Any:
    return xp.maximum(x, 0) + alpha * xp.expm1(xp.minimum(x, 0))


def selu(xp: Any, x: Any) -> Any:
    return 1.0507009873554805 * elu(xp, x, alpha=1.6732632423543772)


def sigmoid(xp: Any, x: Any) -> Any:
    return xp.exp(xp.minimum(x, 0)) / (1 + xp.exp(-xp.abs(x)))


@extra("softplus")
def softplus(xp: Any, x: Any) -> Any:
    return xp.logaddexp(x, xp.zeros_like(x))


@extra("log_sigmoid")
def log_sigmoid(xp: Any, x: Any) -> Any:
    return -softplus(xp, -x)


def silu(xp: Any, x: Any) -> Any:
    return x * sigmoid(xp, x)


@extra("swiglu", claims=FULL_FLOATS)
def swiglu(xp: Any, gate: Any, x: Any) -> Any:
    return silu(xp, gate) * x


def mish(xp: Any, x: Any) -> Any:
    return x * xp.tanh(softplus(xp, x))


def hard_sigmoid(xp: Any, x: Any) -> Any:
    return relu6(xp, x + 3) / 6


def hard_swish(xp: Any, x: Any) -> Any:
    return x * hard_sigmoid(xp, x)


def gelu(xp: Any, x: Any, *, approximate: bool) -> Any:
    if approximate:
        return 0.5 * x * (1 + xp.tanh(math.sqrt(2 / math.pi) * x * (1 + 0.044715 * x * x)))
    return 0.5 * x * (1 + erf(xp, x / math.sqrt(2)))


_FORMULAS: tuple[Any, ...] = (leaky_relu, elu, selu, sigmoid, silu, mish, hard_sigmoid, hard_swish, gelu)
for _formula in _FORMULAS:
    extra(_formula.__name__, claims=stepwise())(_formula)
