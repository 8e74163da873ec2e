"""What every report says about a run: its totals, its verdict and how it was obtained."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import PurePath

from opconform.names import MODES
from opconform.reports.text import clip, count, one_line, replay_command
from opconform.results import CellResult, Failure, Results, Run, Status

LABELS: dict[Status, str] = {
    "pass": "pass",
    "known": "known",
    "fail": "fail",
    "unsupported": "unsupported",
    "not_run": "not run",
}
RAN = ("pass", "known", "fail")

# Backend, platform and mode.
Column = tuple[str, str, str]


def grouped[Item, Key: Hashable](items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


def by_column(rows: Iterable[CellResult]) -> dict[Column, list[CellResult]]:
    groups = grouped(rows, lambda row: (row.backend, row.platform, row.mode))
    order = sorted(groups, key=lambda column: (*column[:2], column[2] != MODES[0], column[2]))
    return {column: groups[column] for column in order}


def tally(rows: Iterable[CellResult]) -> Counter[Status]:
    return Counter(row.status for row in rows)


def totals(rows: Sequence[CellResult]) -> list[list[str]]:
    """A table with a heading, a line for each column of the matrix and, if there are several, their sum."""
    groups = [(one_line("/".join(column)), group) for column, group in by_column(rows).items()]
    if len(groups) != 1:
        groups.append(("total", list(rows)))
    table = [["backend", *LABELS.values(), "cases"]]
    for name, group in groups:
        counts = tally(group)
        numbers = [*(counts[status] for status in LABELS), sum(row.cases for row in group)]
        table.append([name, *(f"{number:,}" for number in numbers)])
    return table


@dataclass(frozen=True)
class Finding:
    """A failure, with the row that it belongs to."""

    row: CellResult
    failure: Failure

    @property
    def repeats(self) -> str:
        """A further line that names the aspects left out as repeats, after a cell's last distinct failure."""
        full, repeats = told(self.row)
        return f"\nalso in   {', '.join(repeats)}" if repeats and self.failure == full[-1] else ""

    def body(self, out: PurePath, limit: int) -> str:
        """The message, cut to `limit` characters, and the command that repeats it."""
        lines = [clip(self.failure.message.rstrip(), limit)]
        if self.failure.case:
            lines.append(f"replay    {replay_command(out / self.failure.case)}")
        return "\n".join(lines)


def failures(row: CellResult) -> list[Failure]:
    """The row's failures. A row that failed without saying how gets one, so that no report passes over it."""
    if row.status == "fail" and all(failure.known for failure in row.failures):
        unexplained = Failure(aspect="", kind="unjudged", message=row.reason or "No failure was recorded.")
        return [*row.failures, unexplained]
    return row.failures


def findings(rows: Iterable[CellResult], *, known: bool) -> list[Finding]:
    """The new or the known failures.

    One fault tends to fail in every dtype, so each operator's first comes before any operator's second: a
    list that is cut short then still shows as many faults as it can.
    """
    found = (Finding(row, failure) for row in rows for failure in failures(row) if failure.known == known)
    groups = grouped(found, lambda finding: (finding.row.backend, finding.row.op)).values()
    ranked = [pair for group in groups for pair in enumerate(group)]
    return [finding for _, finding in sorted(ranked, key=lambda pair: pair[0])]


def told(row: CellResult) -> tuple[list[Failure], list[str]]:
    """The row's new failures that are worth telling in full, and the aspects that only repeat them."""
    new = [failure for failure in failures(row) if not failure.known]
    # A message that several aspects share goes under the first, or under `large` if it is about a length.
    ranked = sorted(new, key=lambda f: not (f.aspect == "large" and f.message.startswith("Wrong once")))
    distinct = {failure.message: failure for failure in reversed(ranked) if not failure.incidental}
    kinds = {failure.kind for failure in distinct.values()}
    full = [f for f in new if distinct.get(f.message) is f or f.kind not in kinds]
    return full, list(dict.fromkeys(f.aspect for f in new if f not in full))


def distinct(rows: Iterable[CellResult]) -> list[Finding]:
    """The new failures that do not merely repeat another of their cell."""
    return [one for one in findings(rows, known=False) if one.failure in told(one.row)[0]]


def limits(row: CellResult) -> list[str]:
    """Each way in which the cell tested less than the default."""
    return [
        *(f"profile {name}" for name in row.profile),
        *(f"{name} untested" for name in row.untested),
        *row.narrowing,
        *([f"{count(row.declined, 'case')} declined"] if row.declined else []),
    ]


def disputed(rows: Iterable[CellResult]) -> dict[str, list[CellResult]]:
    """The cells that have several rows, by id."""
    return {name: group for name, group in grouped(rows, lambda row: row.id).items() if len(group) > 1}


def defects(results: Results) -> list[str]:
    """Why the run cannot be trusted, whatever its rows say."""
    found = []
    if not results.run.complete:
        found.append("The run is incomplete.")
    if not any(row.status in RAN for row in results.results):
        found.append("Nothing ran.")
    return found


def problems(results: Results, quote: Callable[[str], str] = str) -> list[str]:
    """Why the run is not green, apart from its failures."""
    return defects(results) or [quote(one) for one in results.run.problems[:3]]


def verdict(results: Results, quote: Callable[[str], str] = str) -> tuple[bool, str]:
    """Whether all is well, and the sentence that says so."""
    said = problems(results, quote)
    if new := findings(results.results, known=False):
        cells = len({finding.row.id for finding in new})
        said.insert(0, f"{count(len(new), 'new failure')} in {count(cells, 'cell')}.")
    if said:
        return False, " ".join(said)
    cells = len({row.id for row in results.results if row.status in RAN})
    return True, f"No new failures in {count(cells, 'cell')}."


def caveats(results: Results) -> list[str]:
    """What limits the meaning of the totals."""
    rows = results.results
    ran = [row for row in rows if row.status in RAN]
    notes = [note for run in (results.run, *leaves(results.run)) for note in run.notes]
    if results.run.shard:
        notes.append("This is shard {} of {} only.".format(*results.run.shard))
    if conflicts := disputed(rows):
        notes.append(f"Runs disagree on {count(len(conflicts), 'cell')}. The totals count each result.")
    absent = Counter((row.backend, row.platform, row.reason) for row in rows if row.status == "not_run")
    for (backend, platform, reason), number in absent.items():
        notes.append(
            f"Not run: {count(number, 'cell')} of {backend}/{platform}: {reason or 'no reason given'}"
        )
    if declined := [row.declined for row in rows if row.declined]:
        notes.append(f"Kernels declined {count(sum(declined), 'case')} in {count(len(declined), 'cell')}.")
    profiles = ", ".join(dict.fromkeys(name for row in ran for name in row.profile))
    for phrase, some in (
        ("Attributes left untested", [row for row in ran if row.untested]),
        ("Narrowed inputs or aspects", [row for row in ran if row.narrowing]),
        (f"Bounds relaxed by a profile ({profiles})", [row for row in ran if row.profile]),
        ("Composed from other operators", [row for row in ran if not row.native]),
    ):
        if some:
            operators = list(dict.fromkeys(row.op for row in some))
            more = f" and {len(operators) - 4:,} more" if len(operators) > 4 else ""
            notes.append(f"{phrase}: {count(len(some), 'cell')} ({', '.join(operators[:4])}{more}).")
    return list(dict.fromkeys(notes))


def leaves(run: Run) -> list[Run]:
    """The runs that really took place: `run` itself, or those that were merged into it."""
    return [leaf for part in run.parts for leaf in leaves(part)] or [run]


def facts(run: Run) -> dict[str, list[str]]:
    """How the results were obtained. A merge gives each value that any of its parts had."""
    runs = leaves(run)
    every = [run, *runs]
    listed = {
        "Seed": [str(part.seed) for part in runs],
        "Level": [str(part.level) for part in runs],
        "Started": sorted(part.started for part in runs if part.started)[:1],
        "Host": [", ".join(f"{key} {value}" for key, value in part.host.items()) for part in runs],
        "Versions": [f"{name} {version}" for part in every for name, version in part.versions.items()],
        "Devices": [f"{name}: {device}" for part in every for name, device in part.devices.items()],
        "Selection": [
            f"{key}: {', '.join(names)}" for part in runs for key, names in part.selection.items() if names
        ],
        "Command": [part.command for part in runs],
    }
    return {name: list(dict.fromkeys(filter(None, values))) for name, values in listed.items() if any(values)}
