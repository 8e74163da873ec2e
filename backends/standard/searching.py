"""Searching, sorting and sets."""

from typing import Any

from opconform.backends.standard.table import direct, extra, standard

direct("argmax", "argmin", "all", "any", "count_nonzero", "nonzero", "searchsorted", "isin")
direct("unique_all", "unique_counts", "unique_inverse", "unique_values")


def _lacks_descending(xp: Any) -> bool:
    """NumPy and CuPy sort one way only, and CuPy spells stability as a `kind`."""
    return getattr(xp, "__name__", "") in ("numpy", "cupy")


@standard("sort")
def sort(xp: Any, x: Any, *, axis: int, descending: bool, stable: bool) -> Any:
    if not _lacks_descending(xp):
        return xp.sort(x, axis=axis, descending=descending, stable=stable)
    y = xp.sort(x, axis=axis, kind="stable" if stable else None)
    return xp.flip(y, axis=axis) if descending else y


@standard("argsort")
def argsort(xp: Any, x: Any, *, axis: int, descending: bool, stable: bool) -> Any:
    if not _lacks_descending(xp):
        return xp.argsort(x, axis=axis, descending=descending, stable=stable)
    order = xp.argsort(
        xp.flip(x, axis=axis) if descending else x, axis=axis, kind="stable" if stable else None
    )
    return x.shape[axis] - 1 - xp.flip(order, axis=axis) if descending else order


@extra("top_k")
def top_k(xp: Any, x: Any, *, k: int, axis: int, largest: bool, sorted: bool) -> Any:
    order = argsort(xp, x, axis=axis, descending=largest, stable=False)
    if k > x.shape[axis]:
        raise ValueError(f"k = {k} is more than the length of the axis")
    indices = order[(*[slice(None)] * (axis % x.ndim), slice(k), ...)]
    return xp.take_along_axis(x, indices, axis=axis), indices
