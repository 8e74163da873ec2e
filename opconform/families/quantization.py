"""A tensor with a scale and a zero point: for all of it, for each place on an axis, or for each block."""

from typing import Any

import numpy as np

from opconform.dtypes import Array
from opconform.families.axes import any_shape, around
from opconform.families.joining import resized
from opconform.inputs.draft import Draft, Shape, Tensor, call
from opconform.inputs.source import Source

QUANTIZED = ("uint8", "int8", "uint16", "int16")


def _geometry(s: Source) -> tuple[Tensor, Shape, dict[str, Any]]:
    """The tensor, the shape of its scale, and the attributes."""
    block_size = s.attr("block_size", (0, 2, 3, 32))
    if not block_size and s.pick("scale", ("one for all", "one for each place on the axis")) == "one for all":
        return Tensor(any_shape(s)), (), {}
    axis = s.attr("axis", (1, 0, -1, -2, 2))
    x = around(s, axis, "length of the axis")
    length = x.shape[axis]
    shape = resized(x.shape, axis, -(-length // block_size)) if block_size else (length,)
    return x, shape, {"axis": axis, "block_size": block_size}


def _integers(shape: Shape, low: int, high: int, dtype: str) -> Tensor:
    return Tensor(shape, make=lambda rng: rng.integers(low, high, shape, endpoint=True).astype(dtype))


def _zero_point(s: Source, shape: Shape, dtype: str) -> Tensor:
    """In the middle half of the range, which leaves room on both sides, unless the aspect is extremes."""
    info = np.iinfo(dtype)
    margin = 0 if s.aspect == "extremes" else 2 ** (info.bits - 2)
    return _integers(shape, info.min + margin, info.max - margin, dtype)


def to_quantize(s: Source) -> Draft:
    """Positive scales under which ordinary values span the range, and some saturate."""
    x, shape, attrs = _geometry(s)
    if s.given("zero_point"):
        dtype = s.derived("dtype", lambda: None) or s.pick("dtype of the zero point", QUANTIZED)
        attrs |= {"zero_point": _zero_point(s, shape, dtype), "dtype": s.derived("dtype", lambda: None)}
    else:
        attrs["dtype"] = s.attr("dtype", (None, *QUANTIZED))
        dtype = attrs["dtype"] or "uint8"
    exact = s.pick("kind of scale", ("a power of two", "any")) == "a power of two"
    # A scale of 1 leaves the halfway values of `precision` halfway.
    unit, cell = exact and s.aspect == "precision" and not shape, s.dtype

    def scales(rng: np.random.Generator) -> Array:
        exponents = rng.integers(-1, 2, shape) if exact else rng.uniform(-1, 1, shape)
        return np.array(1.0 if unit else 2.0 ** (exponents + 3 - np.iinfo(dtype).bits)).astype(cell)

    return call(x, Tensor(shape, make=scales), **attrs).set(elementwise=True)


def to_dequantize(s: Source) -> Draft:
    """Integers over their whole range. The scale is the data, and int32 has no zero point."""
    x, shape, attrs = _geometry(s)
    dtype = s.pick("dtype of x", (*QUANTIZED, "int32"))
    if s.given("zero_point") and dtype in QUANTIZED:
        attrs["zero_point"] = _zero_point(s, shape, dtype)
    info = np.iinfo(dtype)
    return call(_integers(x.shape, info.min, info.max, dtype), Tensor(shape), **attrs).set(lead=None)
