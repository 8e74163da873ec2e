"""From a run's rows to its exit status."""

from collections import Counter
from collections.abc import Mapping, Sequence

import msgspec

from opconform import platforms
from opconform.gate.selection import matches
from opconform.results import CellResult, Failure, Results

CONFORMS, FAILS, WRONG_CALL, NOT_RUN, INTERRUPTED = 0, 1, 2, 3, 130
# The fields of a row that a run can ask for by name.
NAMEABLE = ("backend", "platform", "mode", "op", "dtype")
# In place of an aspect, for a failure that belongs to no case. No known failure can name it.
WHOLE_CELL = "cell"


def broken(row: CellResult, kind: str, message: str) -> CellResult:
    """`row` as a cell that gave no result."""
    failure = Failure(aspect=WHOLE_CELL, kind=kind, message=message)
    return msgspec.structs.replace(row, status="fail", reason=None, failures=[failure])


def judged(row: CellResult) -> bool:
    tried = row.cases > 0 or any(failure.kind != "unjudged" for failure in row.failures)
    return tried and row.status not in ("unsupported", "not_run")


def gaps(rows: Sequence[CellResult], asked: Mapping[str, Sequence[str]]) -> list[str]:
    """A sentence for each thing asked for by name of which nothing was judged, or for an empty run."""
    tested = [row for row in rows if judged(row)]
    found = []
    for what in NAMEABLE:
        present = {getattr(row, what) for row in tested}
        for name in asked.get(what, ()):
            if not any(matches(value, name) for value in present):
                why = _why([row for row in rows if matches(getattr(row, what), name)])
                if what == "platform" and not any(row.platform == name for row in rows):
                    why = platforms.absent(name, through_device=False) or "no selected cell runs there"
                found.append(f"Nothing was judged for {what} {name}: {why}.")
    return found or ([] if tested else [f"Nothing was judged: {_why(rows)}."])


def _why(rows: Sequence[CellResult]) -> str:
    absent = [row for row in rows if row.status == "not_run"]
    reasons = Counter(
        (row.backend, (row.reason or "no case was judged").rstrip(".")) for row in absent or rows
    )
    said = [f"{reason} ({backend})" for (backend, reason), _ in reasons.most_common(3)]
    return "; ".join(said) or "the selection has no such cell. If it is left to level 1, name its --mode"


def decide(results: Results, asked: Mapping[str, Sequence[str]], *, strict: bool) -> tuple[int, list[str]]:
    """The exit status, and what has to be said beside the failures to explain it."""
    missing = gaps(results.results, asked)
    if not results.run.complete:
        missing = ["The results are incomplete, so they cannot show that anything conforms."]
    stale = sum(bool(row.fixed) for row in results.results) if strict else 0
    said = (
        [f"Known failures no longer fail in {stale} of the cells, which --strict forbids."] if stale else []
    )
    if stale or any(row.status == "fail" for row in results.results):
        return FAILS, said + missing
    return NOT_RUN if missing else CONFORMS, missing
