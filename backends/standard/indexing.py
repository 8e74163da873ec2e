"""Rows for the operators that read or write at indices."""

from typing import Any

from opconform.backends.standard.statistics import HALF_ACCUMULATOR
from opconform.backends.standard.table import direct, extra

direct("take", "take_along_axis")


@extra("scatter_add", native=True, claims=HALF_ACCUMULATOR)
def scatter_add(xp: Any, x: Any, indices: Any, updates: Any, *, axis: int) -> Any:
    y = xp.asarray(x, copy=True)
    xp.add.at(xp.moveaxis(y, axis, 0), indices, xp.moveaxis(updates, axis, 0))
    return y


@extra("embedding", native=True)
def embedding(xp: Any, indices: Any, weight: Any) -> Any:
    return xp.take(weight, indices, axis=0)


@extra("one_hot")
def one_hot(xp: Any, indices: Any, *, num_classes: int, axis: int, dtype: str) -> Any:
    rows = xp.zeros((indices.size, num_classes), dtype=getattr(xp, dtype))
    rows[xp.arange(indices.size), xp.reshape(indices, (-1,))] = 1
    return xp.moveaxis(xp.reshape(rows, (*indices.shape, num_classes)), -1, axis)
