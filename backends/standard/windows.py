"""Convolutions, pools and resizing, composed of strided slices and gathers."""

import itertools
import math
from typing import Any

from opconform.backends.standard.sums import over_boxes
from opconform.backends.standard.table import extra, stepwise

# The most taps to stack at once. A large window has many for each cell of the input.
_MOST_TAPS = 2**23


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


def spans_of(kernel: Any, dilation: Any) -> list[int]:
    return [(k - 1) * d + 1 for k, d in zip(kernel, dilation, strict=True)]


def pads_of(sizes: Any, spans: Any, stride: Any, padding: Any) -> Any:
    if padding == "valid":
        return [(0, 0)] * len(sizes)
    if padding != "same":
        return padding
    totals = [
        max((math.ceil(n / s) - 1) * s + w - n, 0) for n, w, s in zip(sizes, spans, stride, strict=True)
    ]
    return [(total // 2, (total + 1) // 2) for total in totals]


def overhangs_of(sizes: Any, spans: Any, stride: Any, pads: Any, ceil_mode: bool) -> list[tuple[int, int]]:
    """The further padding that `ceil_mode`'s last window needs."""
    found = []
    for n, w, s, (before, after) in zip(sizes, spans, stride, pads, strict=True):
        start = math.ceil((before + n + after - w) / s) * s
        found.append((0, start + w - (before + n + after) if ceil_mode and start < before + n else 0))
    return found


def _taps(x: Any, kernel: Any, stride: Any, dilation: Any) -> Any:
    """For each tap, what it reads of a padded image."""
    rooms = [n - w + 1 for n, w in zip(x.shape[2:], spans_of(kernel, dilation), strict=True)]
    parts = [
        [slice(i * d, i * d + room, s) for i in range(k)]
        for k, s, d, room in zip(kernel, stride, dilation, rooms, strict=True)
    ]
    return (x[(..., *part)] for part in itertools.product(*parts))


def convolution(
    xp: Any, x: Any, weight: Any, *, bias: Any, stride: Any, padding: Any, dilation: Any, groups: int
) -> Any:
    """One matrix product over the stacked taps, so that each sum is rounded once."""
    filters, channels, *kernel = weight.shape
    if (half := x.shape[0] // 2) and math.prod((*x.shape, *kernel)) > _MOST_TAPS:
        attrs = {"bias": bias, "stride": stride, "padding": padding, "dilation": dilation, "groups": groups}
        return xp.concat([convolution(xp, part, weight, **attrs) for part in (x[:half], x[half:])])
    pads = pads_of(x.shape[2:], spans_of(kernel, dilation), stride, padding)
    taps = xp.stack(list(_taps(_padded(xp, x, pads), kernel, stride, dilation)), axis=2)
    batch, sizes, terms = x.shape[0], taps.shape[3:], channels * math.prod(kernel)
    columns = xp.reshape(taps, (batch, groups, terms, math.prod(sizes)))
    rows = xp.reshape(weight, (groups, filters // groups, terms))
    if bias is not None:
        # The weight of a constant feature.
        ones = xp.ones((batch, groups, 1, math.prod(sizes)), dtype=x.dtype, device=x.device)
        columns = xp.concat([columns, ones], axis=2)
        rows = xp.concat([rows, xp.reshape(bias, (groups, filters // groups, 1))], axis=2)
    return xp.reshape(rows @ columns, (batch, filters, *sizes))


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
    spans = spans_of(kernel, dilation)
    pads = [
        (w - 1 - before, w - step - after + more)
        for w, step, (before, after), more in zip(
            spans, stride, pads_of(x.shape[2:], spans, stride, padding), output_padding, strict=True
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
    spans = spans_of(kernel_size, dilation)
    pads = pads_of(x.shape[2:], spans, stride, padding)
    lowest = xp.iinfo(x.dtype).min if xp.isdtype(x.dtype, "integral") else -math.inf
    overhangs = overhangs_of(x.shape[2:], spans, stride, pads, ceil_mode)
    x = _padded(xp, _padded(xp, x, pads, lowest), overhangs, lowest)
    return xp.max(xp.stack(list(_taps(x, kernel_size, stride, dilation))), axis=0)


def avg_pool(
    xp: Any, x: Any, *, kernel_size: Any, stride: Any, padding: Any, ceil_mode: bool, count_include_pad: bool
) -> Any:
    pads = pads_of(x.shape[2:], kernel_size, stride, padding)
    overhangs = overhangs_of(x.shape[2:], kernel_size, stride, pads, ceil_mode)
    ranges = []
    for n, w, s, (before, after), (_, more) in zip(
        x.shape[2:], kernel_size, stride, pads, overhangs, strict=True
    ):
        at = xp.arange(0, before + n + after + more - w + 1, s, device=x.device)
        first, last = (0, before + n + after) if count_include_pad else (before, before + n)
        starts = xp.clip(at, first, last)
        ranges.append((starts, xp.clip(at + w, first, last) - starts))
    return over_boxes(xp, xp.mean, _padded(xp, x, pads), ranges)


@extra("adaptive_avg_pool2d")
def adaptive_avg_pool2d(xp: Any, x: Any, *, output_size: Any) -> Any:
    ranges = []
    for size, count in zip(x.shape[2:], output_size, strict=True):
        i = xp.arange(count, device=x.device)
        starts = i * size // count
        ranges.append((starts, ((i + 1) * size + count - 1) // count - starts))
    return over_boxes(xp, xp.mean, x, ranges)


def _coordinates(xp: Any, like: Any, size: int, count: int, coordinates: str) -> Any:
    i = xp.arange(count, dtype=xp.float64, device=like.device)
    if coordinates == "align_corners":
        return i * ((size - 1) / max(count - 1, 1))
    return i * (size / count) if coordinates == "asymmetric" else (i + 0.5) * (size / count) - 0.5


@extra("resize", claims=stepwise())
def resize(xp: Any, x: Any, *, size: Any, mode: str, coordinates: str) -> Any:
    for axis, count in enumerate(size, 2):
        last = x.shape[axis] - 1
        at = xp.clip(_coordinates(xp, x, last + 1, count, coordinates), 0, last)
        cells = xp.floor(at if mode == "nearest" and coordinates == "asymmetric" else at + 0.5)
        near = xp.take(x, xp.astype(cells, xp.int64), axis=axis)
        if mode == "bilinear":
            # From the nearer cell the step is at most half of the difference, which is in range.
            far = xp.take(x, xp.astype(cells + xp.sign(at - cells), xp.int64), axis=axis)
            share = xp.astype(2 * xp.abs(at - cells), x.dtype)
            near = near + (far / 2 - near / 2) * xp.reshape(share, (count, *[1] * (3 - axis)))
        x = near
    return x


for _rank in (1, 2, 3):
    extra(f"conv{_rank}d")(convolution)
    extra(f"max_pool{_rank}d")(max_pool)
for _rank in (1, 2):
    extra(f"avg_pool{_rank}d")(avg_pool)
