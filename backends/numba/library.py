"""The operators that Numba implements. A kernel names only the attributes that Numba supports."""

from typing import Any

import numpy as np

from opconform import dtypes as dt
from opconform.backends.numba.claims import IN_EACH_KIND, library

_UFUNCS = """
abs acos acosh add asin asinh atan atan2 atanh bitwise_and bitwise_invert bitwise_left_shift bitwise_or
bitwise_right_shift bitwise_xor cbrt ceil conj copysign cos cosh divide equal exp exp2 expm1 floor
floor_divide fmod greater greater_equal hypot isfinite isinf isnan less less_equal log log10 log1p log2
logaddexp logical_and logical_not logical_or logical_xor maximum minimum multiply negative nextafter
not_equal positive pow reciprocal remainder sign signbit sin sinh sqrt square subtract tan tanh trunc
"""
_OTHERS = "all any imag max mean median min prod real round std var"


def _calling(function: Any) -> Any:
    if getattr(function, "nin", 1) == 1:
        return lambda x: np.asarray(function(x))
    return lambda x1, x2: np.asarray(function(x1, x2))


def _searchsorted(x1: Any, x2: Any, side: str) -> Any:
    # Numba takes the side as a literal.
    return np.searchsorted(x1, x2, "left") if side == "left" else np.searchsorted(x1, x2, "right")


for _name in (_UFUNCS + _OTHERS).split():
    _function = getattr(np, _name)
    # The loops that broadcast take some 15 seconds to compile at rank 4.
    library(_name, _calling(_function), ranks=range(3) if getattr(_function, "nin", 1) > 1 else None)

IN_EACH_KIND.add("relu")
library("relu", lambda x: np.asarray(np.maximum(x, x.dtype.type(0))))
library("clip", lambda x, min, max: np.clip(x, min, max), checked=True, ranks=[1, 2])
library("where", lambda condition, x1, x2: np.where(condition, x1, x2), ranks=range(3))

library("sum", lambda x, axis: np.asarray(np.sum(x, axis=axis)), attrs={"axis": [0, 1]})
library("cumulative_sum", lambda x: np.cumsum(x), ranks=1)
library("cumulative_prod", lambda x: np.cumprod(x), ranks=1)
library("diff", lambda x, n: np.diff(x, n))
library("argmax", lambda x, axis: np.asarray(np.argmax(x, axis)))
library("argmin", lambda x, axis: np.asarray(np.argmin(x, axis)))
library("count_nonzero", lambda x: np.asarray(np.count_nonzero(x)))
library("nonzero", lambda x: np.nonzero(x))
library("searchsorted", _searchsorted)
library("sort", lambda x: np.sort(x))
library("argsort", lambda x: np.argsort(x, kind="mergesort"), ranks=1)
library("unique_values", lambda x: np.unique(x), dt.REALS)
library("isin", lambda x1, x2, invert: np.isin(x1, x2, invert=invert))

library("take", lambda x, indices, axis: np.take(x, indices, axis))
library("take_along_axis", lambda x, indices: np.take_along_axis(x, indices, -1))
library("broadcast_to", lambda x, shape: np.broadcast_to(x, shape))
library("expand_dims", lambda x, axis: np.expand_dims(x, axis), attrs={"axis": [0, 1, -1]})
library("flip", lambda x: np.flip(x))
library("moveaxis", lambda x, source, destination: np.moveaxis(x, source, destination))
library("permute_dims", lambda x, axes: np.transpose(x, axes))
library("matrix_transpose", lambda x: np.swapaxes(x, -1, -2))
library("repeat", lambda x, repeats: np.repeat(x, repeats))
library("reshape", lambda x, shape: np.reshape(np.ascontiguousarray(x), shape))
library("roll", lambda x, shift: np.roll(x, shift))
library("tril", lambda x, k: np.tril(x, k))
library("triu", lambda x, k: np.triu(x, k))
