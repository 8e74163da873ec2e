"""Compiled loops. Each takes arrays of a fixed rank in any layout, and so compiles once for each dtype."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numba
import numpy as np

jit: Callable[[Callable[..., Any]], Any] = numba.njit(cache=True, error_model="numpy")


@cache
def _compiled(loop: Any, arrays: tuple[tuple[Any, int], ...], others: tuple[Any, ...]) -> Any:
    """Numba takes longer to work out a signature than most loops take to run."""
    *inputs, out = (numba.types.Array(numba.from_dtype(dtype), rank, "A", True) for dtype, rank in arrays)
    return loop.compile((*inputs, *others, out.copy(readonly=False)))


def run(loop: Any, arrays: Sequence[Any], *others: Any, out: Any) -> Any:
    """Calls `loop(*arrays, *others, out)` through the signature that serves every layout."""
    kinds = tuple((x.dtype, x.ndim) for x in (*arrays, out))
    _compiled(loop, kinds, tuple(map(numba.typeof, others)))(*arrays, *others, out)
    return out


@jit
def products(a: Any, b: Any, out: Any) -> None:
    """Adds each `a[n] @ b[n]` to `out[n]`."""
    for n in range(out.shape[0]):
        for i in range(out.shape[1]):
            for k in range(a.shape[2]):
                for j in range(out.shape[2]):
                    out[n, i, j] += a[n, i, k] * b[n, k, j]


@jit
def dots(a: Any, b: Any, out: Any) -> None:
    """The same through Numba's `np.dot`, which has floating types only."""
    for n in range(out.shape[0]):
        out[n] += np.dot(np.ascontiguousarray(a[n]), np.ascontiguousarray(b[n]))


@jit
def convolution(x: Any, weight: Any, stride: Any, before: Any, dilation: Any, groups: int, out: Any) -> None:
    """Adds the cross-correlation to `out`."""
    filters, channels, height, width = weight.shape
    for n, f, i, j in np.ndindex(out.shape):
        first = f // (filters // groups) * channels
        for p in range(height):
            row = i * stride[0] + p * dilation[0] - before[0]
            for q in range(width):
                column = j * stride[1] + q * dilation[1] - before[1]
                if 0 <= row < x.shape[2] and 0 <= column < x.shape[3]:
                    for c in range(channels):
                        out[n, f, i, j] += x[n, first + c, row, column] * weight[f, c, p, q]


@jit
def max_pool(x: Any, kernel: Any, stride: Any, before: Any, dilation: Any, out: Any) -> None:
    for n, c, i, j in np.ndindex(out.shape):
        started = False
        for p in range(kernel[0]):
            row = i * stride[0] + p * dilation[0] - before[0]
            for q in range(kernel[1]):
                column = j * stride[1] + q * dilation[1] - before[1]
                if 0 <= row < x.shape[2] and 0 <= column < x.shape[3]:
                    value = x[n, c, row, column]
                    out[n, c, i, j] = np.maximum(out[n, c, i, j], value) if started else value
                    started = True


@jit
def differences(x: Any, out: Any) -> None:
    """Next minus current along the last axis. The last column of `out` is left as it is."""
    for n, c, i in np.ndindex(x.shape[:3]):
        for j in range(x.shape[3] - 1):
            out[n, c, i, j] = x[n, c, i, j + 1] - x[n, c, i, j]


CONSTANT, REFLECT, SYMMETRIC, EDGE, WRAP = range(5)


@jit
def source(at: int, length: int, mode: int) -> int:
    """The cell that a place on a padded axis copies, or -1 for the constant."""
    if 0 <= at < length:
        return at
    if mode == CONSTANT:
        return -1
    if mode == WRAP:
        return at % length
    if mode == EDGE or length == 1:
        return 0 if at < 0 else length - 1
    period = 2 * length - 2 * (mode == REFLECT)
    at %= period
    return at if at < length else period - at - (mode == SYMMETRIC)


@jit
def pad(x: Any, before: int, mode: int, out: Any) -> None:
    """Pads the middle axis. `out` already holds the constant."""
    for i, j, k in np.ndindex(out.shape):
        cell = source(j - before, x.shape[1], mode)
        if cell >= 0:
            out[i, j, k] = x[i, cell, k]


@jit
def unpad(dy: Any, before: int, mode: int, out: Any) -> None:
    """Adds each cell of the middle axis to the one that it copies."""
    for i, j, k in np.ndindex(dy.shape):
        cell = source(j - before, out.shape[1], mode)
        if cell >= 0:
            out[i, cell, k] += dy[i, j, k]


@jit
def concatenate(arrays: Any, axis: int) -> Any:
    return np.concatenate(arrays, axis)


@jit
def insert(x: Any, start: int, out: Any) -> None:
    for i, j, k in np.ndindex(x.shape):
        out[i, start + j, k] = x[i, j, k]
