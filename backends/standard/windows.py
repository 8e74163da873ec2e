"""Convolutions and pools, composed of one strided slice for each tap of the window; and resizing."""

import itertools
import math
from functools import reduce
from typing import Any

from opconform.backends.standard.table import extra


def widened(xp: Any, x: Any) -> Any:
    """Composed kernels keep their intermediate values in float32 at least, as fused ones do."""
    narrow = xp.isdtype(x.dtype, "real floating") and xp.finfo(x.dtype).bits < 32
    return xp.astype(x, xp.float32) if narrow else x


def _along(axis: int, part: slice) -> tuple[Any, ...]:
    return (*[slice(None)] * axis, part, ...)


def _padded(xp: Any, x: Any, pads: Any, value: Any = 0) -> Any:
    """A negative pad cuts."""
    for axis, (before, after) in enumerate(pads, 2):
        if before > 0 or after > 0:
            cell = xp.full_like(x[_along(axis, slice(0, 1))], value)
            ends = [
                xp.broadcast_to(cell, (*x.shape[:axis], max(n, 0), *x.shape[axis + 1 :]))
                for n in (before, after)
            ]
            x = xp.concat([ends[0], x, ends[1]], axis=axis)
        if before < 0 or after < 0:
            x = x[_along(axis, slice(max(-before, 0), x.shape[axis] + min(after, 0)))]
    return x


def _spans(kernel: Any, dilation: Any) -> list[int]:
    return [(k - 1) * d + 1 for k, d in zip(kernel, dilation, strict=True)]


def _pads(sizes: Any, spans: Any, stride: Any, padding: Any) -> Any:
    if padding == "valid":
        return [(0, 0)] * len(sizes)
    if padding != "same":
        return padding
    totals = [
        max((math.ceil(n / s) - 1) * s + w - n, 0) for n, w, s in zip(sizes, spans, stride, strict=True)
    ]
    return [(total // 2, (total + 1) // 2) for total in totals]


def _overhangs(sizes: Any, spans: Any, stride: Any, pads: Any, ceil_mode: bool) -> list[tuple[int, int]]:
    """The further padding that `ceil_mode`'s last window needs."""
    found = []
    for n, w, s, (before, after) in zip(sizes, spans, stride, pads, strict=True):
        start = math.ceil((before + n + after - w) / s) * s
        found.append((0, start + w - (before + n + after) if ceil_mode and start < before + n else 0))
    return found


def _taps(x: Any, kernel: Any, stride: Any, dilation: Any) -> Any:
    """For each tap, what it reads of a padded image."""
    rooms = [n - w + 1 for n, w in zip(x.shape[2:], _spans(kernel, dilation), strict=True)]
    parts = [
        [slice(i * d, i * d + room, s) for i in range(k)]
        for k, s, d, room in zip(kernel, stride, dilation, rooms, strict=True)
    ]
    return (x[(..., *part)] for part in itertools.product(*parts))


def convolution(
    xp: Any, x: Any, weight: Any, *, bias: Any, stride: Any, padding: Any, dilation: Any, groups: int
) -> Any:
    filters, channels, *kernel = weight.shape
    pads = _pads(x.shape[2:], _spans(kernel, dilation), stride, padding)
    each = xp.reshape(widened(xp, weight), (groups, filters // groups, channels, math.prod(kernel)))
    y: Any = 0
    for i, tap in enumerate(_taps(_padded(xp, widened(xp, x), pads), kernel, stride, dilation)):
        sizes = tap.shape[2:]
        y = y + each[..., i] @ xp.reshape(tap, (x.shape[0], groups, channels, math.prod(sizes)))
    y = xp.reshape(y, (x.shape[0], filters, *sizes))
    if bias is not None:
        y = y + xp.reshape(bias, (filters, *[1] * len(sizes)))
    return xp.astype(y, x.dtype)


@extra("conv_transpose2d")
def conv_transpose2d(
    xp: Any,
    x: Any,
    weight: Any,
    *,
    bias: Any,
    stride: Any,
    padding: Any,
    output_padding: Any,
    dilation: Any,
    groups: int,
) -> Any:
    """A convolution of the image, spread out by zeros, with the flipped filters."""
    channels, filters, *kernel = weight.shape
    for axis, step in enumerate(stride, 2):
        shape = (*x.shape[:axis], x.shape[axis] * step, *x.shape[axis + 1 :])
        x = xp.reshape(xp.stack([x, *[xp.zeros_like(x)] * (step - 1)], axis=axis + 1), shape)
    spans = _spans(kernel, dilation)
    pads = [
        (w - 1 - before, w - step - after + more)
        for w, step, (before, after), more in zip(
            spans, stride, _pads(x.shape[2:], spans, stride, padding), output_padding, strict=True
        )
    ]
    flipped = xp.reshape(xp.flip(weight, axis=(2, 3)), (groups, channels // groups, filters, *kernel))
    flipped = xp.reshape(
        xp.permute_dims(flipped, (0, 2, 1, 3, 4)), (groups * filters, channels // groups, *kernel)
    )
    return convolution(
        xp, x, flipped, bias=bias, stride=(1, 1), padding=pads, dilation=dilation, groups=groups
    )


def max_pool(
    xp: Any, x: Any, *, kernel_size: Any, stride: Any, padding: Any, dilation: Any, ceil_mode: bool
) -> Any:
    spans = _spans(kernel_size, dilation)
    pads = _pads(x.shape[2:], spans, stride, padding)
    lowest = xp.iinfo(x.dtype).min if xp.isdtype(x.dtype, "integral") else -math.inf
    overhangs = _overhangs(x.shape[2:], spans, stride, pads, ceil_mode)
    x = _padded(xp, _padded(xp, x, pads, lowest), overhangs, lowest)
    return xp.max(xp.stack(list(_taps(x, kernel_size, stride, dilation))), axis=0)


def avg_pool(
    xp: Any, x: Any, *, kernel_size: Any, stride: Any, padding: Any, ceil_mode: bool, count_include_pad: bool
) -> Any:
    pads = _pads(x.shape[2:], kernel_size, stride, padding)
    overhangs = _overhangs(x.shape[2:], kernel_size, stride, pads, ceil_mode)

    def sums(image: Any, pad: int) -> Any:
        image = _padded(xp, _padded(xp, image, pads, pad), overhangs)
        return reduce(xp.add, _taps(image, kernel_size, stride, [1] * len(stride)))

    wide = widened(xp, x)
    return xp.astype(sums(wide, 0) / sums(xp.ones_like(wide), int(count_include_pad)), x.dtype)


@extra("adaptive_avg_pool2d")
def adaptive_avg_pool2d(xp: Any, x: Any, *, output_size: Any) -> Any:
    """Sums along each axis in turn, of as many cells as the longest window has, less those beyond each."""
    y, cells = widened(xp, x), 1
    for axis, count in enumerate(output_size, 2):
        size, trailing = x.shape[axis], [1] * (3 - axis)
        i = xp.arange(count, device=x.device)
        starts, stops = i * size // count, ((i + 1) * size + count - 1) // count
        at = starts[:, None] + xp.arange(size // count + 2, device=x.device)
        taken = xp.take(y, xp.reshape(at % size, (-1,)), axis=axis)
        taken = xp.reshape(taken, (*y.shape[:axis], *at.shape, *y.shape[axis + 1 :]))
        y = xp.sum(xp.where(xp.reshape(at < stops[:, None], (*at.shape, *trailing)), taken, 0), axis=axis + 1)
        cells = cells * xp.reshape(xp.astype(stops - starts, y.dtype), (count, *trailing))
    return xp.astype(y / cells, x.dtype)


def _coordinates(xp: Any, like: Any, size: int, count: int, coordinates: str) -> Any:
    i = xp.arange(count, dtype=like.dtype, device=like.device)
    if coordinates == "align_corners":
        return i * ((size - 1) / max(count - 1, 1))
    return i * (size / count) if coordinates == "asymmetric" else (i + 0.5) * (size / count) - 0.5


@extra("resize")
def resize(xp: Any, x: Any, *, size: Any, mode: str, coordinates: str) -> Any:
    y = widened(xp, x)
    for axis, count in enumerate(size, 2):
        last = x.shape[axis] - 1
        at = xp.clip(_coordinates(xp, y, last + 1, count, coordinates), 0, last)
        low = xp.floor(at + 0.5 if mode == "nearest" and coordinates != "asymmetric" else at)
        cells = xp.astype(low, xp.int64)
        near = xp.take(y, cells, axis=axis)
        if mode == "bilinear":
            far = xp.take(y, xp.clip(cells + 1, 0, last), axis=axis)
            near = near + (far - near) * xp.reshape(at - low, (count, *[1] * (3 - axis)))
        y = near
    return xp.astype(y, x.dtype)


for _rank in (1, 2, 3):
    extra(f"conv{_rank}d")(convolution)
    extra(f"max_pool{_rank}d")(max_pool)
for _rank in (1, 2):
    extra(f"avg_pool{_rank}d")(avg_pool)
