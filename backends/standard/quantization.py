"""Rows for quantization."""

from typing import Any

from opconform.backends.standard.table import FULL_FLOATS, extra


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
    steps = xp.round(x / _spread(xp, scale, x, axis, block_size))
    # Every target saturates by 2**16 steps, which float16 holds only as infinity. The rest is in integers.
    most = min(2.0**16, float(xp.finfo(x.dtype).max))
    y = xp.astype(xp.clip(steps, -most, most), xp.int32)
    y = xp.where(xp.isinf(steps), 2 * y, y)
    if zero_point is not None:
        y = y + _spread(xp, zero_point, x, axis, block_size)
    target = getattr(xp, dtype or "uint8") if zero_point is None else zero_point.dtype
    return xp.astype(xp.clip(y, xp.iinfo(target).min, xp.iinfo(target).max), target)


# Float16 cannot hold the integers, even where it holds their products with the scale.
@extra("dequantize_linear", claims=FULL_FLOATS)
def dequantize_linear(xp: Any, x: Any, scale: Any, *, zero_point: Any, axis: int, block_size: int) -> Any:
    steps = xp.astype(x, scale.dtype)
    if zero_point is not None:
        steps = steps - _spread(xp, zero_point, x, axis, block_size)
    return steps * _spread(xp, scale, x, axis, block_size)
