"""Resizing images, and its gradient."""

from math import prod
from typing import Any, NamedTuple

import numpy as np

from opconform.reference.geometry import Ints
from opconform.reference.steps import Array

__all__ = ["resize", "resize_grad"]


class Taps(NamedTuple):
    """Along an axis of `size` cells, output i is the sum of `weights[:, i]` times the cells `cells[:, i]`."""

    size: int
    cells: Array
    weights: Array

    def read(self, x: Array) -> Array:
        """Resamples the last axis, and swaps it with the one before."""
        return np.asarray(self._weighted(x.take(self.cells, axis=-1)).sum(axis=-2).mT)

    def spread(self, y: Array) -> Array:
        """The transpose of `read` along the last axis, with the same swap."""
        terms, rows = self._weighted(y[..., None, :]), prod(y.shape[:-1])
        total = np.zeros(rows * self.size, terms.dtype)
        np.add.at(total, (np.arange(rows)[:, None] * self.size + self.cells.ravel()).ravel(), terms.ravel())
        return total.reshape(*y.shape[:-1], self.size).mT

    def _weighted(self, values: Array) -> Array:
        """A cell of no weight is not read, even if it holds NaN."""
        terms: Array = values * self.weights
        np.copyto(terms, 0, where=self.weights == 0)
        return terms


def positions(size: int, count: int, coordinates: str) -> tuple[Array, int]:
    """Where each of `count` outputs lies among `size` cells, as numerators and their denominator."""
    if not size or not count:
        raise NotImplementedError("an empty image")
    i = np.arange(count)
    if coordinates == "half_pixel":
        return (2 * i + 1) * size - count, 2 * count
    if coordinates == "asymmetric":
        return i * size, count
    if coordinates == "align_corners":
        return i * (size - 1), max(count - 1, 1)
    raise ValueError(f'coordinates is "half_pixel", "asymmetric" or "align_corners", not {coordinates!r}')


def nearest(size: int, count: int, coordinates: str) -> tuple[Array, Array]:
    """The cell that each output takes, and whether it lies exactly on the border to the cell before."""
    numerators, denominator = positions(size, count, coordinates)
    cells, rest = np.divmod(2 * numerators + (coordinates != "asymmetric") * denominator, 2 * denominator)
    return cells, (rest == 0) & (cells > 0)


def taps(size: int, count: int, mode: str, coordinates: str, dtype: np.dtype[Any]) -> Taps:
    if mode == "nearest":
        return Taps(size, nearest(size, count, coordinates)[0][None], np.ones((1, count), dtype))
    if mode != "bilinear":
        raise ValueError(f'mode is "nearest" or "bilinear", not {mode!r}')
    numerators, denominator = positions(size, count, coordinates)
    low, rest = np.divmod(np.clip(numerators, 0, (size - 1) * denominator), denominator)
    weights = np.stack([denominator - rest, rest]).astype(np.promote_types(dtype, np.float32)) / denominator
    return Taps(size, np.stack([low, np.minimum(low + 1, size - 1)]), weights.astype(dtype))


def resize(x: Array, *, size: Ints, mode: str = "nearest", coordinates: str = "half_pixel") -> Array:
    """Resamples (batch, channels, height, width) to `size`, by "nearest" or "bilinear", with no antialiasing.

    Of `m` outputs over `n` cells, number `i` lies at `(i + 0.5) n / m - 0.5` ("half_pixel"), `i n / m`
    ("asymmetric") or `i (n - 1) / (m - 1)` ("align_corners"), clamped to the image. "nearest" rounds that
    down if the coordinates are asymmetric, and otherwise to the nearest cell, halves upward.
    """
    axes = zip(x.shape[2:], size, strict=True)
    if mode == "nearest":
        rows, columns = (nearest(n, m, coordinates)[0] for n, m in axes)
        return x.take(rows, axis=2).take(columns, axis=3)
    down, across = (taps(n, m, mode, coordinates, x.dtype) for n, m in axes)
    return down.read(across.read(x))


def resize_grad(
    dy: Array, x: Array, *, size: Ints, mode: str = "nearest", coordinates: str = "half_pixel"
) -> Array:
    """Each cell receives the gradients of the outputs that read it, times its weights in them."""
    if dy.shape != (*x.shape[:2], *size):
        raise ValueError(f"the result has shape {(*x.shape[:2], *size)}, not {dy.shape}")
    down, across = (taps(n, m, mode, coordinates, dy.dtype) for n, m in zip(x.shape[2:], size, strict=True))
    return down.spread(across.spread(dy))
