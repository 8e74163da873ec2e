"""Convolutions, pools and resampling, from `jax.lax` and `jax.image`."""

import math
from typing import Any

import numpy as np

from opconform.backends.jax.base import adapter, jax, jnp, lax
from opconform.backends.standard.windows import overhangs_of, pads_of, spans_of


def with_bias(y: Any, bias: Any) -> Any:
    return y if bias is None else y + jnp.expand_dims(bias, tuple(range(1, y.ndim - 1)))


@adapter.native("conv1d", "conv2d", "conv3d")
def convolution(
    x: Any, weight: Any, *, bias: Any, stride: Any, padding: Any, dilation: Any, groups: int
) -> Any:
    padding = padding.upper() if isinstance(padding, str) else padding
    y = lax.conv_general_dilated(
        x, weight, stride, padding, rhs_dilation=dilation, feature_group_count=groups
    )
    return with_bias(y, bias)


@adapter.native("conv_transpose2d")
def conv_transpose2d(
    x: Any, weight: Any, *, bias: Any, stride: Any, padding: Any, output_padding: Any, dilation: Any
) -> Any:
    """JAX's padding is that of the equivalent convolution, whose input has the gaps of the stride."""
    cuts = [(0, 0), (0, 0)] if padding == "valid" else padding
    pads = [
        (span - 1 - before, span - 1 - after + extra)
        for span, (before, after), extra in zip(
            spans_of(weight.shape[2:], dilation), cuts, output_padding, strict=True
        )
    ]
    layout = ("NCHW", "OIHW", "NCHW")
    return with_bias(
        lax.conv_transpose(x, weight, stride, pads, dilation, layout, transpose_kernel=True), bias
    )


def pool_padding(x: Any, spans: Any, stride: Any, padding: Any, ceil_mode: bool) -> tuple[Any, Any]:
    """The padding alone, and with what `ceil_mode` lets overhang."""
    pads = pads_of(x.shape[2:], spans, stride, padding)
    overhangs = overhangs_of(x.shape[2:], spans, stride, pads, ceil_mode)
    return pads, [(before, after + more) for (before, after), (_, more) in zip(pads, overhangs, strict=True)]


def reduced(x: Any, start: Any, step: Any, kernel: Any, stride: Any, pads: Any, dilation: Any) -> Any:
    return lax.reduce_window(
        x,
        np.array(start, x.dtype),
        step,
        (1, 1, *kernel),
        (1, 1, *stride),
        ((0, 0), (0, 0), *pads),
        window_dilation=(1, 1, *dilation),
    )


@adapter.native("max_pool1d", "max_pool2d", "max_pool3d")
def max_pool(x: Any, *, kernel_size: Any, stride: Any, padding: Any, dilation: Any, ceil_mode: bool) -> Any:
    _, pads = pool_padding(x, spans_of(kernel_size, dilation), stride, padding, ceil_mode)
    lowest = jnp.iinfo(x.dtype).min if jnp.issubdtype(x.dtype, jnp.integer) else -math.inf
    return reduced(x, lowest, lax.max, kernel_size, stride, pads, dilation)


@adapter.composed("avg_pool1d", "avg_pool2d")
def avg_pool(
    x: Any, *, kernel_size: Any, stride: Any, padding: Any, ceil_mode: bool, count_include_pad: bool
) -> Any:
    pads, reach = pool_padding(x, kernel_size, stride, padding, ceil_mode)
    sums = reduced(x, 0, lax.add, kernel_size, stride, reach, [1] * len(stride))
    counts = np.ones(())
    for n, m, k, s, (before, after) in zip(
        x.shape[2:], sums.shape[2:], kernel_size, stride, pads, strict=True
    ):
        starts = np.arange(m) * s - before
        low, high = (-before, n + after) if count_include_pad else (0, n)
        counts = np.multiply.outer(counts, np.minimum(starts + k, high) - np.maximum(starts, low))
    return sums / counts.astype(x.dtype)


@adapter.native("resize")
def resize(x: Any, *, size: Any, mode: str) -> Any:
    return jax.image.resize(x, (*x.shape[:2], *size), mode, antialias=False)
