"""The layers: Python works out shapes and allocates, and the compiled loops do the rest."""

from math import prod
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from opconform.backends.numba import loops
from opconform.backends.numba.claims import layer

MODES = ("constant", "reflect", "symmetric", "edge", "wrap")


def _folded(x: Any, axis: int) -> Any:
    """`x` with three axes, of which `axis` is the middle one."""
    return x.reshape(prod(x.shape[:axis]), x.shape[axis], prod(x.shape[axis + 1 :]))


def _resized(x: Any, axis: int, length: int, value: Any = 0) -> Any:
    return np.full((*x.shape[:axis], length, *x.shape[axis + 1 :]), value, x.dtype)


def _multiplied(a: Any, b: Any, start: Any) -> Any:
    batch, rows, columns = np.broadcast_shapes(a.shape[:-2], b.shape[:-2]), a.shape[-2], b.shape[-1]
    if a.shape[-1] != b.shape[-2]:
        raise ValueError(f"The inner lengths of {a.shape} and {b.shape} differ.")
    a, b = (np.broadcast_to(x, batch + x.shape[-2:]).reshape(prod(batch), *x.shape[-2:]) for x in (a, b))
    out = np.full((prod(batch), rows, columns), start, a.dtype)
    loop = loops.dots if a.dtype.kind in "fc" else loops.products
    return loops.run(loop, [a, b], out=out).reshape(*batch, rows, columns)


def matmul(a: Any, b: Any, *, transpose_a: bool, transpose_b: bool) -> Any:
    left = a[None] if a.ndim == 1 else a.mT if transpose_a else a
    right = b[:, None] if b.ndim == 1 else b.mT if transpose_b else b
    return _multiplied(left, right, 0)[
        ..., 0 if a.ndim == 1 else slice(None), 0 if b.ndim == 1 else slice(None)
    ]


def dense(x: Any, weight: Any, *, bias: Any) -> Any:
    rows = x.reshape(prod(x.shape[:-1]), x.shape[-1])
    return _multiplied(rows, weight.T, 0 if bias is None else bias).reshape(*x.shape[:-1], len(weight))


def _geometry(x: Any, kernel: Any, stride: Any, padding: Any, dilation: Any, ceil_mode: bool = False) -> Any:
    """The padding before each spatial axis, and the output's sizes."""
    found = []
    for axis, (size, taps, step, gap) in enumerate(zip(x.shape[2:], kernel, stride, dilation, strict=True)):
        span = (taps - 1) * gap + 1
        total = max((size - 1) // step * step + span - size, 0) if padding == "same" else 0
        before, after = (total // 2, total - total // 2) if isinstance(padding, str) else padding[axis]
        count, spare = divmod(before + size + after - span, step)
        found.append((before, count + 1 + (ceil_mode and spare > 0 and (count + 1) * step < before + size)))
    return zip(*found, strict=True)


def conv2d(x: Any, weight: Any, *, bias: Any, stride: Any, padding: Any, dilation: Any, groups: int) -> Any:
    before, sizes = _geometry(x, weight.shape[2:], stride, padding, dilation)
    out = np.full((len(x), len(weight), *sizes), 0 if bias is None else bias[:, None, None], x.dtype)
    return loops.run(loops.convolution, [x, weight], stride, before, dilation, groups, out=out)


def conv1d(x: Any, weight: Any, *, bias: Any, stride: Any, padding: Any, dilation: Any, groups: int) -> Any:
    return conv2d(
        x[:, :, None],
        weight[:, :, None],
        bias=bias,
        stride=(1, *stride),
        padding=padding if isinstance(padding, str) else ((0, 0), *padding),
        dilation=(1, *dilation),
        groups=groups,
    )[:, :, 0]


def max_pool2d(x: Any, *, kernel_size: Any, stride: Any, padding: Any, dilation: Any, ceil_mode: bool) -> Any:
    before, sizes = _geometry(x, kernel_size, stride, padding, dilation, ceil_mode)
    out = np.empty((*x.shape[:2], *sizes), x.dtype)
    return loops.run(loops.max_pool, [x], kernel_size, stride, before, dilation, out=out)


def image_gradients(x: Any) -> Any:
    dy, dx = np.zeros(x.shape, x.dtype), np.zeros(x.shape, x.dtype)
    return loops.run(loops.differences, [x.mT], out=dy.mT).mT, loops.run(loops.differences, [x], out=dx)


def pad(x: Any, *, paddings: Any, mode: str, value: Any) -> Any:
    for axis, (before, after) in enumerate(paddings):
        out = _resized(x, axis, before + x.shape[axis] + after, value)
        loops.run(loops.pad, [_folded(x, axis)], before, MODES.index(mode), out=_folded(out, axis))
        x = out
    return x


def pad_grad(dy: Any, x: Any, *, paddings: Any, mode: str) -> Any:
    for axis, (before, _) in enumerate(paddings):
        out = _resized(dy, axis, x.shape[axis])
        loops.run(loops.unpad, [_folded(dy, axis)], before, MODES.index(mode), out=_folded(out, axis))
        dy = out
    return dy


def concat(arrays: Any, *, axis: int | None) -> Any:
    if axis is None:
        arrays, axis = [x.reshape(-1) for x in arrays], 0
    first = arrays[0]
    axis = normalize_axis_index(axis, first.ndim)
    # Numba compiles its own routine for each number of inputs, rank and layout, so it takes the usual call.
    if len(arrays) == first.ndim == 2 and all(x.flags.c_contiguous and x.flags.writeable for x in arrays):
        return loops.concatenate(tuple(arrays), axis)
    if len({x.shape[:axis] + x.shape[axis + 1 :] for x in arrays}) > 1:
        raise ValueError("The shapes differ off the axis.")
    out, start = _resized(first, axis, sum(x.shape[axis] for x in arrays)), 0
    for x in arrays:
        loops.run(loops.insert, [_folded(x, axis)], start, out=_folded(out, axis))
        start += x.shape[axis]
    return out


_kernel: Any
for _kernel in (matmul, dense, concat):
    layer(_kernel.__name__, _kernel)
for _kernel in (conv1d, conv2d, max_pool2d, image_gradients, pad):
    layer(_kernel.__name__, _kernel, native=False)
layer("pad.grad", pad_grad, native=False)
