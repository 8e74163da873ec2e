"""The rule for repeated differences."""

from dataclasses import replace

import numpy as np

from opconform import dtypes as dt
from opconform.dtypes import Array
from opconform.judge.elementwise import exact
from opconform.judge.latitude import or_any
from opconform.judge.rule import Rule, widen
from opconform.reference import diff


def _fused(y: Array, x: Array, *, axis: int = -1, n: int = 1, **ends: Array) -> Array:
    """That is, each subtraction rounds once. From n = 2 on, the intermediates may be wider instead."""
    if n < 2 or not dt.is_inexact(y.dtype):
        return np.array(False)
    joined = widen(diff(x, axis=axis, n=0, **ends))
    size = np.moveaxis(abs(joined), axis, -1)
    for _ in range(n):
        size = size[..., 1:] + size[..., :-1]
    v, io = diff(joined, axis=axis, n=n), dt.format_of(y.dtype)
    e = (n + 1) * min(io.u, dt.format_of(dt.FLOAT32).u) * np.moveaxis(size, -1, axis) + io.ulp(v)
    return np.asarray((y == dt.round_to(v, y.dtype)) | ((abs(y - v) <= e) & np.isfinite(e)))


def successive() -> Rule:
    return replace(or_any(exact(), _fused), arithmetic=True)
