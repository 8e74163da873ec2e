"""Layers of a small LeNet-like network on images of ones, with results that follow from counting."""

import numpy as np

from opconform.dtypes import Array
from opconform.spec import Example


def _ones(*shape: int) -> Array:
    return np.ones(shape, np.float32)


def _filters(count: int, *shape: int) -> Array:
    """Filter `i` holds nothing but `i % 3 - 1`, so its result is that times the number of real cells."""
    return (np.arange(count, dtype=np.float32) % 3 - 1).reshape(count, *[1] * len(shape)) * _ones(*shape)


def _conv2d(
    channels: int, filters: int, size: tuple[int, int], rows: list[int], columns: list[int], **attrs: str
) -> Example:
    """A 5 by 5 window. `rows` and `columns` count its real cells at each position."""
    cells = channels * np.outer(rows, columns)
    expected = (_filters(filters, *cells.shape) * cells)[None].astype(np.float32)
    return Example((_ones(1, channels, *size), _filters(filters, channels, 5, 5)), expected, attrs)


def _same(size: int) -> list[int]:
    return [3, 4, *[5] * (size - 4), 4, 3]


CONV1D = (Example((_ones(1, 120, 6), _filters(240, 120, 4)), 480 * _filters(240, 3)[None]),)
CONV2D = (
    _conv2d(6, 16, (16, 5), [5] * 12, [5]),
    _conv2d(10, 16, (6, 5), [5] * 2, [5]),
    _conv2d(10, 16, (16, 10), [5] * 12, [5] * 6),
    _conv2d(10, 6, (6, 10), _same(6), _same(10), padding="same"),
    _conv2d(20, 20, (20, 10), _same(20), _same(10), padding="same"),
    _conv2d(20, 20, (20, 1), _same(20), [1], padding="same"),
    Example((_ones(1, 3, 4, 4), _ones(2, 3, 3, 3)), 27 * _ones(1, 2, 2, 2)),
)

# Counting along the rows, the maximum of a window is its last cell.
_COUNTING = np.arange(60, dtype=np.float32).reshape(1, 1, 6, 10)
_BY_FOUR = {"kernel_size": (4, 4), "stride": (4, 4)}
MAX_POOL2D = (
    Example((_ones(1, 16, 12, 6),), _ones(1, 16, 3, 1), _BY_FOUR),
    Example((_ones(1, 6, 6, 10),), _ones(1, 6, 1, 2), _BY_FOUR),
    Example((_COUNTING,), np.array([[[[33, 37]]]], np.float32), _BY_FOUR),
    Example((_ones(1, 20, 20, 10),), _ones(1, 20, 14, 4), {"kernel_size": (7, 7), "stride": (1, 1)}),
)
