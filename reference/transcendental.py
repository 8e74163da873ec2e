"""Powers, logarithms, and circular and hyperbolic functions.

They have the special values and branch cuts of C99, which are the array API standard's: on a cut, the sign
of the zero part picks the side.
"""

from typing import Any

import numpy as np

from opconform.reference import steps
from opconform.reference.steps import Array, from_parts

__all__ = [
    "acos",
    "acosh",
    "asin",
    "asinh",
    "atan",
    "atan2",
    "atanh",
    "cbrt",
    "cos",
    "cosh",
    "erf",
    "erfc",
    "exp",
    "exp2",
    "expm1",
    "hypot",
    "log",
    "log1p",
    "log2",
    "log10",
    "logaddexp",
    "pow",
    "rsqrt",
    "sin",
    "sinh",
    "tan",
    "tanh",
]  # fmt: skip


def exp(x: Array) -> Any:
    """`e**x`."""
    return np.exp(x)


def exp2(x: Array) -> Any:
    """`2**x`."""
    return np.exp2(x)


def expm1(x: Array) -> Any:
    """`exp(x) - 1`, accurate near 0."""
    if x.dtype.kind != "c":
        return np.expm1(x)
    a, b = x.real, x.imag
    near = from_parts(np.expm1(a) * np.cos(b) - 2 * np.sin(b / 2) ** 2, np.exp(a) * np.sin(b))
    return np.where((abs(a) < 1) & (x != 0), near, np.exp(x) - 1)


def log(x: Array) -> Any:
    """The natural logarithm. The complex cut is the negative axis."""
    return np.log(x)


def log1p(x: Array) -> Any:
    """`log(1 + x)`, accurate near 0. The complex cut is the real axis below -1."""
    if x.dtype.kind != "c":
        return np.log1p(x)
    a, b = x.real, x.imag
    near = from_parts(np.log1p(a * (2 + a) + b * b) / 2, np.arctan2(b, 1 + a))
    return np.where(abs(x) < 0.5, near, np.log(from_parts(1 + a, b)))


def log2(x: Array) -> Any:
    """The logarithm to base 2."""
    return np.log2(x)


def log10(x: Array) -> Any:
    """The logarithm to base 10."""
    return np.log10(x)


def logaddexp(x1: Array, x2: Array) -> Any:
    """`log(exp(x1) + exp(x2))`, without overflow."""
    # Equal infinities have no difference.
    gap = np.where(x1 == x2, 0, abs(x1 - x2))
    return np.maximum(x1, x2) + steps.softplus(-gap)


def pow(x1: Array, x2: Array) -> Any:
    """`x1**x2`. For reals, `1**x2` and `x1**0` are 1 even with NaN. An integer exponent is never negative."""
    if x1.dtype.kind == "c":
        return np.where(x2 == 0, 1, np.where((x1 == 0) & (x2.real > 0), 0, np.exp(x2 * np.log(x1))))
    if x1.dtype.kind not in "iu":
        # NumPy takes a square root for a lone exponent of 0.5, which is wrong at -0 and -inf.
        return np.where(x2 == 0.5, np.where(x1 == -np.inf, np.inf, np.sqrt(x1) + 0), np.power(x1, x2))
    power = np.ones(np.broadcast_shapes(x1.shape, x2.shape), x1.dtype)
    for bit in reversed(range(int(x2.max(initial=0)).bit_length())):
        power = power * power * np.where(x2 >> bit & 1, x1, 1)
    return power


def rsqrt(x: Array) -> Any:
    """`1 / sqrt(x)`, so -inf at -0."""
    return steps.rsqrt(x)


def cbrt(x: Array) -> Any:
    """The real cube root, of negative numbers too."""
    return np.cbrt(x)


def hypot(x1: Array, x2: Array) -> Any:
    """`sqrt(x1**2 + x2**2)`, without overflow or underflow on the way. An infinity wins over NaN."""
    return np.hypot(x1, x2)


def erf(x: Array) -> Any:
    """The error function."""
    return steps.erf(x)


def erfc(x: Array) -> Any:
    """`1 - erf(x)`, accurate in its tail."""
    return steps.erfc(x)


def sin(x: Array) -> Any:
    """The sine, for arguments of any size."""
    return np.sin(x)


def cos(x: Array) -> Any:
    """The cosine, for arguments of any size."""
    return np.cos(x)


def tan(x: Array) -> Any:
    """The tangent, for arguments of any size."""
    return np.tan(x)


def asin(x: Array) -> Any:
    """The inverse sine. The complex cuts are the real axis beyond -1 and 1."""
    return np.arcsin(x)


def acos(x: Array) -> Any:
    """The inverse cosine. The complex cuts are the real axis beyond -1 and 1."""
    return np.arccos(x)


def atan(x: Array) -> Any:
    """The inverse tangent. The complex cuts are the imaginary axis beyond -i and i."""
    return np.arctan(x)


def atan2(x1: Array, x2: Array) -> Any:
    """The angle of the point `(x2, x1)`, from -pi to pi. The signs of zeros pick the quadrant."""
    return np.arctan2(x1, x2)


def sinh(x: Array) -> Any:
    """The hyperbolic sine."""
    return np.sinh(x)


def cosh(x: Array) -> Any:
    """The hyperbolic cosine."""
    return np.cosh(x)


def tanh(x: Array) -> Any:
    """The hyperbolic tangent."""
    return np.tanh(x)


def asinh(x: Array) -> Any:
    """The inverse hyperbolic sine. The complex cuts are the imaginary axis beyond -i and i."""
    return np.arcsinh(x)


def acosh(x: Array) -> Any:
    """The inverse hyperbolic cosine. The complex cut is the real axis below 1."""
    return np.arccosh(x)


def atanh(x: Array) -> Any:
    """The inverse hyperbolic tangent. The complex cuts are the real axis beyond -1 and 1."""
    return np.arctanh(x)
