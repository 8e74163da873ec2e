"""The verdict on each fault of one cell: caught, missed or inert."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from opconform.audit import call_faults, formula_faults, memory_faults, size_faults, value_faults
from opconform.audit.bench import Bench, BrokenFaultError, bench, describe, injected
from opconform.audit.call import Answer, Call, RefusedError, same
from opconform.audit.exemptions import exemption
from opconform.audit.fault import Fault
from opconform.audit.rows import HONEST, ROUNDED_ONCE, Row, Status
from opconform.audit.witnesses import witnesses
from opconform.spec import Op


def faults(op: Op, dtype: str) -> list[Fault]:
    modules = (size_faults, value_faults, memory_faults, formula_faults)
    every = [
        *call_faults.FAULTS,
        *call_faults.for_attributes(op, dtype),
        *(f for m in modules for f in m.FAULTS),
    ]
    return [fault for fault in every if fault.fits(op, dtype)]


class _Hunt:
    def __init__(self, planned: Bench, witnessed: Bench) -> None:
        self.planned, self.witnessed = planned, witnessed
        self.verdicts: dict[Fault, tuple[Status, str]] = {}
        self.alarm: str | None = None

    def _first(
        self, answers: Iterable[Answer], faults: Iterable[Fault], shows: Callable[[Fault, Answer], Any]
    ) -> dict[Fault, str]:
        """The first case on which each fault shows. It stops once all have shown."""
        pending, shown = [fault for fault in faults if fault not in self.verdicts], {}
        for answer in answers if pending else ():
            invalid = answer.case.validity == "invalid"
            for fault in pending:
                try:
                    if (
                        invalid == ("errors" in fault.aspects)
                        and fault.when(answer.case)
                        and shows(fault, answer)
                    ):
                        shown[fault] = describe(answer)
                except BrokenFaultError as error:
                    self.verdicts[fault] = "error", f"{error} ({describe(answer)})"
            if not (
                pending := [fault for fault in pending if fault not in shown and fault not in self.verdicts]
            ):
                break
        return shown

    def _fails(self, on: Bench, fault: Fault, answer: Answer) -> bool:
        """A finding is the fault's own only if the right kernel passes the same case."""
        case, inject = answer.case, fault.inject
        if not (fault.harms or case.layouts or case.later or case.validity == "invalid"):
            # Most faults leave most cases alone, and then no bound is needed.
            results = injected(inject, Call(answer, case.tensors))
            if same(results, answer.results):
                return False
            inject = lambda call: results  # noqa: E731
        if on.run_injected(inject, answer) is None:
            return False
        if answer.case.validity != "invalid" and answer.rejects(answer.results):
            self.alarm = describe(answer)
            return False
        return True

    def _harms(self, fault: Fault, answer: Answer) -> Any:
        try:
            return fault.harms(answer) if fault.harms else self._fails(self.witnessed, fault, answer)
        except RefusedError:
            return False

    def catch(self, faults: Sequence[Fault], *, likely: bool) -> None:
        """Runs the plan's cases: those of each fault's own aspects, or all the others."""
        for aspect in dict.fromkeys(step.aspect for step in self.planned.rig.steps):
            wanted = [fault for fault in faults if (aspect in fault.aspects) == likely]
            shown = self._first(
                self.planned.answers(aspect.__eq__), wanted, lambda f, a: self._fails(self.planned, f, a)
            )
            self.verdicts |= {fault: ("caught", where) for fault, where in shown.items()}

    def live(self, faults: Sequence[Fault]) -> dict[Fault, str]:
        cell, seed = self.planned.rig.cell, self.planned.rig.options.seed
        sharing = defaultdict(list)
        for fault in faults:
            for aspect in fault.aspects:
                sharing[aspect, fault.paints].append(fault)
        found: dict[Fault, str] = {}
        for (aspect, paints), group in sharing.items():
            answers = (Answer(cell.op, case) for case in witnesses(cell.op, cell.dtype, aspect, seed, paints))
            found |= self._first(answers, [fault for fault in group if fault not in found], self._harms)
        return found


def hunt(op: Op, dtype: str, seed: int, planted: Sequence[Fault], without: Sequence[str] = ()) -> list[Row]:
    """`without` weakens the plan by whole aspects, and leaves the witnesses as they are."""
    with (
        bench(op, dtype, seed, without, ["errors"]) as planned,
        bench(op, dtype, seed, also=["errors"]) as witnessed,
    ):
        search = _Hunt(planned, witnessed)
        search.catch(planted, likely=True)
        live = search.live(planted)
        search.catch([fault for fault in planted if fault in live or fault.required], likely=False)
    rows = []
    for fault in planted:
        status, detail = search.verdicts.get(
            fault, ("missed", live[fault]) if fault in live else ("inert", "")
        )
        if fault.required and (reason := exemption(op.name, dtype, fault.name)):
            status, detail = (
                ("exempt", reason) if status == "inert" else ("error", f"exempt, but wrong in {detail}")
            )
        elif fault.required and status == "inert":
            status, detail = "missed", "no input shows it, and it has no exemption"
        rows.append(Row(op.name, dtype, seed, fault.group, fault.name, status, detail))
    if search.alarm:
        rows.append(Row(op.name, dtype, seed, HONEST, ROUNDED_ONCE, "false alarm", search.alarm))
    return rows
