"""Arithmetic and rounding: the operations whose result IEEE 754 or the integers fix exactly."""

from typing import Any

import numpy as np

from opconform.reference.steps import Array, from_parts

__all__ = [
    "abs", "add", "ceil", "divide", "floor", "floor_divide", "fmod", "multiply", "negative", "positive",
    "reciprocal", "remainder", "round", "sign", "sqrt", "square", "subtract", "trunc",
]  # fmt: skip


def _is_integer(x: Array) -> bool:
    return x.dtype.kind in "iu"


def _roomy(x: Array) -> Array:
    """Integers in a type where no division overflows."""
    return np.asarray(x, np.int64 if x.dtype.itemsize < 8 else object)


def add(x1: Array, x2: Array) -> Any:
    """The sum."""
    return x1 + x2


def subtract(x1: Array, x2: Array) -> Any:
    """The difference."""
    return x1 - x2


def multiply(x1: Array, x2: Array) -> Any:
    """The product."""
    return x1 * x2


def divide(x1: Array, x2: Array) -> Any:
    """The quotient."""
    return x1 / x2


def reciprocal(x: Array) -> Any:
    """`1 / x`."""
    return 1 / x


def square(x: Array) -> Any:
    """`x * x`."""
    return x * x


def sqrt(x: Array) -> Any:
    """The square root. On the complex cut along the negative axis, the sign of zero picks the side."""
    return np.sqrt(x)


def negative(x: Array) -> Any:
    """`-x`. Integers wrap, unsigned ones too."""
    return -x


def positive(x: Array) -> Any:
    """`x` itself."""
    return x.copy()


def abs(x: Array) -> Any:
    """The magnitude, which is real. That of the lowest integer wraps to itself."""
    return np.hypot(x.real, x.imag) if x.dtype.kind == "c" else np.where(np.signbit(x), -x, x)


def sign(x: Array) -> Any:
    """-1, 0 or 1, and NaN for NaN. For a complex number, `x / abs(x)`, or 0 at 0."""
    if x.dtype.kind == "c":
        size = np.where(x == 0, 1, abs(x))
        return from_parts(x.real / size, x.imag / size)
    one = np.ones_like(x)
    return np.where(x > 0, one, np.where(x < 0, -one, x))


def fmod(x1: Array, x2: Array) -> Any:
    """What a division that truncates leaves: it has the sign of `x1`. An integer divisor is never 0."""
    if not _is_integer(x1):
        return np.fmod(x1, x2)
    size = np.abs(_roomy(x1)) % np.abs(_roomy(x2))
    return np.asarray(np.asarray(size, x1.dtype) * sign(x1), x1.dtype)


def remainder(x1: Array, x2: Array) -> Any:
    """Python's `%`: it has the sign of `x2`, even when it is zero. An integer divisor is never 0."""
    left = fmod(x1, x2)
    left = np.where((left != 0) & ((left < 0) != (x2 < 0)), left + x2, left)
    return left if _is_integer(x1) else np.copysign(left, x2)


def floor_divide(x1: Array, x2: Array) -> Any:
    """The floor of the quotient. Integers are never divided by 0, nor the lowest one by -1."""
    if _is_integer(x1):
        return np.asarray(_roomy(x1) // _roomy(x2), x1.dtype)
    quotient = x1 / x2
    # The rounded quotient may have reached an integer that the exact one falls short of.
    whole = np.rint((x1 - remainder(x1, x2)) / x2)
    return np.where(np.isfinite(whole), np.copysign(whole, quotient), quotient)


def trunc(x: Array) -> Any:
    """The nearest integer towards zero, in the dtype of `x`."""
    return x.copy() if _is_integer(x) else np.modf(x)[1]


def floor(x: Array) -> Any:
    """The greatest integer that is not above `x`, in the dtype of `x`."""
    whole = trunc(x)
    return np.where(whole > x, whole - 1, whole)


def ceil(x: Array) -> Any:
    """The least integer that is not below `x`, in the dtype of `x`."""
    whole = trunc(x)
    return np.where(whole < x, whole + 1, whole)


def round(x: Array) -> Any:
    """The nearest integer, and the even one at a tie. The parts of a complex number are rounded apart."""
    if x.dtype.kind == "c":
        return from_parts(round(x.real), round(x.imag))
    if _is_integer(x):
        return x.copy()
    fraction, whole = np.modf(np.abs(x))
    is_odd = np.modf(whole / 2)[0] != 0
    return np.copysign(whole + ((fraction > 0.5) | ((fraction == 0.5) & is_odd)), x)
