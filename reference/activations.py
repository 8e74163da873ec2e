"""Activation functions, each as its stable textbook formula, and their gradients."""

from typing import Any

import numpy as np

from opconform.reference import steps
from opconform.reference.error_function import PI
from opconform.reference.steps import Array, constant, store

__all__ = [
    "elu", "gelu", "hard_sigmoid", "hard_swish", "leaky_relu", "log_sigmoid", "mish", "relu", "relu6", "selu",
    "sigmoid", "silu", "softplus", "swiglu",
]  # fmt: skip

_SELU_ALPHA = "1.6732632423543772848170429916717"
_SELU_SCALE = "1.0507009873554804934193349852946"
_GELU_CUBIC = "0.044715"


def relu(x: Array) -> Any:
    """`max(x, 0)`. NaN propagates."""
    return np.where(x < 0, np.zeros_like(x), x)


def relu6(x: Array) -> Any:
    """`min(max(x, 0), 6)`. NaN propagates."""
    return np.where(x > 6, np.full_like(x, 6), relu(x))


def leaky_relu(x: Array, *, negative_slope: float = 0.01) -> Any:
    """`x`, times `negative_slope` where it is negative."""
    return np.where(x < 0, x * negative_slope, x)


def elu(x: Array, *, alpha: float = 1.0) -> Any:
    """`x` where it is positive, and `alpha * (exp(x) - 1)` elsewhere, accurate near 0."""
    return np.where(x > 0, x, alpha * np.expm1(np.minimum(x, 0)))


def selu(x: Array) -> Any:
    """`1.0507... * elu(x, alpha=1.6732...)`, with both constants in full precision."""
    return constant(_SELU_SCALE, x) * elu(x, alpha=constant(_SELU_ALPHA, x))


def sigmoid(x: Array) -> Any:
    """`1 / (1 + exp(-x))`, accurate in the negative tail."""
    return steps.sigmoid(x)


def log_sigmoid(x: Array) -> Any:
    """`log(sigmoid(x))`, accurate in both tails."""
    return -steps.softplus(-x)


def softplus(x: Array) -> Any:
    """`log(1 + exp(x))`, accurate in both tails."""
    return steps.softplus(x)


def silu(x: Array) -> Any:
    """`x * sigmoid(x)`, also known as swish."""
    return x * steps.sigmoid(x)


def swiglu(gate: Array, x: Array) -> Any:
    """`silu(gate) * x`. The two halves of the projection arrive as two tensors, which broadcast."""
    return store(silu(gate)) * x


def mish(x: Array) -> Any:
    """`x * tanh(softplus(x))`."""
    return x * np.tanh(steps.softplus(x))


def hard_sigmoid(x: Array) -> Any:
    """`x / 6 + 1 / 2`, held between 0 and 1."""
    return np.clip(x / 6 + 0.5, 0, 1)


def hard_swish(x: Array) -> Any:
    """`x * hard_sigmoid(x)`."""
    return x * hard_sigmoid(x)


def _gelu_tanh(x: Array) -> Any:
    return np.tanh(constant(np.sqrt(2 / PI), x) * (x + constant(_GELU_CUBIC, x) * (x * x * x)))


def _normal_cdf(x: Array) -> Any:
    return 0.5 * (1 + steps.erf(x * np.sqrt(constant(0.5, x))))


def gelu(x: Array, *, approximate: bool = False) -> Any:
    """`x` times the normal distribution function, or with `approximate` times that function's tanh form."""
    return x * (0.5 * (1 + _gelu_tanh(x)) if approximate else _normal_cdf(x))
