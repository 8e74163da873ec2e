"""Rules for answers that depend on an order, which ties and NaN leave partly open."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from opconform.dtypes import Array
from opconform.judge.arithmetic import Arithmetic
from opconform.judge.elementwise import exact
from opconform.judge.latitude import or_any
from opconform.judge.rule import Claim, Rule, properties
from opconform.reference import searchsorted
from opconform.reference.rows import comparable, to_rows
from opconform.reference.sets import occurrences


def _same(a: Array, b: Array) -> Array:
    return np.asarray((a == b) | ((a != a) & (b != b)))


def _gathered(rows: Array, indices: Array) -> tuple[Array, Array]:
    """The elements at `indices`, and where an index is in range."""
    inside = (indices >= 0) & (indices < rows.shape[-1])
    return np.take_along_axis(rows, indices if inside.all() else np.where(inside, indices, 0), -1), inside


def _distinct(indices: Array) -> Array:
    ordered = np.sort(indices)
    return np.asarray((ordered[..., 1:] != ordered[..., :-1]).all(-1, keepdims=True))


def _orders(rows: Array, descending: bool) -> Iterator[Array]:
    """The rows sorted with NaN last, with NaN first, and by IEEE 754's total order, which heeds its sign."""
    ordered, nan, step = np.sort(rows), rows != rows, -1 if descending else 1
    yield ordered[..., ::step]
    for first in (nan, nan & np.signbit(rows)) if nan.any() else ():
        places = (np.arange(rows.shape[-1]) - first.sum(-1, keepdims=True)) % rows.shape[-1]
        yield np.take_along_axis(ordered, places, -1)[..., ::step]


def _leads(values: Array, rows: Array, descending: bool, *, any_order: bool = False) -> Array:
    """Whether each row of `values` is how the sorted row begins."""
    arranged = np.sort if any_order else np.asarray
    values, k = arranged(values), values.shape[-1]
    matches = [
        _same(values, arranged(one[..., :k])).all(-1, keepdims=True) for one in _orders(rows, descending)
    ]
    return np.asarray(np.any(matches, axis=0))


def _last(x: Array, axis: int) -> Array:
    return comparable(np.moveaxis(x, axis, -1))


def _sorted(y: Array, x: Array, *, axis: int = -1, descending: bool = False, **_: Any) -> Array:
    """NaN may sort last, first, or by its sign."""
    return np.moveaxis(_leads(_last(y, axis), _last(x, axis), descending), -1, axis)


def sorted_values() -> Rule:
    return or_any(exact(), _sorted)


def _sorts(y: Array, x: Array, *, axis: int = -1, descending: bool = False, stable: bool = True) -> Array:
    """Any permutation passes that sorts, with NaN last, first, or by its sign. With `stable`, equal values
    keep their order, though -0 may count as less than 0."""
    indices, rows = _last(y, axis), _last(x, axis)
    values, inside = _gathered(rows, indices)
    right = inside.all(-1, keepdims=True) & _distinct(indices) & _leads(values, rows, descending)
    if stable:
        this, following = values[..., :-1], values[..., 1:]
        lesser, greater = (following, this) if descending else (this, following)
        tied = (this == following) & ~(np.signbit(lesser) & ~np.signbit(greater))
        right &= ~(tied & (indices[..., :-1] > indices[..., 1:])).any(-1, keepdims=True)
    return np.moveaxis(right, -1, axis)


def sorting_indices() -> Rule:
    return or_any(exact().indexing(), _sorts)


def _best(
    y: Array, x: Array, *, axis: int = -1, largest: bool = True, sorted: bool = True, **_: Any
) -> Array:
    """NaN may count as the greatest value, as the least, or by its sign."""
    return np.moveaxis(_leads(_last(y, axis), _last(x, axis), largest, any_order=not sorted), -1, axis)


def _points_at_values(
    _: Arithmetic, outputs: tuple[Array, Array], x: Array, *, axis: int = -1, **attrs: Any
) -> Iterator[Claim]:
    """Any indices pass that are distinct and gather the values."""
    values, indices = (_last(output, axis) for output in outputs)
    gathered, inside = _gathered(_last(x, axis), indices)
    yield Claim("0 <= indices < length", inside, True)
    yield Claim("No index repeats", _distinct(indices), True)
    yield Claim("x[indices] == values", gathered, values)


def best_few() -> Rule:
    """For `(values, indices)` of the greatest or least elements."""
    return or_any(exact().indexing(1), _best, others_open=True).also(_points_at_values)


def _at_nan(y: Array, x: Array, *, axis: int | None = None, keepdims: bool = False) -> Array:
    """Of several NaNs, any may be chosen."""
    chosen, inside = _gathered(to_rows(x, axis, keepdims), y[..., None])
    return np.asarray((inside & (chosen != chosen))[..., 0])


def extreme_index() -> Rule:
    return or_any(exact().indexing(), _at_nan)


def _inserts(y: Array, x1: Array, x2: Array, *, sorter: Array | None = None, **_: Any) -> Array:
    """NaN may go to either end. Where there is a -0, a zero may go anywhere among the zeros."""
    low, high = (searchsorted(x1, x2, side=side, sorter=sorter) for side in ("left", "right"))
    signed = (x2 == 0) & (np.signbit(x2) | ((x1 == 0) & np.signbit(x1)).any())
    return np.asarray(np.where(x2 != x2, (y == 0) | (y == len(x1)), signed & (low <= y) & (y <= high)))


def insertion_points() -> Rule:
    return or_any(exact().indexing(), _inserts)


def _unwidened(x: Array, arithmetic: Arithmetic) -> Array:
    """The same values in a type that is quick to sort."""
    real = np.dtype(np.float32 if arithmetic.io.p <= 24 else np.float64)
    return x.astype({"f": real, "c": np.result_type(real, np.complex64)}.get(x.dtype.kind, x.dtype))


def distinct_values(*fields: str) -> Rule:
    """For the distinct values, followed by `fields`: some of "indices", "inverse" and "counts"."""

    def claims(arithmetic: Arithmetic, outputs: Any, x: Array) -> Iterator[Claim]:
        """The right values in any order, and indices and counts that agree with that order."""
        got = dict(zip(("values", *fields), outputs if fields else [outputs], strict=True))
        x, got["values"] = _unwidened(x, arithmetic), _unwidened(got["values"], arithmetic)
        values, indices, counts = occurrences(x)
        in_order = (got["values"] == values).all()
        order, nan = np.arange(len(values)) if in_order else np.argsort(got["values"]), values != values
        yield Claim("sort(values) == the distinct values", got["values"][order], values)
        if "counts" in got:
            yield Claim("counts == occurrences of each value", got["counts"][order], counts)
        if "indices" in got:
            firsts = got["indices"][order]
            # One NaN is as good as another.
            firsts[nan], indices[nan] = np.sort(firsts[nan]), np.sort(indices[nan])
            yield Claim("indices == first occurrence of each value", firsts, indices)
        if "inverse" in got:
            rebuilt, inside = _gathered(got["values"], got["inverse"].ravel())
            yield Claim("0 <= inverse_indices < len(values)", inside, True)
            yield Claim("values[inverse_indices] == x", rebuilt.reshape(x.shape), x)

    rule = properties(claims, arithmetic=False)
    return rule.indexing(*range(1, len(fields) + 1)) if fields else rule
