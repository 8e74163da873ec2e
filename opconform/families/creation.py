"""Calls that make an array from numbers. The cell's dtype is their `dtype` attribute."""

import math
from typing import Any

import numpy as np

from opconform import dtypes as dt
from opconform.families.axes import any_shape, leading
from opconform.families.rearranging import offset
from opconform.inputs import specials
from opconform.inputs.draft import Draft, Tensor, call
from opconform.inputs.source import Source
from opconform.names import VALUE_ASPECTS


def only(s: Source, *aspects: str) -> None:
    """Rejects the other aspects that are about special values: with no data, they would probe nothing."""
    if s.aspect in VALUE_ASPECTS and s.aspect not in ("values", *aspects):
        s.reject()


def _held(s: Source, value: complex) -> Any:
    """The nearest Python scalar that the cell's dtype holds."""
    return np.array(value).astype(s.dtype).astype(np.result_type(value, np.float64)).item()


def filled(s: Source) -> Draft:
    value = s.attr("fill_value", specials.scalars(s.aspect, s.dtype), usual=1)
    return call(shape=s.derived("shape", lambda: any_shape(s)), fill_value=value, dtype=s.dtype.name)


def identity(s: Source) -> Draft:
    only(s, "extremes")
    rows = s.derived("n_rows", lambda: s.size("number of rows"))
    # A square's side counts twice, so it stays short.
    square = rows <= 2**9 + 1 and s.pick("square", (False, True))
    columns = s.derived("n_cols", lambda: None if square else s.size("number of columns"))
    k = s.derived("k", lambda: offset(s, "k", rows if columns is None else columns))
    return call(n_rows=rows, n_cols=columns, k=k, dtype=s.dtype.name)


def matrices_and_diagonal(s: Source) -> Draft:
    batch = leading(s, s.rank((2, 3, 4)) - 2)
    rows, columns = s.size("number of rows"), s.size("number of columns", long=True)
    return call(Tensor((*batch, rows, columns)), k=s.derived("k", lambda: offset(s, "k", min(rows, columns))))


def _integer_range(s: Source) -> tuple[int, int, int]:
    """A start, a step, and how many steps the dtype has room for."""
    info = np.iinfo(s.dtype)
    if s.aspect == "extremes":
        step = s.attr("step", (1, 3, -1, -2, info.max // 8 + 2))
        starts = (info.max - 100, info.min, info.max // 8 + 8, info.max // 2 + 2)
    else:
        step = s.attr("step", (1, 3, -1, -2, 7))
        starts = (0, 5, max(info.min, -20), 100)
    start = s.pick("first value", starts, usual=1)
    return start, step, max(1, (info.max - start if step > 0 else start - info.min) // abs(step))


def _floating_range(s: Source) -> tuple[float, float, int]:
    """Outside `precision`, the numbers have few bits, so that only a wrong formula fails."""
    if s.aspect == "precision":
        steps = [_held(s, step) for step in (0.1, 1 / 3, -0.7, -math.pi, 1e-3)]
        starts = [_held(s, start) for start in (0, 1e3 / 7, 1 / 3, -math.e)]
    else:
        steps, starts = [1, 3, -1, -0.25, 0.5], [0, 5, -20, 2.5]
    step, start = s.attr("step", steps), s.pick("first value", starts, usual=1)
    return start, step, int(min(2.0**20, dt.format_of(s.dtype).max / 4 / max(1, abs(step))))


def ranges(s: Source) -> Draft:
    """`start`, `stop` and `step`. The stop is on the grid only where the grid is exact."""
    integer = not dt.is_inexact(s.dtype)
    only(s, "extremes" if integer else "precision")
    start, step, room = _integer_range(s) if integer else _floating_range(s)
    has_stop = s.derived("stop", lambda: s.pick("stop given", (None, True), usual=1)) is not None
    if not has_stop:
        start = 0
        room = max(1, int(np.iinfo(s.dtype).max // abs(step))) if integer else room
    start = s.derived("start", lambda: start) if has_stop else start
    count = s.size("number of values", long=True, most=room)
    end = s.pick("place of the stop", ("on the grid", "between two values"), usual=1)
    if end == "on the grid" and s.aspect != "precision":
        stop = start + count * step
    else:
        stop = start + (count - 1) * step + ((1 if step > 0 else -1) if integer else step / 2)
        # With no value, the stop lies on the wrong side of the start.
        stop = stop if count else start - step
    if integer and not np.iinfo(s.dtype).min <= stop <= np.iinfo(s.dtype).max:
        s.reject()
    start, last = (
        (start, s.derived("stop", lambda: stop)) if has_stop else (s.derived("start", lambda: stop), None)
    )
    draft = call(start=start, stop=last, step=step, dtype=s.dtype.name)
    return draft.set(optional=step < 0 and s.dtype.kind == "u")


_INTERVALS = {
    "values": ((0, 1), (-3, 2.5), (7, -20), (2, 2)),
    "precision": ((0, math.pi), (-1 / 3, 1e3 / 7), (100.1, 101.9), (1e-3, -1e-2 / 3)),
}


def intervals(s: Source) -> Draft:
    """`start`, `stop`, `num` and `endpoint`, with ends that the dtype holds."""
    only(s, "precision")
    ends: Any = s.pick("interval", _INTERVALS.get(s.aspect, _INTERVALS["values"]), usual=1)
    if s.dtype.kind == "c":
        ends = complex(ends[0], 0.5), complex(ends[1], -ends[0])
    return call(
        start=s.derived("start", lambda: _held(s, ends[0])),
        stop=s.derived("stop", lambda: _held(s, ends[1])),
        num=s.derived("num", lambda: s.size("number of values", long=True)),
        dtype=s.dtype.name,
        endpoint=s.attr("endpoint", (True, False)),
    )
