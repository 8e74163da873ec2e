"""The standard's elementwise functions, and those beyond it that NumPy and CuPy have or can compose."""

import math
from functools import partial
from typing import Any

from opconform.backends.standard.table import FULL_FLOATS, call, direct, extra, standard, stepwise

_STANDARD = """
abs acos acosh add asin asinh atan atan2 atanh bitwise_and bitwise_invert bitwise_left_shift bitwise_or
bitwise_right_shift bitwise_xor ceil clip conj copysign cos cosh divide equal exp expm1 floor floor_divide
greater greater_equal hypot imag isfinite isinf isnan less less_equal log log10 log1p log2 logaddexp
logical_and logical_not logical_or logical_xor maximum minimum multiply negative nextafter not_equal positive
pow real reciprocal remainder round sign signbit sin sinh sqrt square subtract tan tanh trunc where
"""
direct(*_STANDARD.split())

for _name in ("cbrt", "exp2", "fmod"):
    extra(_name, native=True)(partial(call, _name))


@standard("astype")
def astype(xp: Any, x: Any, *, dtype: str, copy: bool) -> Any:
    if not hasattr(xp, dtype):
        raise NotImplementedError(f"the namespace has no {dtype}")
    return xp.astype(x, getattr(xp, dtype), copy=copy)


@extra("rsqrt", claims=stepwise())
def rsqrt(xp: Any, x: Any) -> Any:
    return 1 / xp.sqrt(x)


def _erf_within_one(xp: Any, x: Any) -> Any:
    """Maclaurin's series."""
    x = xp.clip(x, -1.0, 1.0)
    square, total = x * x, xp.zeros_like(x)
    for n in reversed(range(19 if x.dtype == xp.float64 else 11)):
        total = 2 / math.sqrt(math.pi) / (math.factorial(n) * (2 * n + 1)) - total * square
    return x * total


def _erfc_from_one(xp: Any, x: Any) -> Any:
    """The even part of Laplace's continued fraction, for the magnitude of `x`."""
    x = xp.clip(xp.abs(x), 1.0, 30.0)
    square, rest = x * x, xp.zeros_like(x)
    for n in range(96 if x.dtype == xp.float64 else 24, 0, -1):
        rest = n * (n - 0.5) / (square + (2 * n + 0.5) - rest)
    # The square of the head is exact, so exp has no rounding to magnify.
    head = xp.round(x * 64) / 64
    scaled = x / math.sqrt(math.pi) / (square + 0.5 - rest) * xp.exp((head - x) * (head + x))
    return scaled * xp.exp(-head * head)


@extra("erf", claims=stepwise())
def erf(xp: Any, x: Any) -> Any:
    return xp.where(xp.abs(x) <= 1, _erf_within_one(xp, x), xp.copysign(1 - _erfc_from_one(xp, x), x))


# In float16 the difference from 1 and the continued fraction each lose more than a function may.
@extra("erfc", claims=FULL_FLOATS)
def erfc(xp: Any, x: Any) -> Any:
    tail = _erfc_from_one(xp, x)
    return xp.where(xp.abs(x) <= 1, 1 - _erf_within_one(xp, x), xp.where(x < 0, 2 - tail, tail))
