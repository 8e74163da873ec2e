"""MindSpore's reductions, scans, searches and sorts."""

from typing import Any

from opconform.backends.lazy import Lazy
from opconform.backends.mindspore.table import kernel, some_axes, total_dtype

ms = Lazy("mindspore")
mnp = Lazy("mindspore.numpy")
nn = Lazy("mindspore.nn")
ops = Lazy("mindspore.ops")


def _axes(x: Any, axis: Any) -> Any:
    return tuple(range(x.ndim)) if axis is None else some_axes(axis)


def _reducing(name: str) -> Any:
    def reduce(x: Any, *, axis: Any, keepdims: bool) -> Any:
        return getattr(ops, name)(x, some_axes(axis), keepdims)

    return reduce


def _spread(name: str) -> Any:
    def spread(x: Any, *, axis: Any, correction: float, keepdims: bool) -> Any:
        if correction != int(correction):
            raise NotImplementedError("The correction is a whole number.")
        return getattr(ops, name)(x, some_axes(axis), int(correction), keepdims)

    return spread


def _scanning(name: str) -> Any:
    def scan(x: Any, *, axis: int | None, dtype: str | None = None) -> Any:
        return getattr(ops, name)(x, axis or 0, total_dtype(x, dtype))

    return scan


for _name in ("all", "any", "argmax", "argmin", "mean"):
    kernel(_name)(_reducing(_name))
kernel("max")(_reducing("amax"))
kernel("min")(_reducing("amin"))
kernel("var")(_spread("var"))
kernel("std")(_spread("std"))
kernel("cumulative_sum")(_scanning("cumsum"))
kernel("cumulative_prod")(_scanning("cumprod"))


@kernel("sum")
def total(x: Any, *, axis: Any, keepdims: bool, dtype: str | None = None) -> Any:
    return ops.sum(x, some_axes(axis), keepdims, dtype=total_dtype(x, dtype))


@kernel("prod")
def prod(x: Any, *, axis: Any, keepdims: bool, dtype: str | None = None) -> Any:
    return ops.prod(x, _axes(x, axis) if keepdims else some_axes(axis), keepdims, total_dtype(x, dtype))


@kernel("logsumexp")
def logsumexp(x: Any, *, axis: Any, keepdims: bool) -> Any:
    return ops.logsumexp(x, _axes(x, axis), keepdims)


@kernel("count_nonzero")
def count_nonzero(x: Any, *, axis: Any, keepdims: bool) -> Any:
    return ops.count_nonzero(x, _axes(x, axis), keepdims, ms.int64)


@kernel("median")
def median(x: Any, *, axis: Any, keepdims: bool) -> Any:
    if not isinstance(axis, int) or x.shape[axis] % 2 == 0:
        raise NotImplementedError("ops.median takes one axis, and gives the lower of two middle elements.")
    return ops.median(x, axis, keepdims)[0]


@kernel("diff")
def diff(x: Any, *, axis: int, n: int, prepend: Any, append: Any) -> Any:
    return (ops.diff if n == 1 else mnp.diff)(x, n, axis, prepend, append)


@kernel("softmax")
def softmax(x: Any, *, axis: int) -> Any:
    return ops.softmax(x, axis)


@kernel("log_softmax")
def log_softmax(x: Any, *, axis: int) -> Any:
    return ops.log_softmax(x, axis)


@kernel("sort")
def sort(x: Any, *, axis: int, descending: bool) -> Any:
    return ops.sort(x, axis, descending)[0]


@kernel("argsort")
def argsort(x: Any, *, axis: int, descending: bool) -> Any:
    return ops.argsort(x, axis, descending)


@kernel("top_k")
def top_k(x: Any, *, k: int, axis: int, largest: bool, sorted: bool = True) -> Any:
    return ops.topk(x, k, axis, largest, sorted)


@kernel("searchsorted")
def searchsorted(x1: Any, x2: Any, *, side: str) -> Any:
    return ops.searchsorted(x1, x2, right=side == "right")


@kernel("nonzero")
def nonzero(x: Any) -> Any:
    return ops.unstack(ops.nonzero(x), 1)


@kernel("isin")
def isin(x1: Any, x2: Any, *, invert: bool) -> Any:
    return mnp.isin(x1, x2, invert)


@kernel("unique_values")
def unique_values(x: Any) -> Any:
    return ops.unique(x.reshape(-1))[0]


@kernel("unique_inverse")
def unique_inverse(x: Any) -> Any:
    values, inverse = ops.unique(x.reshape(-1))
    return values, inverse.reshape(x.shape)
