"""Sums for composed kernels, rounded once: NumPy's matmul and mean accumulate float16 in float32."""

import math
from collections.abc import Callable
from typing import Any


def total(xp: Any, x: Any, axis: Any = -1, factor: float = 1) -> Any:
    """The sum of `x * factor`. `sum` would keep its running results in float16 along a strided axis."""
    axes = tuple(range(x.ndim)) if axis is None else axis if isinstance(axis, tuple) else (axis,)
    kept = x.ndim - len(axes)
    rows = xp.moveaxis(x, axes, tuple(range(kept, x.ndim)))
    count = math.prod(rows.shape[kept:])
    factors = xp.full(count, factor, dtype=x.dtype, device=x.device)
    return xp.reshape(rows, (*rows.shape[:kept], count)) @ factors


def peak(xp: Any, x: Any, axis: Any) -> Any:
    """The maximum, which `max` does not give for no elements."""
    reduce = xp.max if math.prod(x.shape) else xp.sum
    return reduce(x, axis=axis, keepdims=True)


def over_boxes(xp: Any, reduce: Callable[..., Any], x: Any, ranges: Any) -> Any:
    """One reduction for each box of cells. `ranges` has the starts and the lengths on each trailing axis."""
    return _gathering(xp, reduce, x[..., None], ranges)


def _gathering(xp: Any, reduce: Callable[..., Any], x: Any, ranges: Any) -> Any:
    """The last axis collects the cells of each box, so boxes of one size go together."""
    if not ranges:
        return reduce(x, axis=-1)
    (starts, lengths), axis = ranges[0], x.ndim - 1 - len(ranges)
    before, after, parts = x.shape[:axis], x.shape[axis + 1 : -1], []
    for length in sorted(map(int, xp.unique_values(lengths))) or [1]:
        cells = starts[lengths == length][:, None] + xp.arange(length, device=x.device)
        taken = xp.take(x, xp.reshape(cells, (-1,)), axis=axis)
        taken = xp.moveaxis(xp.reshape(taken, (*before, *cells.shape, *after, x.shape[-1])), axis + 1, -2)
        taken = xp.reshape(taken, (*taken.shape[:-2], length * x.shape[-1]))
        parts.append(_gathering(xp, reduce, taken, ranges[1:]))
    return xp.take(xp.concat(parts, axis=axis), xp.argsort(xp.argsort(lengths, stable=True)), axis=axis)
