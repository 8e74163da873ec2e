"""The gradients of the transcendental functions.

Where frameworks differentiate through the function's stored result, so do these.
"""

from typing import Any

import numpy as np

from opconform.reference import steps
from opconform.reference.error_function import PI
from opconform.reference.steps import Array, chain, constant, per_operand, store

__all__ = [
    "acos_grad",
    "acosh_grad",
    "asin_grad",
    "asinh_grad",
    "atan2_grad",
    "atan_grad",
    "atanh_grad",
    "cbrt_grad",
    "cos_grad",
    "cosh_grad",
    "erf_grad",
    "erfc_grad",
    "exp2_grad",
    "exp_grad",
    "expm1_grad",
    "hypot_grad",
    "log1p_grad",
    "log2_grad",
    "log10_grad",
    "log_grad",
    "logaddexp_grad",
    "pow_grad",
    "rsqrt_grad",
    "sin_grad",
    "sinh_grad",
    "tan_grad",
    "tanh_grad",
]  # fmt: skip


def _only(domain: Array, x: Array) -> Any:
    """The formula of a derivative may go on where its function does not."""
    return np.where(domain, x, np.nan)


def exp_grad(dy: Array, x: Array) -> Any:
    """`dy * exp(x)`."""
    return dy * store(np.exp(x))


def exp2_grad(dy: Array, x: Array) -> Any:
    """`dy * 2**x * log(2)`."""
    return chain(dy, store(np.exp2(x)), np.log(constant(2, x)))


def expm1_grad(dy: Array, x: Array) -> Any:
    """`dy * (expm1(x) + 1)`, which cancels in the negative tail."""
    return dy * (store(np.expm1(x)) + 1)


def log_grad(dy: Array, x: Array) -> Any:
    """`dy / x`."""
    return dy / _only(x >= 0, x)


def log1p_grad(dy: Array, x: Array) -> Any:
    """`dy / (1 + x)`."""
    return dy / _only(x >= -1, 1 + x)


def log2_grad(dy: Array, x: Array) -> Any:
    """`dy / (x * log(2))`."""
    return chain(dy, 1 / _only(x >= 0, x), 1 / np.log(constant(2, x)))


def log10_grad(dy: Array, x: Array) -> Any:
    """`dy / (x * log(10))`."""
    return chain(dy, 1 / _only(x >= 0, x), 1 / np.log(constant(10, x)))


def logaddexp_grad(dy: Array, x1: Array, x2: Array) -> Any:
    """`dy * sigmoid(x1 - x2)` and `dy * sigmoid(x2 - x1)`."""
    return per_operand(x1, x2, dy * steps.sigmoid(x1 - x2), dy * steps.sigmoid(x2 - x1))


def pow_grad(dy: Array, x1: Array, x2: Array) -> Any:
    """`dy * x2 * x1**(x2 - 1)` and `dy * x1**x2 * log(x1)`."""
    # The sign is taken apart, since a negative base has no power once the exponent carries an error.
    lowered = abs(x1) ** (x2 - 1) * np.where(x1 < 0, -((-1) ** x2), 1)
    return per_operand(
        x1, x2, np.where(x2 == 0, 0, chain(dy, x2, lowered)), chain(dy, store(x1**x2), np.log(x1))
    )


def rsqrt_grad(dy: Array, x: Array) -> Any:
    """`-dy / (2 * x**1.5)`."""
    y = store(steps.rsqrt(x))
    return chain(dy, -0.5, y, y * y)


def cbrt_grad(dy: Array, x: Array) -> Any:
    """`dy / (3 * cbrt(x)**2)`."""
    y = store(np.cbrt(x))
    return chain(dy, 1 / constant(3, x), 1 / (y * y))


def hypot_grad(dy: Array, x1: Array, x2: Array) -> Any:
    """`dy` times each operand over `hypot(x1, x2)`."""
    inverse = 1 / store(np.hypot(x1, x2))
    return per_operand(x1, x2, chain(dy, x1, inverse), chain(dy, x2, inverse))


def erf_grad(dy: Array, x: Array) -> Any:
    """`dy * 2 / sqrt(pi) * exp(-x**2)`."""
    return dy * (constant(2 / np.sqrt(PI), x) * np.exp(-(x * x)))


def erfc_grad(dy: Array, x: Array) -> Any:
    """`-dy * 2 / sqrt(pi) * exp(-x**2)`."""
    return -erf_grad(dy, x)


def sin_grad(dy: Array, x: Array) -> Any:
    """`dy * cos(x)`."""
    return dy * np.cos(x)


def cos_grad(dy: Array, x: Array) -> Any:
    """`-dy * sin(x)`."""
    return -dy * np.sin(x)


def tan_grad(dy: Array, x: Array) -> Any:
    """`dy * (1 + tan(x)**2)`."""
    y = store(np.tan(x))
    return dy * (1 + y * y)


def asin_grad(dy: Array, x: Array) -> Any:
    """`dy / sqrt(1 - x**2)`."""
    return dy * steps.rsqrt(1 - x * x)


def acos_grad(dy: Array, x: Array) -> Any:
    """`-dy / sqrt(1 - x**2)`."""
    return -asin_grad(dy, x)


def atan_grad(dy: Array, x: Array) -> Any:
    """`dy / (1 + x**2)`."""
    return dy / (1 + x * x)


def atan2_grad(dy: Array, x1: Array, x2: Array) -> Any:
    """`dy * x2` and `-dy * x1`, each over `x1**2 + x2**2`."""
    inverse = 1 / (x1 * x1 + x2 * x2)
    return per_operand(x1, x2, chain(dy, x2, inverse), chain(-dy, x1, inverse))


def sinh_grad(dy: Array, x: Array) -> Any:
    """`dy * cosh(x)`."""
    return dy * np.cosh(x)


def cosh_grad(dy: Array, x: Array) -> Any:
    """`dy * sinh(x)`."""
    return dy * np.sinh(x)


def tanh_grad(dy: Array, x: Array) -> Any:
    """`dy * (1 - tanh(x)**2)`, which cancels in both tails."""
    y = store(np.tanh(x))
    return dy * (1 - y * y)


def asinh_grad(dy: Array, x: Array) -> Any:
    """`dy / sqrt(x**2 + 1)`."""
    return dy * steps.rsqrt(x * x + 1)


def acosh_grad(dy: Array, x: Array) -> Any:
    """`dy / sqrt(x**2 - 1)`."""
    return dy * steps.rsqrt(_only(x >= 1, x * x - 1))


def atanh_grad(dy: Array, x: Array) -> Any:
    """`dy / (1 - x**2)`."""
    return dy / _only(abs(x) <= 1, 1 - x * x)
