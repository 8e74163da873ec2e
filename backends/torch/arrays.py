"""Operators on whole arrays that the array API standard lacks, or that PyTorch limits."""

import math
from typing import Any

from opconform.backends.framework import needs
from opconform.backends.lazy import Lazy
from opconform.backends.torch.base import F, adapter, torch

xp = Lazy("array_api_compat.torch")
PAD_MODES = {"reflect": "reflect", "edge": "replicate", "wrap": "circular"}

adapter.direct(torch, "erf erfc exp2 fmod rsqrt")


@adapter.native("pad")
def pad(x: Any, *, paddings: Any, mode: str, value: complex) -> Any:
    if mode == "constant":
        needs(not isinstance(value, complex), "the fill value is real")
        return F.pad(x, [n for pair in reversed(paddings) for n in pair], value=value)
    axes = [axis for axis, pair in enumerate(paddings) if any(pair)]
    if not axes:
        return F.pad(x, [0, 0] * x.ndim)
    # The other modes pad the last axes of a batch of images.
    needs(len(axes) <= 3, "only constant padding takes more than three axes")
    last = list(range(-len(axes), 0))
    x = x.movedim(axes, last)
    batch, image = x.shape[: last[0]], x.shape[last[0] :]
    pads = [n for axis in reversed(axes) for n in paddings[axis]]
    y = F.pad(x.reshape(math.prod(batch), 1, *image), pads, mode=PAD_MODES[mode])
    return y.reshape(*batch, *y.shape[2:]).movedim(last, axes)


@adapter.composed("image_gradients")
def image_gradients(x: Any) -> Any:
    return (
        torch.cat([torch.diff(x, dim=2), torch.zeros_like(x[:, :, :1])], dim=2),
        torch.cat([torch.diff(x, dim=3), torch.zeros_like(x[:, :, :, :1])], dim=3),
    )


@adapter.native("pixel_shuffle")
def pixel_shuffle(x: Any, *, upscale_factor: int) -> Any:
    return F.pixel_shuffle(x, upscale_factor)


@adapter.native("take")
def take(x: Any, indices: Any, *, axis: int | None) -> Any:
    needs(indices.dtype in (torch.int32, torch.int64), "index_select takes int32 and int64 indices")
    return xp.take(x, indices, axis=axis)


@adapter.native("take_along_axis")
def take_along_axis(x: Any, indices: Any, *, axis: int) -> Any:
    needs(indices.dtype == torch.int64, "take_along_dim takes int64 indices")
    return xp.take_along_axis(x, indices, axis=axis)


@adapter.native("roll")
def roll(x: Any, *, shift: Any, axis: Any) -> Any:
    if isinstance(axis, tuple) and not isinstance(shift, tuple):
        shift = (shift,) * len(axis)
    return torch.roll(x, shift, axis)


@adapter.native("searchsorted")
def searchsorted(x1: Any, x2: Any, *, side: str, sorter: Any) -> Any:
    needs(sorter is None or sorter.dtype == torch.int64, "the sorter is int64")
    return torch.searchsorted(x1, x2, side=side, sorter=sorter)


@adapter.native("embedding")
def embedding(indices: Any, weight: Any) -> Any:
    needs(indices.dtype in (torch.int32, torch.int64), "embedding takes int32 and int64 indices")
    return F.embedding(indices, weight)


@adapter.composed("one_hot")
def one_hot(indices: Any, *, num_classes: int, axis: int, dtype: str) -> Any:
    needs(indices.dtype == torch.int64 and num_classes > 0, "one_hot takes int64 indices and some classes")
    return F.one_hot(indices, num_classes).movedim(-1, axis).to(getattr(torch, dtype))


@adapter.native("scatter_add")
def scatter_add(x: Any, indices: Any, updates: Any, *, axis: int) -> Any:
    needs(indices.dtype in (torch.int32, torch.int64), "index_add takes int32 and int64 indices")
    return torch.index_add(x, axis, indices, updates)


@adapter.native("top_k")
def top_k(x: Any, *, k: int, axis: int, largest: bool, sorted: bool) -> Any:
    return torch.topk(x, k, dim=axis, largest=largest, sorted=sorted)


def listed_axes(x: Any, axis: Any) -> list[int]:
    return list(range(x.ndim) if axis is None else axis if isinstance(axis, tuple) else [axis])


@adapter.native("median")
def median(x: Any, *, axis: Any, keepdims: bool) -> Any:
    """`torch.median` takes the lower of two middle elements, and its documentation points to `quantile`."""
    needs(x.numel() > 0 and not isinstance(axis, tuple), "quantile takes one axis of a non-empty tensor")
    return torch.quantile(x, 0.5, dim=axis, keepdim=keepdims)


@adapter.native("logsumexp")
def logsumexp(x: Any, *, axis: Any, keepdims: bool) -> Any:
    needs(axis != (), "an empty list of axes stands for all of them")
    return torch.logsumexp(x, listed_axes(x, axis), keepdim=keepdims)


@adapter.native("einsum")
def einsum(operands: Any, *, equation: str) -> Any:
    return torch.einsum(equation, *operands)
