"""Operators that make an array from numbers or from a pattern.

`dtype` is required, since the default dtypes are each implementation's own.
"""

from fractions import Fraction
from math import ceil

import numpy as np

from opconform.reference.steps import Array

__all__ = ["arange", "eye", "full", "linspace", "meshgrid", "tril", "triu"]


def arange(*, start: float, stop: float | None = None, step: float = 1, dtype: str) -> Array:
    """`start + i*step` for `ceil((stop - start) / step)` values of `i`. With no `stop`, from 0 up to `start`.

    A floating `stop` is never so close to one of the values that rounding could change their number.
    A negative step is optional in an unsigned dtype.
    """
    if stop is None:
        start, stop = 0, start
    count = max(0, ceil((Fraction(stop) - Fraction(start)) / Fraction(step)))
    i = np.indices((count,), np.uint64)[0]
    if np.issubdtype(dtype, np.integer):
        # Modular arithmetic holds every product and sum whose end result is in range.
        return np.asarray(i * (int(step) % 2**64) + int(start) % 2**64).astype(dtype)
    return np.asarray(start + i.astype(dtype) * step, dtype)


def linspace(*, start: complex, stop: complex, num: int, dtype: str, endpoint: bool = True) -> Array:
    """`num` evenly spaced values from `start` to `stop`, which is the last of them only with `endpoint`."""
    share = np.arange(num).astype(dtype) / max(num - 1 if endpoint else num, 1)
    return np.asarray((1 - share) * start + share * stop, dtype)


def full(*, shape: tuple[int, ...], fill_value: complex, dtype: str) -> Array:
    """One value everywhere. It is a Python scalar that the dtype holds exactly."""
    return np.array([fill_value], dtype).repeat(np.prod(shape, dtype=int)).reshape(shape)


def _diagonals(rows: int, columns: int) -> Array:
    """The number of the diagonal that each element is on."""
    i, j = np.indices((rows, columns), sparse=True)
    return np.asarray(j - i)


def eye(*, n_rows: int, n_cols: int | None = None, k: int = 0, dtype: str) -> Array:
    """Ones on diagonal `k`, counted upwards, and zeros elsewhere. With no `n_cols`, it is square."""
    return np.asarray(_diagonals(n_rows, n_rows if n_cols is None else n_cols) == k, dtype)


def _kept(x: Array, mask: Array) -> Array:
    y = np.zeros_like(x)
    np.copyto(y, x, where=mask)
    return y


def tril(x: Array, *, k: int = 0) -> Array:
    """Each matrix with zeros above diagonal `k`, counted upwards."""
    return _kept(x, _diagonals(x.shape[-2], x.shape[-1]) <= k)


def triu(x: Array, *, k: int = 0) -> Array:
    """Each matrix with zeros below diagonal `k`, counted upwards."""
    return _kept(x, _diagonals(x.shape[-2], x.shape[-1]) >= k)


def meshgrid(*arrays: Array, indexing: str = "xy") -> tuple[Array, ...]:
    """Each 1-D array along its own axis of a grid. `"xy"`, unlike `"ij"`, swaps the first two."""
    axes = list(range(len(arrays)))
    if indexing == "xy":
        axes[:2] = axes[:2][::-1]
    places = np.indices([len(arrays[axis]) for axis in axes])
    return tuple(array[places[axis]] for array, axis in zip(arrays, axes, strict=True))
