"""Ways to lay a tensor out in memory, each as a view of a flat buffer with guard bands at both ends."""

from collections.abc import Callable
from functools import cache, lru_cache
from math import prod
from typing import NamedTuple

import numpy as np

from opconform import dtypes as dt
from opconform.dtypes import Array, DType
from opconform.inputs.draft import Shape

# A whole number of cache lines in any dtype, so that a guard band keeps the buffer's alignment.
GUARD = 64


class View(NamedTuple):
    """`buffer[start:stop].reshape(stored)[cut]`, with its axes permuted, and then broadcast."""

    start: int
    stored: Shape
    cut: tuple[slice, ...] | None = None
    axes: tuple[int, ...] | None = None
    broadcast: Shape | None = None
    writeable: bool = True

    @property
    def stop(self) -> int:
        return self.start + prod(self.stored)


def _permuted(shape: Shape, order: list[int]) -> View:
    """Stored with the axes in `order`."""
    return View(GUARD, tuple(shape[i] for i in order), axes=tuple(order.index(i) for i in range(len(shape))))


def _cut(shape: Shape, axis: int, length: int, part: slice) -> View:
    stored, index = list(shape), [slice(None)] * len(shape)
    stored[axis], index[axis] = length, part
    return View(GUARD, tuple(stored), tuple(index))


def _repeated(shape: Shape, axis: int) -> View:
    return _cut(shape, axis, 1, slice(None))._replace(broadcast=shape)


# By name: the least rank at which it differs from the others, and its view of a shape.
LAYOUTS: dict[str, tuple[int, Callable[[Shape], View]]] = {
    "transposed": (2, lambda s: _permuted(s, [*range(len(s) - 2), len(s) - 1, len(s) - 2])),
    "sliced": (1, lambda s: _cut(s, -1, 2 * s[-1], slice(None, None, 2))),
    "channels-last": (3, lambda s: _permuted(s, [0, *range(2, len(s)), 1])),
    "reversed": (1, lambda s: _cut(s, -1, s[-1], slice(None, None, -1))),
    "zero-stride": (1, lambda s: _repeated(s, 0)),
    "offset": (0, lambda s: View(GUARD + 1, s)),
    "row-padded": (2, lambda s: _cut(s, -1, s[-1] + 3, slice(1, s[-1] + 1))),
    "read-only": (0, lambda s: View(GUARD, s, writeable=False)),
    "column-major": (3, lambda s: _permuted(s, list(reversed(range(len(s)))))),
    "outer-sliced": (2, lambda s: _cut(s, 0, 2 * s[0], slice(None, None, 2))),
    "outer-reversed": (2, lambda s: _cut(s, 0, s[0], slice(None, None, -1))),
    "inner-zero-stride": (2, lambda s: _repeated(s, -1)),
}
REPEATING = ("zero-stride", "inner-zero-stride")
BACKWARDS = ("reversed", "outer-reversed")
# Under `promotion`: a 0-d tensor that the kernel receives as a Python scalar.
SCALAR = "Python scalar"


def fits(layout: str, shape: Shape) -> bool:
    return len(shape) >= LAYOUTS[layout][0] and 0 not in shape


@lru_cache(maxsize=4096)
def view_of(layout: str | None, shape: Shape) -> View:
    return View(GUARD, shape) if layout is None else LAYOUTS[layout][1](shape)


@cache
def _band(dtype: DType) -> Array:
    """Large and finite, so that reading it spoils a sum and wins a maximum."""
    if dtype.kind == "b":
        return np.arange(GUARD) % 3 < 2
    return np.full(GUARD, dt.format_of(dtype).max * 0.83 if dt.is_inexact(dtype) else 91, dtype)


def buffer(values: Array, view: View) -> Array:
    """The flat buffer whose view holds `values`. All else in it is guard band."""
    band = _band(values.dtype)
    if view.start == GUARD and view.cut is None and view.axes is None:
        return np.concatenate((band, values.ravel(), band))
    flat = np.full(view.stop + GUARD, band[0], values.dtype)
    target = flat[view.start : view.stop].reshape(view.stored)[view.cut or ...]
    target = target.transpose(view.axes) if view.axes else target
    target[...] = values[tuple(map(slice, target.shape))]
    return flat


def repeat(values: Array, layout: str) -> Array:
    """`values` made constant along the axis that a zero-stride layout does not store."""
    stored = view_of(layout, values.shape).stored
    return np.broadcast_to(values[tuple(map(slice, stored))], values.shape).copy()
