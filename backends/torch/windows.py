"""Convolutions, pools and resampling, from `torch.nn.functional`."""

from functools import partial
from typing import Any

from opconform.backends.framework import needs
from opconform.backends.standard.windows import pads_of, spans_of
from opconform.backends.torch.base import F, adapter


def convolution(
    name: str, x: Any, weight: Any, *, bias: Any, stride: Any, padding: Any, dilation: Any, groups: int
) -> Any:
    if not (isinstance(padding, str) and max(stride) == 1):
        # PyTorch pads both ends alike, and knows "same" only without a stride.
        pads = pads_of(x.shape[2:], spans_of(weight.shape[2:], dilation), stride, padding)
        padding = [min(pair) for pair in pads]
        if any(before != after for before, after in pads):
            x = F.pad(x, [n - min(pair) for pair in reversed(pads) for n in pair])
    return getattr(F, name)(x, weight, bias, stride, padding, dilation, groups)


@adapter.native("conv_transpose2d")
def conv_transpose2d(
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
    pads = [(0, 0), (0, 0)] if padding == "valid" else padding
    y = F.conv_transpose2d(x, weight, bias, stride, [min(p) for p in pads], output_padding, groups, dilation)
    if all(before == after for before, after in pads):
        return y
    return F.pad(y, [min(pair) - n for pair in reversed(pads) for n in pair])


def pool_padding(x: Any, kernel_size: Any, stride: Any, dilation: Any, padding: Any) -> list[int]:
    pads = pads_of(x.shape[2:], spans_of(kernel_size, dilation), stride, padding)
    needs(
        all(before == after <= k // 2 for (before, after), k in zip(pads, kernel_size, strict=True)),
        "pools pad both ends alike, by at most half the kernel",
    )
    return [before for before, _ in pads]


def max_pool(
    name: str, x: Any, *, kernel_size: Any, stride: Any, padding: Any, dilation: Any, ceil_mode: bool
) -> Any:
    pads = pool_padding(x, kernel_size, stride, dilation, padding)
    return getattr(F, name)(x, kernel_size, stride, pads, dilation, ceil_mode=ceil_mode)


def avg_pool(
    name: str,
    x: Any,
    *,
    kernel_size: Any,
    stride: Any,
    padding: Any,
    ceil_mode: bool,
    count_include_pad: bool,
) -> Any:
    pads = pool_padding(x, kernel_size, stride, [1] * len(stride), padding)
    return getattr(F, name)(x, kernel_size, stride, pads, ceil_mode, count_include_pad)


_kernel: Any
for _kernel, _names in [
    (convolution, "conv1d conv2d conv3d"),
    (max_pool, "max_pool1d max_pool2d max_pool3d"),
    (avg_pool, "avg_pool1d avg_pool2d"),
]:
    for _name in _names.split():
        adapter.native(_name)(partial(_kernel, _name))

adapter.direct(F, "adaptive_avg_pool2d")


@adapter.native("resize")
def resize(x: Any, *, size: Any, mode: str, coordinates: str) -> Any:
    if mode == "bilinear":
        needs(coordinates != "asymmetric", "bilinear resizing has no asymmetric coordinates")
        return F.interpolate(x, size, mode="bilinear", align_corners=coordinates == "align_corners")
    needs(coordinates != "align_corners", "only interpolating modes align corners")
    return F.interpolate(x, size, mode="nearest" if coordinates == "asymmetric" else "nearest-exact")
