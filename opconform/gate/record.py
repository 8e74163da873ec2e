"""Gathering a run's results where its report is written, from this process or from xdist's workers."""

import json
import time
from pathlib import Path

import msgspec

from opconform.gate import verdict
from opconform.reports import files
from opconform.results import CellResult, Results, Run


class Plan(msgspec.Struct, kw_only=True):
    """What a process that runs cells set out to do. Only it knows its machine and its devices."""

    run: Run
    # A blank row for each item, by node id, and the rows that need no item.
    expected: dict[str, CellResult]
    settled: list[CellResult]
    # What was asked for by name, and is not left to another shard.
    asked: dict[str, list[str]]
    strict: bool
    out: str


class Message(msgspec.Struct, kw_only=True):
    """What travels with a test report, as a JSON string: xdist carries plain types only."""

    plan: Plan | None = None
    result: CellResult | None = None
    files: dict[str, bytes] = {}

    def encode(self) -> str:
        # Unlike msgspec's JSON, this keeps an infinite error, and a lone surrogate in a kernel's message.
        return json.dumps(msgspec.to_builtins(self, enc_hook=_plain))


def _plain(value: object) -> object:
    return value.item() if hasattr(value, "item") else str(value)


class Record:
    """The rows and saved failures that have arrived so far."""

    def __init__(self) -> None:
        self.plan: Plan | None = None
        self.rows: dict[str, CellResult] = {}
        self._files: dict[str, bytes] = {}
        self._began = time.monotonic()

    def take(self, text: str, nodeid: str = "") -> None:
        message = msgspec.convert(json.loads(text), Message)
        self.plan = self.plan or message.plan
        # A plugin that runs an item again must not replace a failure with a pass.
        if message.result and (nodeid not in self.rows or self.rows[nodeid].status != "fail"):
            self.rows[nodeid] = message.result
            self._files.update(message.files)

    def finish(self, *, stopped: bool, command: str) -> tuple[Results, int, list[str]]:
        """Write the report. Returns the results, the exit status and the sentences that explain it."""
        plan = self.plan
        assert plan
        rows, run = list(self.rows.values()), plan.run
        missing = [row for nodeid, row in plan.expected.items() if nodeid not in self.rows]
        if missing and stopped:
            rows += [msgspec.structs.replace(row, reason="the run was stopped first") for row in missing]
            run.notes.append(f"The run was stopped with {len(missing)} of {len(plan.expected)} cells to go.")
        else:
            rows += [
                verdict.broken(row, "crash", "The cell was planned, but no result came.") for row in missing
            ]
        run.complete = not (missing and stopped)
        run.command, run.seconds = command, round(time.monotonic() - self._began, 3)
        results = Results(run=run, results=sorted(rows + plan.settled, key=lambda row: row.id))
        status, said = verdict.decide(results, plan.asked, strict=plan.strict)
        run.problems = list(said)
        # An empty report is written too, or the last run's would pass for this one's.
        files.write(results, Path(plan.out), self._files)
        return results, status, said
