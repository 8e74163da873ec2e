"""The values that belong to one aspect alone, and tables of their combinations."""

import itertools
import math
from functools import cache
from typing import Any

import numpy as np

from opconform import dtypes as dt
from opconform.dtypes import Array, DType

ORDINARY = (1.0, 0.5, 2.0, 3.0, 0.3, 2.5)
# Past this many combinations a table is a sample of them.
TABLE_ROWS = 2**13


def _both_signs(*values: float) -> list[float]:
    # A product with -1 would leave the sign of NaN as it is.
    return [signed for value in values for signed in (value, -value)]


def own_values(aspect: str, dtype: DType) -> list[Any]:
    """The boundary values that `aspect` is about, for a real dtype or the parts of a complex one."""
    if dtype.kind == "b":
        return [False, True]
    if dtype.kind in "iu":
        info = np.iinfo(dtype)
        edges = [2**bits + step for bits in (7, 8, 15, 16, 24, 31, 32, 53, 60, 63) for step in (-1, 1)]
        wanted = [info.min, info.max, info.min + 1, info.max - 1, *edges, *(-edge for edge in edges)]
        return [value for value in dict.fromkeys(wanted) if info.min <= value <= info.max]
    f = dt.format_of(dtype)
    whole = [2.0**f.p - 1, 2.0 ** (f.p - 1) + 1, *(2.0**bits for bits in (31, 63) if 2.0**bits < f.max)]
    return {
        "nan": _both_signs(math.nan),
        "inf": _both_signs(math.inf),
        "zeros": [-0.0, 0.0],
        "subnormal": _both_signs(f.s, 3 * f.s, f.tiny / 2, f.tiny - f.s),
        "extremes": _both_signs(f.max, f.max / 2, f.tiny, 1.5 * f.max**0.5, f.tiny**0.5 / 2, *whole),
    }[aspect]


def holds(aspect: str, values: Array) -> bool:
    """Whether any of `values` is of the kind that `aspect` is about."""
    if not dt.is_inexact(values.dtype):
        return bool((abs(values.astype(np.float64)) > 120).any())
    f = dt.format_of(values.dtype)
    x = np.stack([values.real, values.imag]) if values.dtype.kind == "c" else values.astype(np.float64)
    size = abs(x)
    masks = {
        "nan": np.isnan(x),
        "inf": np.isinf(x),
        "zeros": x == 0,
        "subnormal": (size > 0) & (size < f.tiny),
    }
    return bool(masks.get(aspect, (size > f.max**0.25) | ((size > 0) & (size < f.tiny**0.25))).any())


def _partners(aspect: str, dtype: DType, operands: int) -> list[Any]:
    """What the special values meet: ordinary ones, and in pairs the specials that they conflict with."""
    if not dt.is_inexact(dtype):
        return [] if dtype.kind == "b" else [0, 1, 2, 3, 7, *([-1, -2, -3, -7] if dtype.kind == "i" else [])]
    f = dt.format_of(dtype)
    conflicts = {
        "nan": _both_signs(math.inf),
        "inf": [-0.0, f.max, -f.max],
        "zeros": _both_signs(f.tiny),
        "subnormal": _both_signs(2.0**f.p),
    }
    return [*_both_signs(*ORDINARY), 0.0, *(conflicts.get(aspect, []) if operands > 1 else [])]


@cache
def table(aspect: str, dtype: DType, operands: int) -> Array:
    """One row for each operand. Every column holds one of the aspect's own values."""
    part = dt.real_part(dtype)
    width = operands * (2 if dtype.kind == "c" else 1)
    own = own_values(aspect, part)
    values = np.array([*own, *_partners(aspect, part, width)], np.float64 if dt.is_inexact(part) else part)
    rng = np.random.default_rng(0)
    if len(values) ** width <= TABLE_ROWS:
        picks = np.array(list(itertools.product(range(len(values)), repeat=width)))
        picks = rng.permutation(picks[(picks < len(own)).any(axis=1)])
    else:
        picks = rng.integers(0, len(values), (TABLE_ROWS, width))
        picks[np.arange(TABLE_ROWS), rng.integers(0, width, TABLE_ROWS)] = rng.integers(
            0, len(own), TABLE_ROWS
        )
    return np.ascontiguousarray(values[picks].astype(part)).view(dtype).T.copy()


def scalars(aspect: str, dtype: DType) -> list[Any]:
    """Python scalars for an attribute such as a fill value, each held exactly by `dtype`. Zero is first."""
    part = dt.real_part(dtype)
    if dtype.kind == "b":
        return [False, True]
    if dtype.kind in "iu":
        own = own_values(aspect, dtype)
        return [0, own[1], own[0], own[1] // 8 + 8] if aspect == "extremes" else [0, 1, 7, max(own[0], -3)]
    if aspect in ("nan", "inf", "zeros", "subnormal", "extremes"):
        values = (own_values(aspect, part) * 2)[:2] + own_values(aspect, part)[-1:]
    else:
        values = [1 / 3, -math.pi, 1e3 / 7] if aspect == "precision" else [1.0, -3.0, 2.5]
    held = [float(value) for value in np.array([0.0, *values]).astype(part)]
    return [0, *(complex(v, held[1]) if dtype.kind == "c" else v for v in held[1:])]
