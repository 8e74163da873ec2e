"""Sums, products, extremes and moments along axes."""

import numpy as np

from opconform.reference.probabilities import (
    cross_entropy,
    cross_entropy_grad,
    log_softmax,
    log_softmax_grad,
    logsumexp,
    logsumexp_grad,
    mse_loss,
    mse_loss_grad,
    softmax,
    softmax_grad,
)
from opconform.reference.rows import Axes, comparable, count, from_rows, spread, to_rows
from opconform.reference.steps import Array

__all__ = [
    "cross_entropy", "cross_entropy_grad", "cumulative_prod", "cumulative_sum", "cumulative_sum_grad", "diff",
    "log_softmax", "log_softmax_grad", "logsumexp", "logsumexp_grad", "max", "max_grad", "mean", "mean_grad",
    "median", "median_grad", "min", "mse_loss", "mse_loss_grad", "prod", "prod_grad", "softmax",
    "softmax_grad", "std", "sum", "sum_grad", "var", "var_grad",
]  # fmt: skip


def _cast(x: Array, dtype: str | None) -> Array:
    default = {"i": np.int64, "u": np.uint64}.get(x.dtype.kind, x.dtype)
    return x.astype(default if dtype is None else dtype, copy=False)


def _fold(operation: np.ufunc, x: Array, axis: Axes, keepdims: bool) -> Array:
    return np.asarray(operation.reduce(to_rows(x, axis, keepdims), axis=-1, dtype=x.dtype))


def sum(x: Array, *, axis: Axes = None, dtype: str | None = None, keepdims: bool = False) -> Array:
    """The sum, after a cast to `dtype`. Without one, integers give int64 or uint64."""
    return _fold(np.add, _cast(x, dtype), axis, keepdims)


def prod(x: Array, *, axis: Axes = None, dtype: str | None = None, keepdims: bool = False) -> Array:
    """The product, after a cast to `dtype`. Without one, integers give int64 or uint64."""
    return _fold(np.multiply, _cast(x, dtype), axis, keepdims)


def mean(x: Array, *, axis: Axes = None, keepdims: bool = False) -> Array:
    """The arithmetic mean, which is NaN for no elements."""
    return np.asarray(sum(x, axis=axis, keepdims=keepdims) / count(x, axis))


def _scanned_axis(x: Array, axis: int | None) -> int:
    if axis is None and x.ndim != 1:
        raise ValueError("axis may be left out only for a 1-D input")
    return axis or 0


def _scan(operation: np.ufunc, x: Array, axis: int | None, include_initial: bool) -> Array:
    axis = _scanned_axis(x, axis)
    rows = operation.accumulate(np.moveaxis(x, axis, -1), axis=-1, dtype=x.dtype)
    if include_initial:
        rows = np.concatenate([np.full((*rows.shape[:-1], 1), operation.identity, x.dtype), rows], axis=-1)
    return np.moveaxis(rows, -1, axis)


def cumulative_sum(
    x: Array, *, axis: int | None = None, dtype: str | None = None, include_initial: bool = False
) -> Array:
    """Running sums, in the dtype of `sum`. `include_initial` puts a 0 first. `axis=None` is for 1-D input."""
    return _scan(np.add, _cast(x, dtype), axis, include_initial)


def cumulative_prod(
    x: Array, *, axis: int | None = None, dtype: str | None = None, include_initial: bool = False
) -> Array:
    """Running products, in the dtype of `prod`. `include_initial` puts a 1 first."""
    return _scan(np.multiply, _cast(x, dtype), axis, include_initial)


def _deviations(x: Array, axis: Axes) -> Array:
    deviations: Array = x - np.sum(x, axis=axis, keepdims=True) / count(x, axis)
    return deviations


def _freedom(x: Array, axis: Axes, correction: float) -> float:
    return count(x, axis) - correction if count(x, axis) > correction else np.nan


def var(x: Array, *, axis: Axes = None, correction: float = 0.0, keepdims: bool = False) -> Array:
    """The squared deviations from the mean over `n - correction`, or NaN where that is not positive."""
    squares: Array = np.sum(np.square(_deviations(x, axis)), axis=axis, keepdims=keepdims)  # type: ignore[call-overload]
    return squares / _freedom(x, axis, correction)


def std(x: Array, *, axis: Axes = None, correction: float = 0.0, keepdims: bool = False) -> Array:
    """The square root of `var`."""
    return np.sqrt(var(x, axis=axis, correction=correction, keepdims=keepdims))


def max(x: Array, *, axis: Axes = None, keepdims: bool = False) -> Array:
    """The greatest element. NaN propagates, and an empty reduced axis is invalid."""
    rows = to_rows(x, axis, keepdims)
    return np.take_along_axis(rows, comparable(rows).argmax(-1, keepdims=True), -1)[..., 0]


def min(x: Array, *, axis: Axes = None, keepdims: bool = False) -> Array:
    """The least element. NaN propagates, and an empty reduced axis is invalid."""
    rows = to_rows(x, axis, keepdims)
    return np.take_along_axis(rows, comparable(rows).argmin(-1, keepdims=True), -1)[..., 0]


def _middle_ranks(n: int) -> tuple[int, int]:
    if n == 0:
        raise ValueError("no elements have no median")
    return (n - 1) // 2, n // 2


def middle(x: Array, *, axis: Axes = None, keepdims: bool = False) -> tuple[Array, ...]:
    """The middle element in sorted order, or the middle two. They are NaN if any element is."""
    rows = np.sort(comparable(to_rows(x, axis, keepdims))).astype(x.dtype, copy=False)
    ranks = dict.fromkeys(_middle_ranks(rows.shape[-1]))
    return tuple(np.where(np.isnan(rows[..., -1]), rows[..., -1], rows[..., rank]) for rank in ranks)


def median(x: Array, *, axis: Axes = None, keepdims: bool = False) -> Array:
    """The middle element, or the mean of the middle two. NaN propagates, and an empty axis is invalid."""
    ends = middle(x, axis=axis, keepdims=keepdims)
    return ends[0] if len(ends) == 1 else np.asarray((ends[0] + ends[1]) / 2)


def diff(
    x: Array, *, axis: int = -1, n: int = 1, prepend: Array | None = None, append: Array | None = None
) -> Array:
    """Next minus current along `axis`, `n` times over, after `prepend` and `append` are joined on."""
    rows = np.concatenate([np.moveaxis(one, axis, -1) for one in (prepend, x, append) if one is not None], -1)
    if n > rows.shape[-1]:
        raise NotImplementedError("the standard gives no length for more differences than elements")
    for _ in range(n):
        rows = rows[..., 1:] - rows[..., :-1]
    return np.moveaxis(rows, -1, axis)


def sum_grad(dy: Array, x: Array, *, axis: Axes = None, keepdims: bool = False) -> Array:
    """Each element receives the gradient of its sum."""
    return spread(dy, x, axis)


def mean_grad(dy: Array, x: Array, *, axis: Axes = None, keepdims: bool = False) -> Array:
    """Each element receives an equal share of the gradient of its mean."""
    return spread(dy / count(x, axis), x, axis)


def prod_grad(dy: Array, x: Array, *, axis: Axes = None, keepdims: bool = False) -> Array:
    """`dy` times the product of the other elements, zeros included."""
    rows = to_rows(x, axis)
    before, after = (_scan(np.multiply, r, -1, True)[..., :-1] for r in (rows, rows[..., ::-1]))
    return np.asarray(spread(dy, x, axis) * from_rows(before * after[..., ::-1], x, axis))


def var_grad(
    dy: Array, x: Array, *, axis: Axes = None, correction: float = 0.0, keepdims: bool = False
) -> Array:
    """`2 * dy * (x - mean(x)) / (n - correction)`."""
    dx: Array = 2 * spread(dy, x, axis) * _deviations(x, axis) / _freedom(x, axis, correction)
    return dx


def cumulative_sum_grad(
    dy: Array, x: Array, *, axis: int | None = None, include_initial: bool = False
) -> Array:
    """Each element receives the sum of `dy` from its own place on."""
    axis = _scanned_axis(x, axis)
    rows = np.moveaxis(dy, axis, -1)[..., int(include_initial) :]
    dx = np.moveaxis(_scan(np.add, rows[..., ::-1], -1, False)[..., ::-1], -1, axis)
    if dx.shape != x.shape:
        raise ValueError(f"shape {dy.shape} is not that of the running sums of {x.shape}")
    return dx


def _sent_to(places: Array, dy: Array, x: Array, axis: Axes) -> Array:
    """`dy` at one place in each row, and zero elsewhere."""
    chosen = from_rows(np.arange(count(x, axis)) == places[..., None], x, axis)
    return np.where(chosen, spread(dy, x, axis), np.zeros((), dy.dtype))


def max_grad(dy: Array, x: Array, *, axis: Axes = None, keepdims: bool = False) -> Array:
    """The greatest element receives `dy`. Equal ones may share it in any way."""
    return _sent_to(comparable(to_rows(x, axis)).argmax(-1), dy, x, axis)


def median_grad(dy: Array, x: Array, *, axis: Axes = None, keepdims: bool = False) -> Array:
    """The middle element receives `dy`, or the middle two half each. Equal ones may share in any way."""
    order = np.argsort(comparable(to_rows(x, axis)))
    low, high = (_sent_to(order[..., rank], dy / 2, x, axis) for rank in _middle_ranks(order.shape[-1]))
    return np.asarray(low + high)
