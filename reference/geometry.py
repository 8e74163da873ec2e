"""Which cells of an image each window reads, for any number of spatial axes."""

from collections.abc import Sequence
from functools import lru_cache, reduce
from math import prod
from typing import NamedTuple

import numpy as np

from opconform.reference.steps import Array

Ints = tuple[int, ...]
Pads = tuple[tuple[int, int], ...]
Padding = str | Pads


class Axis(NamedTuple):
    """Windows along one axis. Each starts `stride` cells after the last and reads every `dilation`-th."""

    size: int
    kernel: int
    stride: int
    dilation: int
    before: int
    after: int
    outputs: int

    def positions(self) -> Array:
        """The cell under each tap of each window, as (kernel, outputs). Padding lies outside the size."""
        taps = np.arange(self.kernel) * self.dilation - self.before
        return np.asarray(taps[:, None] + np.arange(self.outputs) * self.stride)


def span(kernel: int, dilation: int) -> int:
    return (kernel - 1) * dilation + 1


def axes(
    sizes: Ints, kernel: Ints, stride: Ints, padding: Padding, dilation: Ints, ceil_mode: bool = False
) -> tuple[Axis, ...]:
    if not len(sizes) == len(kernel) == len(stride) == len(dilation):
        raise ValueError(f"{len(stride)} spatial axes are needed, each with its kernel, stride and dilation")
    found = []
    for i, (size, k, step, gap) in enumerate(zip(sizes, kernel, stride, dilation, strict=True)):
        if not isinstance(padding, str):
            before, after = padding[i]
        elif padding in ("valid", "same"):
            total = max((size - 1) // step * step + span(k, gap) - size, 0) if padding == "same" else 0
            before, after = total // 2, total - total // 2
        else:
            raise ValueError(f'padding is "valid", "same" or a pair for each spatial axis, not {padding!r}')
        room = before + size + after - span(k, gap)
        if min(before, after, room, size - 1, k - 1) < 0:
            raise NotImplementedError("a negative pad, an empty image or window, or a window too large")
        count = room // step + 1
        if ceil_mode and room % step and count * step < before + size:
            count += 1
        found.append(Axis(size, k, step, gap, before, after, count))
    return tuple(found)


class Windows(NamedTuple):
    """`cells[tap, window]` indexes a flattened image. The index past its end stands for padding."""

    cells: Array
    image: Ints
    counts: Ints

    @classmethod
    def of(cls, positions: Sequence[Array], image: Ints) -> "Windows":
        """From each axis's positions, as (taps, windows)."""
        cells, real = np.zeros((1, 1), np.intp), np.ones((1, 1), bool)
        for at, size in zip(positions, image, strict=True):
            shape = (cells.shape[0] * at.shape[0], cells.shape[1] * at.shape[1])
            cells = (cells[:, None, :, None] * size + at[:, None, :]).reshape(shape)
            real = (real[:, None, :, None] & ((at >= 0) & (at < size))[:, None, :]).reshape(shape)
        return cls(np.where(real, cells, prod(image)), image, tuple(at.shape[1] for at in positions))

    @property
    def real(self) -> Array:
        return np.asarray(self.cells < prod(self.image))

    def gather(self, x: Array) -> Array:
        """(batch, channels, *image) to (batch, channels, taps, windows), with zeros for padding."""
        if x.shape[2:] != self.image:
            raise ValueError(f"the image is {self.image}, not {x.shape[2:]}")
        flat = np.zeros((*x.shape[:2], prod(self.image) + 1), x.dtype)
        flat[..., :-1] = x.reshape(*x.shape[:2], prod(self.image))
        return flat.take(self.cells, axis=-1)

    def scatter(self, taps: Array) -> Array:
        """The transpose of `gather`: each cell receives the sum of the taps that lie on it."""
        planes, cells = taps.shape[:2], prod(self.image) + 1
        index = np.arange(prod(planes))[:, None] * cells + self.cells.ravel()
        total = np.zeros(prod(planes) * cells, taps.dtype)
        np.add.at(total, index.ravel(), np.broadcast_to(taps, planes + self.cells.shape).ravel())
        return total.reshape(*planes, cells)[..., :-1].reshape(planes + self.image)

    def flat(self, y: Array) -> Array:
        """One value for each window, (batch, channels, *counts), as a single tap."""
        if y.shape[2:] != self.counts:
            raise ValueError(f"there are {self.counts} windows, not {y.shape[2:]}")
        return y.reshape(*y.shape[:2], 1, prod(self.counts))

    def shaped(self, y: Array) -> Array:
        return y.reshape(y.shape[:2] + self.counts)


# A bound runs a reference several times on one geometry, and a geometry meets many kinds of values.
@lru_cache(maxsize=32)
def windows(along: tuple[Axis, ...]) -> Windows:
    return Windows.of([axis.positions() for axis in along], tuple(axis.size for axis in along))


def outer(factors: Sequence[Array]) -> Array:
    return reduce(np.multiply.outer, factors)
