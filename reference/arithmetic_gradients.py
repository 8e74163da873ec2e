"""The gradients of arithmetic and selection. Those of several operands sum over broadcast axes."""

from typing import Any

import numpy as np

from opconform.reference.steps import Array, chain, per_operand, piecewise, store, sum_to

__all__ = [
    "abs_grad", "add_grad", "ceil_grad", "clip_grad", "copysign_grad", "divide_grad", "floor_grad",
    "fmod_grad", "maximum_grad", "minimum_grad", "multiply_grad", "negative_grad", "positive_grad",
    "reciprocal_grad", "remainder_grad", "round_grad", "sign_grad", "sqrt_grad", "square_grad",
    "subtract_grad", "trunc_grad", "where_grad",
]  # fmt: skip


def add_grad(dy: Array, x1: Array, x2: Array) -> Any:
    """`dy` for each operand."""
    return per_operand(x1, x2, dy, dy)


def subtract_grad(dy: Array, x1: Array, x2: Array) -> Any:
    """`dy` and `-dy`."""
    return per_operand(x1, x2, dy, -dy)


def multiply_grad(dy: Array, x1: Array, x2: Array) -> Any:
    """`dy` times the other operand."""
    return per_operand(x1, x2, dy * x2, dy * x1)


def divide_grad(dy: Array, x1: Array, x2: Array) -> Any:
    """`dy / x2` and `-dy * x1 / x2**2`, without forming that square."""
    return per_operand(x1, x2, dy / x2, chain(-dy, store(x1 / x2), 1 / x2))


def reciprocal_grad(dy: Array, x: Array) -> Any:
    """`-dy / x**2`."""
    y = store(1 / x)
    return chain(-dy, y, y)


def square_grad(dy: Array, x: Array) -> Any:
    """`2 * dy * x`."""
    return chain(dy, 2, x)


def sqrt_grad(dy: Array, x: Array) -> Any:
    """`dy / (2 * sqrt(x))`."""
    return chain(dy, 0.5, 1 / store(np.sqrt(x)))


def negative_grad(dy: Array, x: Array) -> Any:
    """`-dy`."""
    return -dy


def positive_grad(dy: Array, x: Array) -> Any:
    """`dy` itself."""
    return dy.copy()


def abs_grad(dy: Array, x: Array) -> Any:
    """`dy` times the sign of `x`."""
    return piecewise(x > 0, dy, -dy, kink=x == 0)


def copysign_grad(dy: Array, x1: Array, x2: Array) -> Any:
    """`dy` times the signs of both operands, and zeros."""
    return per_operand(x1, x2, abs_grad(np.where(np.signbit(x2), -dy, dy), x1), np.zeros_like(dy))


def _staircase_grad(dy: Array, x: Array) -> Any:
    """Zeros, at the jumps too."""
    return np.zeros_like(dy)


ceil_grad = floor_grad = round_grad = sign_grad = trunc_grad = _staircase_grad


def remainder_grad(dy: Array, x1: Array, x2: Array) -> Any:
    """`dy` and `-dy * floor(x1 / x2)`."""
    return per_operand(x1, x2, dy, -dy * store(np.floor(x1 / x2)))


def fmod_grad(dy: Array, x1: Array, x2: Array) -> Any:
    """`dy` and `-dy * trunc(x1 / x2)`."""
    return per_operand(x1, x2, dy, -dy * store(np.trunc(x1 / x2)))


def _if_greater(dy: Array, a: Array, b: Array) -> Any:
    return piecewise(a > b, dy, np.zeros_like(dy), kink=a == b)


def maximum_grad(dy: Array, x1: Array, x2: Array) -> Any:
    """`dy` for the greater operand."""
    return per_operand(x1, x2, _if_greater(dy, x1, x2), _if_greater(dy, x2, x1))


def minimum_grad(dy: Array, x1: Array, x2: Array) -> Any:
    """`dy` for the lesser operand."""
    return per_operand(x1, x2, _if_greater(dy, x2, x1), _if_greater(dy, x1, x2))


def clip_grad(dy: Array, x: Array, *, min: Array | None = None, max: Array | None = None) -> Any:
    """`dy` for the operand that was chosen. There is a gradient for `x`, and one for each given bound."""
    dx, bounds = dy.copy(), []
    if min is not None:
        dx = _if_greater(dx, x, min)
        bounds.append(sum_to(min.shape, _if_greater(dy, min, x)))
    if max is not None:
        dx = _if_greater(dx, max, x)
        bounds.append(sum_to(max.shape, _if_greater(dy, x, max)))
    return (sum_to(x.shape, dx), *bounds) if bounds else dx


def where_grad(dy: Array, condition: Array, x1: Array, x2: Array) -> Any:
    """`dy` for the operand that was chosen."""
    return per_operand(x1, x2, np.where(condition, dy, 0), np.where(condition, 0, dy))
