"""Inputs of products. Ordinary values leave every range within a few hundred factors, or reach zero."""

from functools import cache, partial

import numpy as np

from opconform import dtypes as dt
from opconform.dtypes import Array
from opconform.inputs.draft import Draft
from opconform.inputs.source import Family, Source
from opconform.reference.rows import Axes, from_rows, to_rows

# How many factors of a row may differ from 1 in magnitude, and the longest row of integers left as it is.
KEPT, SHORT = 48, 8
GOLDEN = (5**0.5 - 1) / 2


@cache
def _places(length: int) -> Array:
    """The last, the first, then places spread between them."""
    spread = (np.arange(4 * KEPT) * GOLDEN % 1 * length).astype(int)
    return np.array(list(dict.fromkeys([length - 1, *spread]))[:KEPT])


def _units(rows: Array) -> Array:
    """The nearest of 1, -1, i and -i. Multiplying by them is exact, and losing one still shows."""
    if rows.dtype.kind != "c":
        return np.asarray(np.sign(rows))
    mostly_real = abs(rows.real) >= abs(rows.imag)
    return np.asarray(np.where(mostly_real, np.sign(rows.real), 1j * np.sign(rows.imag)))


def _in_range(axis: Axes, x: Array) -> Array:
    """Each row with as many of its factors as keep every partial product in range, and units for the rest."""
    rows = to_rows(x, axis)
    if not dt.is_inexact(x.dtype):
        # A product of odd numbers never wraps to zero.
        return x | 1 if rows.shape[-1] > SHORT else x
    if not x.size:
        return x
    places, f = _places(rows.shape[-1]), dt.format_of(x.dtype)
    tamed = np.where(np.isfinite(rows), _units(rows), rows).astype(x.dtype)
    sizes = abs(rows[..., places].astype(np.complex128))
    bits = np.log2(np.where(np.isfinite(sizes) & (sizes > 0), sizes, 1))
    up, down = (np.cumsum(np.maximum(side * bits, 0), -1) for side in (1, -1))
    # The margin is for an upstream gradient. One factor alone is always in range.
    fits = (np.maximum(up, down) <= -f.emin * 3 / 4) | (np.cumsum(bits != 0, -1) <= 1)
    tamed[..., places] = np.where(fits, rows[..., places], tamed[..., places])
    return from_rows(tamed, x, axis)


@cache
def factors(inner: Family) -> Family:
    """`inner`, a family of one tensor and `axis`, with values whose products along it can be judged."""

    def family(s: Source) -> Draft:
        draft = inner(s)
        draft.tensors[0] = draft.tensors[0]._replace(adjust=partial(_in_range, draft.form.attrs["axis"]))
        return draft

    return family
