"""Rows for the operators that read or write at indices."""

from typing import Any

from opconform.backends.standard.manipulation import SUMS_IN_PLACE
from opconform.backends.standard.table import extra


@extra("scatter_add", native=True, claims=SUMS_IN_PLACE)
def scatter_add(xp: Any, x: Any, indices: Any, updates: Any, *, axis: int) -> Any:
    y = xp.asarray(x, copy=True)
    xp.add.at(xp.moveaxis(y, axis, 0), indices, xp.moveaxis(updates, axis, 0))
    return y
