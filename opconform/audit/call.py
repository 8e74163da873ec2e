"""What a planted fault has to work with: one call's tensors, and the right kernel."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Any

import numpy as np

from opconform import dtypes as dt
from opconform.case import Case, Form
from opconform.dtypes import Array
from opconform.judge import composite
from opconform.judge.rule import Outputs, Reference, evaluate, outputs, wide_expected
from opconform.judge.verdict import Expectation
from opconform.spec import Op

Results = list[Array]
Change = Callable[[Array], Array]


class RefusedError(Exception):
    """The reference refuses the inputs or attributes that a fault made of valid ones."""


def is_composite(op: Op) -> bool:
    return op.accuracy.description.startswith(composite().description)


@cache
def _without_bounds(op: Op) -> Op:
    """The composite rule's values alone are those of the widened reference, at a tenth of the cost."""

    def expect(reference: Reference, case: Case, _: object) -> Outputs:
        return outputs(evaluate(reference, case), lambda value, _: wide_expected(value, case))

    return replace(op, accuracy=replace(op.accuracy, expect=expect), undefined=None)


@dataclass
class Answer:
    """The right kernel on one case: the reference, rounded once. Every fault on the case shares it."""

    op: Op
    case: Case

    @cached_property
    def expectation(self) -> Expectation:
        return Expectation(self.op, self.case, frozenset())

    @cached_property
    def unrounded(self) -> Outputs:
        if is_composite(self.op):
            return Expectation(_without_bounds(self.op), self.case, frozenset()).outputs
        return self.expectation.outputs

    @cached_property
    def results(self) -> Results:
        return [np.asarray(dt.round_to(one.value, one.dtype)) for one in self.unrounded.each]

    def rejects(self, results: Results) -> bool:
        return self.expectation.judge(results, self.expectation.outputs.many).mismatch is not None


def flatten(form: Form, args: Sequence[Any], kwargs: Mapping[str, Any]) -> list[Array]:
    """The inverse of `Form.arguments`."""
    found = {i: kwargs[name] for name, i in form.keywords.items()}
    for slot, arg in zip(form.positional, args, strict=True):
        found |= {slot: arg} if isinstance(slot, int) else dict(zip(slot, arg, strict=True))
    return [found[i] for i in range(len(found))]


def same(a: Sequence[Array], b: Sequence[Array]) -> bool:
    return len(a) == len(b) and all(
        x is y or (x.shape == y.shape and x.dtype == y.dtype and x.tobytes() == y.tobytes())
        for x, y in zip(a, b, strict=True)
    )


@dataclass
class Call:
    answer: Answer
    # As the kernel receives them: views into buffers with guard bands.
    tensors: list[Array]
    # What the kernel keeps from one call to the next.
    memory: dict[Any, Any] = field(default_factory=dict)

    @property
    def op(self) -> Op:
        return self.answer.op

    @property
    def case(self) -> Case:
        return self.answer.case

    def right(self, tensors: list[Array] | None = None, form: Form | None = None) -> Results:
        """Fresh copies of the right results, for this call or for one with other tensors or attributes."""
        answer, tensors = self.answer, self.tensors if tensors is None else tensors
        if form is not None or not same(tensors, self.case.tensors):
            plain = [np.array(tensor, order="C") for tensor in tensors]
            answer = Answer(self.op, replace(self.case.with_tensors(plain), form=form or self.case.form))
        try:
            return [np.array(result, order="C") for result in answer.results]
        except (ValueError, IndexError, NotImplementedError) as error:
            raise RefusedError from error

    def reading(self, change: Change, which: Iterable[int] | None = None) -> Results:
        """The results of a kernel that misreads some tensors, by default all that hold data."""
        tensors = list(self.tensors)
        for i in self.case.data if which is None else which:
            tensors[i] = np.asarray(change(np.array(tensors[i], order="C")), tensors[i].dtype)
        return self.right(tensors)

    def writing(self, change: Change, kinds: str = "biufc") -> Results:
        """The results of a kernel that miswrites its outputs of these kinds of dtype."""
        return [np.asarray(change(y), y.dtype) if dt.kind(y.dtype) in kinds else y for y in self.right()]

    def setting(self, **attrs: Any) -> Results:
        """The results of a kernel that takes other values for some attributes."""
        return self.right(form=self.case.form._replace(attrs=self.case.form.attrs | attrs))

    def spoiled(self, output: int = -1, element: int = -1) -> Results:
        """The right results, but for one element that is off by a quarter or more."""
        results = self.right()
        if (flat := results[output].reshape(-1)).size:
            y = flat[element]
            if not dt.is_inexact(flat.dtype):
                flat[element] = not y if flat.dtype.kind == "b" else y ^ 1
            else:
                flat[element] = 0 if not np.isfinite(y) else 0.75 * y if abs(y) > 2 else y + 1
        return results
