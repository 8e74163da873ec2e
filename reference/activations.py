"""Activation functions, each as its stable textbook formula, and their gradients."""

from typing import Any

import numpy as np

from opconform.reference import steps
from opconform.reference.error_function import PI
from opconform.reference.steps import Array, constant, per_operand, piecewise, store

__all__ = [
    "elu", "elu_grad", "gelu", "gelu_grad", "hard_sigmoid", "hard_sigmoid_grad", "hard_swish",
    "hard_swish_grad", "leaky_relu", "leaky_relu_grad", "log_sigmoid", "log_sigmoid_grad", "mish",
    "mish_grad", "relu", "relu6", "relu6_grad", "relu_grad", "selu", "selu_grad", "sigmoid", "sigmoid_grad",
    "silu", "silu_grad", "softplus", "softplus_grad", "swiglu", "swiglu_grad",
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


def relu_grad(dy: Array, x: Array) -> Any:
    """`dy` where `x` is positive."""
    return piecewise(x > 0, dy, np.zeros_like(dy), kink=x == 0)


def relu6_grad(dy: Array, x: Array) -> Any:
    """`dy` where `x` is between 0 and 6."""
    return piecewise((x > 0) & (x < 6), dy, np.zeros_like(dy), kink=(x == 0) | (x == 6))


def leaky_relu_grad(dy: Array, x: Array, *, negative_slope: float = 0.01) -> Any:
    """`dy`, times `negative_slope` where `x` is negative."""
    return piecewise(x < 0, dy * negative_slope, dy, kink=x == 0)


def elu_grad(dy: Array, x: Array, *, alpha: float = 1.0) -> Any:
    """`dy`, times `alpha * (expm1(x) + 1)` where `x` is negative. That sum cancels in the tail."""
    return piecewise(x < 0, dy * (alpha * (np.expm1(np.minimum(x, 0)) + 1)), dy, kink=x == 0)


def selu_grad(dy: Array, x: Array) -> Any:
    """That of `elu`, with the constants of `selu`."""
    return constant(_SELU_SCALE, x) * elu_grad(dy, x, alpha=constant(_SELU_ALPHA, x))


def sigmoid_grad(dy: Array, x: Array) -> Any:
    """`dy * y * (1 - y)` for the result `y`, which cancels in the positive tail."""
    y = store(steps.sigmoid(x))
    return dy * (y * (1 - y))


def log_sigmoid_grad(dy: Array, x: Array) -> Any:
    """`dy * sigmoid(-x)`."""
    return dy * steps.sigmoid(-x)


def softplus_grad(dy: Array, x: Array) -> Any:
    """`dy * sigmoid(x)`."""
    return dy * steps.sigmoid(x)


def silu_grad(dy: Array, x: Array) -> Any:
    """The product rule on `x * sigmoid(x)`."""
    s = steps.sigmoid(x)
    return dy * (s + x * (s * (1 - s)))


def swiglu_grad(dy: Array, gate: Array, x: Array) -> Any:
    """The product rule on `silu(gate) * x`, summed over broadcast axes."""
    return per_operand(gate, x, silu_grad(store(dy * x), gate), dy * store(silu(gate)))


def mish_grad(dy: Array, x: Array) -> Any:
    """The product rule on `x * tanh(softplus(x))`."""
    t = np.tanh(steps.softplus(x))
    return dy * (t + x * (steps.sigmoid(x) * (1 - t * t)))


def _on_ramp(x: Array, inner: Array, outer: Array) -> Any:
    # A kernel may test `x + 3`, whose rounding moves the kink.
    return piecewise(abs(steps.fuzz(x)) < 3, inner, outer, kink=abs(x) == 3)


def hard_sigmoid_grad(dy: Array, x: Array) -> Any:
    """`dy / 6` where `x` is between -3 and 3."""
    return _on_ramp(x, dy / 6, np.zeros_like(dy))


def hard_swish_grad(dy: Array, x: Array) -> Any:
    """`dy * (x / 3 + 1 / 2)` where `x` is between -3 and 3, and `dy` above."""
    return _on_ramp(x, dy * (x / 3 + 0.5), np.where(x > 0, dy, 0))


def gelu_grad(dy: Array, x: Array, *, approximate: bool = False) -> Any:
    """The product rule on the form that `approximate` picks."""
    if not approximate:
        return dy * (_normal_cdf(x) + x * (np.exp(-0.5 * (x * x)) / constant(np.sqrt(2 * PI), x)))
    t = _gelu_tanh(x)
    inner = constant(np.sqrt(2 / PI), x) * (1 + 3 * constant(_GELU_CUBIC, x) * (x * x))
    return dy * (0.5 * (1 + t) + 0.5 * x * ((1 - t * t) * inner))
