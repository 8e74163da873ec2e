"""Cases of the opt-in aspects, each derived from a valid case."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from opconform import dtypes as dt
from opconform.case import Case
from opconform.dtypes import DType
from opconform.inputs.draft import Draft
from opconform.inputs.layouts import SCALAR

# The dtypes that promote to each one when they meet it.
NARROWER = {
    "int16": ("int8", "uint8"),
    "int32": ("int8", "uint16"),
    "int64": ("int32", "uint32"),
    "uint16": ("uint8",),
    "uint32": ("uint16",),
    "uint64": ("uint8", "uint32"),
    "float32": ("float16",),
    "float64": ("float32",),
    "complex64": ("float32",),
    "complex128": ("complex64", "float64"),
}


def _swapped(case: Case, index: int, tensor: Any, **fields: Any) -> Case:
    tensors = [*case.tensors[:index], tensor, *case.tensors[index + 1 :]]
    return replace(case.with_tensors(tensors), **fields)


def _suspects(case: Case) -> Iterator[Case]:
    attrs = case.form.attrs
    for i, tensor in enumerate(case.tensors):
        if tensor.ndim > 1:
            # As many elements as before, so that a check of sizes alone lets it through.
            yield _swapped(case, i, tensor.reshape(tensor.shape[::-1]))
        for axis, length in enumerate(tensor.shape):
            if length > 1:
                # One longer, one shorter, and a single cell that could be taken to broadcast.
                for size in dict.fromkeys((length + 1, length - 1, 1)):
                    yield _swapped(case, i, tensor.take(range(size), axis, mode="wrap"))
            if len(case.tensors) == 1 and "axis" in attrs:
                yield _swapped(case, i, tensor.take([], axis))
        if i not in case.data and tensor.dtype.kind in "iu":
            longest = max(max(other.shape, default=0) for other in case.tensors)
            for index in (longest, -longest - 1) if tensor.dtype.kind == "i" else (longest,):
                yield _swapped(case, i, np.full_like(tensor, index))
    if isinstance(attrs.get("axis"), int) and case.tensors:
        rank = max(tensor.ndim for tensor in case.tensors)
        # The last two wrap round to the case's own axis.
        for axis in (rank, -rank - 1, rank + 1, attrs["axis"] + 2 * rank, attrs["axis"] - 2 * rank):
            yield replace(case, form=case.form._replace(attrs=attrs | {"axis": axis}))


def invalid(case: Case, reference: Callable[..., Any]) -> Iterator[Case]:
    """Mismatched shapes, axes and indices out of range, and empty axes: those that the reference refuses."""
    for suspect in _suspects(case):
        try:
            suspect.form.call(reference, suspect.tensors)
        except (ValueError, IndexError):
            yield replace(suspect, aspect="errors", validity="invalid")
        except NotImplementedError:
            continue


def promoted(case: Case, draft: Draft, supports: Callable[[str], bool]) -> Iterator[Case]:
    """Each operand in turn in a narrower dtype or as a Python scalar. The result keeps the cell's dtype."""
    if not draft.promotes or len(case.data) < 2:
        return
    for i in case.data[:3]:
        values = case.tensors[i]
        for name in filter(supports, NARROWER.get(case.dtype.name, ())):
            yield _swapped(case, i, _narrowed(values, np.dtype(name)), aspect="promotion")
        if draft.elementwise and values.size:
            scalar = np.array(values.flat[0])
            yield _swapped(case, i, scalar, aspect="promotion", layouts={i: SCALAR})


def _narrowed(values: dt.Array, dtype: DType) -> dt.Array:
    if values.dtype.kind == "c" and dtype.kind != "c":
        values = values.real
    return (abs(values) if dtype.kind == "u" else values).astype(dtype)
