"""What changed between two runs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum

from opconform.reports import markdown, overview
from opconform.reports.text import count, headline, one_line
from opconform.results import CellResult, Failure, Results


class Kind(Enum):
    """The kinds of change, in the order and under the headings in which they are shown."""

    BAD_RUN = "The new run cannot be trusted"
    NEW_FAILURE = "New failures"
    STOPPED = "Cells that stopped running"
    UNJUDGED = "Aspects no longer judged"
    NEWLY_KNOWN = "Newly known failures"
    NARROWED = "Tested less strictly"
    FIXED = "Fixed"
    DISPUTED = "Runs that disagree"
    NOTE = "Notes"
    STARTED = "Cells that started running"


REGRESSIONS = (Kind.BAD_RUN, Kind.NEW_FAILURE, Kind.STOPPED, Kind.UNJUDGED)


@dataclass(frozen=True)
class Change:
    kind: Kind
    # A cell id, or "" for the run as a whole.
    cell: str
    detail: str


@dataclass(frozen=True)
class Diff:
    changes: tuple[Change, ...]

    @property
    def regressed(self) -> bool:
        return any(change.kind in REGRESSIONS for change in self.changes)

    def text(self) -> str:
        """Every change, for a terminal."""
        lines = []
        for title, changes in self._sections():
            entries = ("  ".join(filter(None, map(one_line, (each.cell, each.detail)))) for each in changes)
            lines += [title, *(f"  {entry}" for entry in entries), ""]
        return "\n".join([*lines, self._verdict()])

    def markdown(self) -> str:
        """As many changes as fit a pull-request comment, regressions first."""
        sections = [
            markdown.Section(
                title,
                [
                    "- " + f"{markdown.code(each.cell)} {markdown.code(each.detail)}".strip()
                    for each in changes
                ],
            )
            for title, changes in self._sections()
        ]
        return markdown.comment(f"opconform: {self._verdict()}", sections, "the output of `opconform diff`")

    def _sections(self) -> list[tuple[str, list[Change]]]:
        groups = overview.grouped(self.changes, lambda change: change.kind)
        return [(f"{kind.value} ({len(groups[kind]):,})", groups[kind]) for kind in Kind if kind in groups]

    def _verdict(self) -> str:
        regressions = sum(change.kind in REGRESSIONS for change in self.changes)
        parts = [count(regressions, "regression") if regressions else "No regressions"]
        for kind in (Kind.NEWLY_KNOWN, Kind.FIXED):
            if number := sum(change.kind is kind for change in self.changes):
                parts.append(f"{count(number, 'failure')} {'fixed' if kind is Kind.FIXED else 'newly known'}")
        return ", ".join(parts) + "."


def compare(old: Results, new: Results) -> Diff:
    """The changes from `old` to `new`. Where a cell has several rows, all of them count."""
    changes = [Change(Kind.BAD_RUN, "", defect) for defect in overview.defects(new)]
    if not old.run.complete:
        changes.append(Change(Kind.NOTE, "", "The old run is incomplete."))
    earlier, later = overview.facts(old.run), overview.facts(new.run)
    for name in ("Seed", "Level", "Versions"):
        were, are = set(earlier.get(name, ())), set(later.get(name, ()))
        if were != are:
            gone, come = (", ".join(sorted(values)) or "none" for values in (were - are, are - were))
            changes.append(Change(Kind.NOTE, "", f"{name}: {gone} -> {come}"))
    before, after = (overview.grouped(results.results, lambda row: row.id) for results in (old, new))
    for cell in sorted(before.keys() | after.keys()):
        found = _cell_changes(before.get(cell, []), after.get(cell, []))
        changes += [Change(kind, cell, detail) for kind, detail in found]
    return Diff(tuple(changes))


def _state(rows: Sequence[CellResult]) -> str:
    return " and ".join(overview.LABELS[row.status] for row in rows) or "absent"


def _failures(rows: Sequence[CellResult], *, known: bool) -> dict[tuple[str, str], Failure]:
    listed = (failure for row in rows for failure in overview.failures(row))
    return {(failure.aspect, failure.kind): failure for failure in listed if failure.known == known}


def _limits(rows: Sequence[CellResult]) -> set[str]:
    return {
        phrase
        for row in rows
        for phrase in (
            *row.narrowing,
            *(f"{name} is untested" for name in row.untested),
            *(f"profile {name}" for name in row.profile),
            *(["declines cases"] if row.declined else []),
        )
    }


def _cell_changes(old: Sequence[CellResult], new: Sequence[CellResult]) -> Iterator[tuple[Kind, str]]:
    ran, runs = (any(row.status in overview.RAN for row in rows) for rows in (old, new))
    move = f"{_state(old)} -> {_state(new)}"
    if len(new) > 1:
        yield Kind.DISPUTED, move
    if not runs:
        if ran:
            yield Kind.STOPPED, ": ".join(filter(None, [move, *(row.reason for row in new)]))
        return
    if not ran:
        yield Kind.STARTED, move

    def describe(failure: Failure, why: str) -> str:
        return f"{move}  {failure.aspect} ({failure.kind}): {headline(why)}"

    failed, excused = _failures(old, known=False), _failures(old, known=True)
    fails, excuses = _failures(new, known=False), _failures(new, known=True)
    judged = {aspect for row in new for aspect in row.aspects}
    for key, failure in fails.items():
        if key not in failed:
            yield Kind.NEW_FAILURE, describe(failure, failure.message)
    for key, failure in excuses.items():
        if key not in excused:
            yield Kind.NEWLY_KNOWN, describe(failure, failure.reason or failure.message)
    # A failure that changed its kind, or whose aspect is no longer tried, was not fixed.
    sound = judged - {aspect for aspect, _ in fails | excuses}
    for (aspect, _), failure in (failed | excused).items():
        if aspect in sound or (not aspect and not fails):
            yield Kind.FIXED, describe(failure, failure.message)
    if dropped := {aspect for row in old for aspect in row.aspects} - judged:
        yield Kind.UNJUDGED, ", ".join(sorted(dropped))
    if ran and (limits := _limits(new) - _limits(old)):
        yield Kind.NARROWED, "; ".join(sorted(limits))
