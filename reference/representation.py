"""Operations on how a number is held: its bits, its sign, its parts and its dtype."""

from typing import Any

import numpy as np

from opconform.reference.steps import Array

__all__ = [
    "astype", "bitwise_and", "bitwise_invert", "bitwise_left_shift", "bitwise_or", "bitwise_right_shift",
    "bitwise_xor", "conj", "copysign", "imag", "nextafter", "real", "signbit",
]  # fmt: skip


def _bits(x: Array) -> Array:
    return np.asarray(x).view(f"u{x.dtype.itemsize}")


def bitwise_and(x1: Array, x2: Array) -> Any:
    """The bits that are set in both."""
    return ~(~x1 | ~x2)


def bitwise_or(x1: Array, x2: Array) -> Any:
    """The bits that are set in either."""
    return ~(~x1 & ~x2)


def bitwise_xor(x1: Array, x2: Array) -> Any:
    """The bits that are set in exactly one."""
    return (x1 | x2) & ~(x1 & x2)


def bitwise_invert(x: Array) -> Any:
    """Every bit flipped. For booleans, the negation."""
    return x ^ np.array(-1).astype(x.dtype)


def bitwise_left_shift(x1: Array, x2: Array) -> Any:
    """`x1 * 2**x2`, which wraps. Counts are from 0 to one less than the width."""
    return (x1.astype(np.uint64) * np.exp2(x2, dtype=np.float64).astype(np.uint64)).astype(x1.dtype)


def bitwise_right_shift(x1: Array, x2: Array) -> Any:
    """The floor of `x1 / 2**x2`, so the sign is kept. Counts are from 0 to one less than the width."""
    size = np.where(x1 < 0, ~x1, x1).astype(np.uint64)
    shifted = (size // np.exp2(x2, dtype=np.float64).astype(np.uint64)).astype(x1.dtype)
    return np.where(x1 < 0, ~shifted, shifted)


def signbit(x: Array) -> Any:
    """Whether the sign bit is set, as it is in -0 and may be in NaN."""
    if x.dtype.itemsize > 8:
        # No integer is as wide, and narrowing keeps every sign, through overflow and underflow too.
        with np.errstate(all="ignore"):
            x = x.astype(np.float64)
    return _bits(x) >> (8 * x.dtype.itemsize - 1) == 1


def copysign(x1: Array, x2: Array) -> Any:
    """The magnitude of `x1` with the sign bit of `x2`, even where that is a zero or NaN."""
    return np.where(signbit(x1) == signbit(x2), x1, -x1)


def nextafter(x1: Array, x2: Array) -> Any:
    """The neighbour of `x1` in the direction of `x2`, or `x2` if they are equal."""
    start = np.where(x1 == 0, copysign(x1, x2), x1)
    # Magnitudes are ordered as their bit patterns are.
    outward = (x2 > x1) != signbit(start)
    stepped = np.where(outward, np.add(_bits(start), 1), np.subtract(_bits(start), 1)).view(x1.dtype)
    return np.where(np.isnan(x1), x1, np.where((x1 == x2) | np.isnan(x2), x2, stepped))


def real(x: Array) -> Any:
    """The real part."""
    return x.real.copy()


def imag(x: Array) -> Any:
    """The imaginary part."""
    return x.imag.copy()


def conj(x: Array) -> Any:
    """The complex conjugate. A real number is its own."""
    result = np.array(x)
    if x.dtype.kind == "c":
        result.imag = -x.imag
    return result


def _rounded_to_odd(x: Array) -> Array:
    """`x` as a float32 whose last bit is set if it is inexact, so that rounding it again does no harm."""
    exact = x.astype(np.longdouble if x.dtype.kind in "iu" else np.promote_types(x.dtype, np.float32))
    near = exact.astype(np.float32)
    truncated = np.subtract(_bits(near), np.abs(near) > np.abs(exact))
    return np.asarray(truncated | (near != exact)).view(np.float32)


def astype(x: Array, *, dtype: str, copy: bool = True) -> Any:
    """`x` in another dtype: rounded once to a float, truncated from a float to an integer, wrapped between
    integers, and true unless it is zero. Complex numbers go to complex dtypes and bool only. Whether the
    result shares memory with `x` is not judged.
    """
    if dtype == "bool":
        return x != 0
    if x.dtype.kind == "c" and np.dtype(dtype).kind != "c":
        raise ValueError(f"A complex number has no value in {dtype}.")
    if dtype in ("float16", "bfloat16"):
        x = _rounded_to_odd(x)
    return x.astype(dtype, copy=copy)
