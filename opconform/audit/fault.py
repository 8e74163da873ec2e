"""A fault: one way to make a right kernel of any operator wrong."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from opconform import dtypes as dt
from opconform.audit.call import Answer, Call, Change, RefusedError, Results
from opconform.case import Case
from opconform.dtypes import Array
from opconform.inputs.paints import Paint
from opconform.spec import Op

Inject = Callable[[Call], Results]
When = Callable[[Case], Any]


@dataclass(frozen=True)
class Fault:
    # A class of docs/audit.md.
    group: str
    name: str
    # Where it should show. They are tried first, and they choose its witnesses.
    aspects: tuple[str, ...]
    inject: Inject
    # Elsewhere the kernel is right.
    when: When = lambda case: True
    # NumPy's letters for the kinds of dtype that it can occur in, and any further condition on the cell.
    kinds: str = "biufc"
    suits: Callable[[Op, str], Any] = lambda op, dtype: True
    # Witness values made for this fault, in place of those of its aspects.
    paints: tuple[Paint, ...] = ()
    # Whether it does harm on a case. For faults that only the trial's own guards reveal, which must not
    # be their own witness.
    harms: Callable[[Answer], Any] | None = None
    # It must be caught unless it is exempt, whatever the witnesses say.
    required: bool = False

    def fits(self, op: Op, dtype: str) -> bool:
        return dt.kind(np.dtype(dtype)) in self.kinds and bool(self.suits(op, dtype))


def reads(change: Change) -> Inject:
    return lambda call: call.reading(change)


def writes(change: Change, kinds: str = "fc") -> Inject:
    return lambda call: call.writing(change, kinds)


def unforgiving(inject: Inject) -> Inject:
    """Where the fault leaves shapes that do not fit or an index out of range, the kernel has no result."""

    def failing(call: Call) -> Results:
        try:
            return inject(call)
        except (RefusedError, TypeError):
            return []

    return failing


def on_parts(function: Callable[[Array, dt.Format], Any]) -> Change:
    """`function` on the widened real values of an array, or on each part of complex ones."""

    def change(x: Array) -> Array:
        part = dt.real_part(x.dtype)
        values = x.reshape(-1).view(part).astype(dt.wide(part))
        changed = dt.round_to(np.asarray(function(values, dt.format_of(part))), part)
        return changed.view(x.dtype).reshape(x.shape)

    return change


def data(case: Case) -> list[Array]:
    return [case.tensors[i] for i in case.data]


def required(case: Case) -> list[int]:
    """The data tensors that every call has."""
    return [i for i in case.data if i not in case.form.keywords.values()]


def longest(x: Array) -> int:
    """The longest axis, and the last of equals."""
    return max(range(x.ndim), key=lambda axis: (x.shape[axis], axis))


def length(x: Array) -> int:
    return max(x.shape, default=0) if x.size else 0


def longer_than(n: int) -> When:
    return lambda case: any(length(x) > n for x in data(case))


def rows(x: Array) -> Array:
    """A view with the longest axis last."""
    return x.swapaxes(longest(x), -1) if x.ndim else x.reshape(1)
