"""Rows for quantization. Half values are worked on in float32, which holds every 16-bit integer."""

from typing import Any

from opconform.backends.standard.table import extra


def _spread(xp: Any, parameter: Any, x: Any, axis: int, block_size: int) -> Any:
    """A scale or a zero point, ready to broadcast against `x`."""
    if block_size:
        return xp.take(parameter, xp.arange(x.shape[axis]) // block_size, axis=axis)
    if parameter.ndim == 0:
        return parameter
    return xp.reshape(parameter, parameter.shape + (1,) * (x.ndim - axis % x.ndim - 1))


@extra("quantize_linear")
def quantize_linear(
    xp: Any, x: Any, scale: Any, *, zero_point: Any, axis: int, block_size: int, dtype: str | None
) -> Any:
    compute = xp.result_type(x.dtype, xp.float32)
    y = xp.round(xp.astype(x, compute) / _spread(xp, scale, x, axis, block_size))
    if zero_point is not None:
        y = y + _spread(xp, zero_point, x, axis, block_size)
    target = getattr(xp, dtype or "uint8") if zero_point is None else zero_point.dtype
    return xp.astype(xp.clip(y, xp.iinfo(target).min, xp.iinfo(target).max), target)


@extra("dequantize_linear")
def dequantize_linear(xp: Any, x: Any, scale: Any, *, zero_point: Any, axis: int, block_size: int) -> Any:
    steps = xp.astype(x, xp.result_type(scale.dtype, xp.float32))
    if zero_point is not None:
        steps = steps - _spread(xp, zero_point, x, axis, block_size)
    return xp.astype(steps * _spread(xp, scale, x, axis, block_size), scale.dtype)
