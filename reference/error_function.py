"""The error function and its complement to 64 bits, which is more than SciPy offers."""

from math import factorial
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

PI = 4 * np.arctan(np.longdouble(1))
# Below this the series is used, and 15 of its terms reach 2**-70.
SMALL = 0.5
SERIES = np.array([2 / np.sqrt(PI) * (-1) ** n / (factorial(n) * (2 * n + 1)) for n in range(15)])
# The trapezoidal rule errs by exp(-(pi / STEP)**2), and the 16th node's weight is as small: 2**-70.
STEP = 7 / 16
NODES = (np.arange(16, 0, -1, dtype=np.longdouble) * STEP) ** 2
WEIGHTS = np.exp(-NODES)
# From here erf rounds to 1, and erfc underflows in every format.
SATURATED, VANISHED = 7.0, 110.0


def _series(x: Array) -> Array:
    """erf near 0, by Maclaurin's series."""
    square, total = x * x, np.zeros_like(x)
    for coefficient in SERIES[::-1].astype(x.dtype):
        total = total * square + coefficient
    return np.asarray(x * total)


def _tail(x: Array) -> Array:
    """erfc from `SMALL` up: the trapezoidal rule on `x exp(-x²) / pi * ∫ exp(-t²) / (t² + x²) dt`."""
    pi, square, total = x.dtype.type(PI), x * x, np.zeros_like(x)
    for node, weight in zip(NODES.astype(x.dtype), WEIGHTS.astype(x.dtype), strict=True):
        total += weight / (node + square)
    # exp would magnify the rounding of x², so the square is split into an exact part and a small one.
    head = x.astype(np.float32).astype(x.dtype)
    gauss = np.exp(-head * head) * np.exp((head - x) * (head + x))
    result: Array = STEP / pi * (2 * x * total + 1 / x) * gauss
    # The integrand's pole counts while it is near the axis.
    near = x < pi / STEP
    result[near] -= 2 / np.expm1(2 * pi / STEP * x[near])
    return result


def _complement(size: Array, limit: float) -> Array:
    """erfc from `SMALL` to `limit`, and 0 elsewhere."""
    result, inside = np.where(np.isnan(size), size, 0), (size >= SMALL) & (size < limit)
    result[inside] = _tail(size[inside])
    return result


def erf(x: Array) -> Array:
    result, small = np.asarray(np.copysign(1 - _complement(abs(x), SATURATED), x)), abs(x) < SMALL
    result[small] = _series(x[small])
    return result


def erfc(x: Array) -> Array:
    tail, small = _complement(abs(x), VANISHED), abs(x) < SMALL
    result = np.where(x < 0, 2 - tail, tail)
    result[small] = 1 - _series(x[small])
    return result
