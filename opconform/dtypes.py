"""Number formats: the dtype groups of specs, their limits, and widening and rounding between them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

from opconform import names

Array = NDArray[Any]
DType = np.dtype[Any]

BOOL = ("bool",)
SIGNED = ("int8", "int16", "int32", "int64")
UNSIGNED = ("uint8", "uint16", "uint32", "uint64")
INTEGERS = SIGNED + UNSIGNED
HALVES = ("float16", "bfloat16")
FLOATS = (*HALVES, "float32", "float64")
COMPLEX = ("complex64", "complex128")
REALS = INTEGERS + FLOATS
INEXACT = FLOATS + COMPLEX
NUMBERS = REALS + COMPLEX
ALL = BOOL + NUMBERS

BFLOAT16 = np.dtype(ml_dtypes.bfloat16)
FLOAT32 = np.dtype(np.float32)
FLOAT64 = np.dtype(np.float64)
# Where longdouble is no wider than float64, a float64 reference has an error of its own.
HAS_EXTENDED = np.finfo(np.longdouble).nmant >= 63
_EXPONENT = np.uint64(0x7FF << 52)


def parse(dtypes: object) -> tuple[str, ...]:
    """The names of one dtype or several, given as names or as NumPy's or a framework's objects."""
    listed = dtypes if isinstance(dtypes, Iterable) and not isinstance(dtypes, str) else [dtypes]
    spelled = [str(getattr(dtype, "__name__", dtype)).rpartition(".")[2] for dtype in listed]
    return names.match_all("dtype", spelled, names.DTYPES)


@cache
def kind(dtype: DType) -> str:
    """NumPy's kind letter, with bfloat16 among the floats."""
    return "f" if dtype == BFLOAT16 else dtype.kind


@cache
def name(dtype: DType) -> str:
    """NumPy works `dtype.name` out in Python each time."""
    return dtype.name


@cache
def is_inexact(dtype: DType) -> bool:
    return kind(dtype) in "fc"


@cache
def is_half(dtype: DType) -> bool:
    return dtype.itemsize == 2 and kind(dtype) == "f"


@cache
def real_part(dtype: DType) -> DType:
    return np.finfo(dtype).dtype if dtype.kind == "c" else dtype


@dataclass(frozen=True, eq=False)
class Format:
    """A binary floating-point format with precision `p`; a complex dtype has that of its parts."""

    p: int
    emin: int
    max: float
    # Unit roundoff, least normal number and least subnormal.
    u: float
    tiny: float
    s: float

    def ulp(self, v: Array) -> Array:
        """The spacing at `v`. Zero and subnormals share one; a power of two takes the one above it."""
        size = np.asarray(np.maximum(abs(v), self.tiny))
        if size.dtype == FLOAT64:
            # Clearing the fraction leaves the power of two, several times quicker than frexp.
            return np.asarray((size.view(np.uint64) & _EXPONENT).view(np.float64) * (2 * self.u))
        return np.asarray(np.ldexp(size.dtype.type(1), np.frexp(size)[1] - self.p))


@cache
def format_of(dtype: DType) -> Format:
    if dtype.kind == "c":
        return format_of(real_part(dtype))
    info = ml_dtypes.finfo(dtype)  # type: ignore[no-untyped-call]
    p, emin = int(info.nmant) + 1, int(info.minexp)
    return Format(p, emin, float(info.max), 2.0**-p, 2.0**emin, 2.0 ** (emin - p + 1))


@cache
def wide(dtype: DType) -> DType:
    """The type that references compute in: float64 for 32 bits and less, else longdouble."""
    if not is_inexact(dtype):
        return dtype
    real = FLOAT64 if real_part(dtype).itemsize <= 4 else np.dtype(np.longdouble)
    return np.result_type(real, np.complex64) if dtype.kind == "c" else real


@cache
def narrowed(computed: DType, dtype: DType) -> DType:
    """The output dtype that a wide result of type `computed` stands for, given inputs of `dtype`."""
    if not (is_inexact(computed) and is_inexact(dtype)):
        return computed
    return np.result_type(dtype, np.complex64) if computed.kind == "c" else real_part(dtype)


def round_to(v: Array, dtype: DType) -> Array:
    """`v` rounded once, to nearest even."""
    if is_half(dtype) and v.dtype != dtype:
        v = v.real if v.dtype.kind == "c" else v
        # NumPy takes longdouble, and ml_dtypes may take anything, through float32: that rounds twice.
        if dtype == BFLOAT16 or v.dtype != FLOAT64:
            v = v.astype(wide(v.dtype) if is_inexact(v.dtype) else np.longdouble, copy=False)
            step = format_of(dtype).ulp(v)
            v = np.asarray(np.where(np.isfinite(v), np.rint(v / step) * step, v), np.float64)
    return v.astype(dtype, copy=False)


def lead(names: Sequence[str]) -> str:
    """The one of these that climbs the whole ladder of lengths at level 0."""
    preferred = ("float32", "float16", "bfloat16", "float64", "int32", "int64", "complex64")
    return next((name for name in preferred if name in names), names[0])


def has_payload(values: Array) -> Array:
    """Where a real value is a NaN that `nan` or `-nan` does not spell."""
    bits = values.view(f"u{values.itemsize}")
    plain = np.array([np.nan, -np.nan], values.dtype).view(bits.dtype)
    return np.asarray((values != values) & (bits != plain[0]) & (bits != plain[1]))
