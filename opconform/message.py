"""The text of a failure."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from opconform import dtypes as dt
from opconform.case import Case
from opconform.dtypes import Array
from opconform.judge.verdict import Mismatch
from opconform.spec import Op

SHOWN_VALUES = 12
SHOWN_TENSORS = 6


def _number(value: Any, dtype: dt.DType) -> str:
    """Enough digits to tell the value from its neighbours in `dtype`."""
    if dtype.name in dt.FLOATS and (held := np.asarray(value)).dtype == dtype and dt.has_payload(held):
        return f"nan({held.view(f'u{dtype.itemsize}'):#x})"
    if dtype == dt.BFLOAT16:
        return str(float(f"{float(value):.4g}"))
    text = str(np.asarray(value).astype(dtype)[()])
    # NumPy writes float16 from 1000 up with an exponent.
    return str(float(text)) if dtype == np.float16 else text


def _values(tensor: Array) -> str:
    if not tensor.size:
        return ""
    flat = tensor.ravel()
    if tensor.size > 1 and flat.tobytes() == flat[:1].tobytes() * tensor.size:
        return f": all {_number(flat[0], tensor.dtype)}"
    if tensor.size > SHOWN_VALUES:
        return ""
    shown = np.array([_number(value, tensor.dtype) for value in flat], object).reshape(tensor.shape)
    return ": " + str(shown.tolist()).replace("'", "")


def _place(wrong: Array, shape: tuple[int, ...]) -> str:
    """Where the wrong elements lie."""
    size = int(np.prod(shape))
    if wrong.size == size:
        return f"all {size} elements"
    count = f"{wrong.size} of {size} elements"
    if wrong[-1] - wrong[0] + 1 == wrong.size and (wrong[0] == 0 or wrong[-1] == size - 1):
        return f"{count}, the {'first' if wrong[0] == 0 else 'last'}"
    spans = [
        ":" if np.ptp(index) + 1 == length else f"{index.min()}:{index.max() + 1}"
        for index, length in zip(np.unravel_index(wrong, shape), shape, strict=True)
    ]
    return f"{count}, scattered" if set(spans) == {":"} else f"{count}, all within [{', '.join(spans)}]"


def _comparison(mismatch: Mismatch, many: bool) -> Iterable[tuple[str, str]]:
    got, expected, wrong = mismatch.got, mismatch.expected, mismatch.wrong
    if many and not mismatch.claim:
        yield "output", str(mismatch.output)
    if got is None or expected is None or wrong is None:
        return
    at = wrong[:1]
    y, v = got.ravel()[at[0]], expected.value.ravel()[at[0]]
    e = 0 if expected.allowance is None else expected.allowance(at)[0]
    if mismatch.claim and got.dtype == np.int8:
        return
    if got.size > 1:
        index = ", ".join(map(str, np.unravel_index(at[0], got.shape)))
        yield "wrong", f"{_place(wrong, got.shape)}; shown at [{index}]"
    yield "got", _number(y, got.dtype)
    wanted = _number(dt.round_to(np.asarray(v), got.dtype)[()], got.dtype)
    if e == 0 or not np.isfinite(v):
        yield "expected", f"{wanted}  (exact for these inputs)" if dt.is_inexact(got.dtype) else wanted
    else:
        error = abs(np.asarray(y).astype(expected.value.dtype) - v)
        yield "expected", wanted
        rounding = "" if mismatch.claim else f" before rounding to {got.dtype}"
        yield "allowed", f"{float(e):.3g}{rounding}; the error is {float(error):.3g}"


def describe(
    op: Op, case: Case, mismatch: Mismatch, conditions: Iterable[str] = (), notes: Iterable[str] = ()
) -> str:
    """A headline, then a table of the inputs and the wrong value."""
    headline, *more = mismatch.problem.splitlines()
    said = "; ".join(conditions)
    if headline == "Wrong":
        headline = f"Wrong {said}" if said else "Wrong values"
    elif said:
        headline = f"{headline.rstrip('.')} ({said})"
    tensors = case.later if case.later and mismatch.stage in ("second", "in place") else case.tensors
    rows = [
        (name, f"{t.dtype}{list(t.shape)}, {case.layouts.get(i, 'contiguous')}{_values(t)}")
        for i, (name, t) in enumerate(zip(case.form.names(op.signature), tensors, strict=True))
    ]
    if len(rows) > SHOWN_TENSORS:
        rows = [*rows[: SHOWN_TENSORS - 2], ("...", f"{len(rows)} tensors in all"), rows[-1]]
    if attrs := {
        name: value for name, value in case.form.attrs.items() if name not in op.signature.optional_tensors
    }:
        rows.append(("attrs", ", ".join(f"{name}={value!r}" for name, value in attrs.items())))
    rows += _comparison(mismatch, mismatch.output > 0)
    rows += [("note", note) for note in notes]
    return "\n".join([f"{headline.rstrip('.')}.", *more, *(f"{label:<9} {text}" for label, text in rows)])
