"""A cell's real plan and trial, set up to try many kernels on each case."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from opconform import message
from opconform.audit.call import Answer, Call, RefusedError, Results, flatten
from opconform.audit.fault import Inject
from opconform.backend import Backend
from opconform.cell import Cell, Options
from opconform.rig import Rig, rigged
from opconform.spec import Op
from opconform.trial import Finding


class BrokenFaultError(RuntimeError):
    """An injector raised. That is a bug in the audit, and must not count as a catch."""


def injected(inject: Inject, call: Call) -> Results:
    """Where a fault would make the call invalid, the kernel is right."""
    try:
        return inject(call)
    except RefusedError:
        return call.right()
    except Exception as error:
        raise BrokenFaultError(f"{type(error).__name__}: {error}") from error


def describe(answer: Answer) -> str:
    case = answer.case
    shapes = [
        f"{list(x.shape)}{f' {case.layouts[i]}' if i in case.layouts else ''}"
        for i, x in enumerate(case.tensors)
    ]
    return f"{case.aspect}: {', '.join([*shapes[:4], *(f'{k}={v!r}' for k, v in case.form.attrs.items())])}"


@dataclass
class Bench:
    rig: Rig

    def answers(self, wanted: Callable[[str], Any]) -> Iterator[Answer]:
        """The planned cases of the wanted aspects."""
        for step in self.rig.steps:
            if wanted(step.aspect):
                yield Answer(self.rig.cell.op, self.rig.case(step))

    def run(self, kernel: Callable[..., Any], answer: Answer) -> Finding | None:
        expectation = None if answer.case.validity == "invalid" else answer.expectation
        findings = replace(self.rig.trial, function=kernel).run(answer.case, expectation).findings
        return findings[0] if findings else None

    def message(self, answer: Answer, finding: Finding) -> str:
        return message.describe(answer.op, answer.case, finding.mismatch)

    def run_injected(self, inject: Inject, answer: Answer) -> Finding | None:
        memory: dict[Any, Any] = {}
        errors = []

        def kernel(*args: Any, **kwargs: Any) -> Any:
            try:
                results = injected(inject, Call(answer, flatten(answer.case.form, args, kwargs), memory))
            except BrokenFaultError as error:
                errors.append(error)
                raise
            single = answer.case.validity == "invalid" or not answer.expectation.outputs.many
            return results[0] if single and len(results) == 1 else tuple(results)

        finding = self.run(kernel, answer)
        if errors:
            raise errors[0]
        return finding


@contextmanager
def bench(
    op: Op, dtype: str, seed: int, without: Sequence[str] = (), also: Sequence[str] = ()
) -> Iterator[Bench]:
    """The level 0 cell of a kernel that takes every attribute and dtype."""
    backend = Backend("audit")
    backend.op(op)(lambda *args, **kwargs: None)
    cell = Cell(backend, backend.platforms[0], "eager", op, dtype)
    with rigged(cell, Options(seed, 0, tuple(without), tuple(also))) as rig:
        yield Bench(rig)
