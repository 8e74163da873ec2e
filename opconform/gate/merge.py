"""Reading results files, and merging shards and platforms into one matrix."""

from collections.abc import Iterable, Sequence
from itertools import count, islice
from pathlib import Path

import msgspec

from opconform.errors import UsageError
from opconform.gate import documents, verdict
from opconform.results import FORMAT_VERSION, CellResult, Results, Run

RESULTS_LIMIT = 256 * documents.MB
SAVED_LIMIT = 1024 * documents.MB
_NAMED = 10


class _Head(msgspec.Struct):
    format_version: int


def locate(path: Path) -> Path:
    return path / "results.json" if path.is_dir() else path


def load(path: Path) -> Results:
    """A results file, or the one in a report's folder."""
    path = locate(path)
    text = documents.read_text(path, RESULTS_LIMIT)
    try:
        version = msgspec.json.decode(text, type=_Head).format_version
        if version > FORMAT_VERSION:
            raise UsageError(
                f"{path} has format version {version}, which is newer than this opconform reads "
                f"({FORMAT_VERSION}). Upgrade opconform."
            )
        results = msgspec.json.decode(text, type=Results)
        if version < 1 or any(
            run.shard and not 1 <= run.shard[0] <= run.shard[1] for run in _parts(results.run)
        ):
            raise msgspec.ValidationError("Its format version or its shard cannot exist")
    except msgspec.ValidationError as error:
        raise UsageError(f"{path} is not an opconform results file. {error}.") from None
    except msgspec.DecodeError as error:
        raise UsageError(f"{path} is truncated, or is not a JSON results file. {error}.") from None
    except RecursionError:
        raise UsageError(f"{path} is nested too deeply to be a results file.") from None
    return results


def merge(paths: Sequence[Path]) -> tuple[Results, dict[str, bytes]]:
    """The results of several files as one, and the saved failures that they refer to."""
    by_cell: dict[str, dict[bytes, tuple[CellResult, Path]]] = {}
    runs: dict[bytes, Run] = {}
    for path in map(locate, paths):
        results = load(path)
        runs |= {msgspec.json.encode(run): run for run in _parts(results.run)}
        for row in results.results:
            by_cell.setdefault(row.id, {}).setdefault(_finding(row), (row, path.parent))
    saved = _Saved()
    rows: list[CellResult] = []
    conflicts = []
    for cell, findings in sorted(by_cell.items()):
        # That one machine could not run a cell does not contradict the machine that could.
        ran = [found for found in findings.values() if found[0].status != "not_run"]
        if len(ran) > 1:
            conflicts.append(cell)
        rows += [saved.carry(row, folder) for row, folder in ran or list(findings.values())[:1]]
    run = _combined(list(runs.values()))
    if conflicts:
        run.notes.append(
            f"The runs disagree, and every result is shown, for {_some(conflicts, len(conflicts))}."
        )
    if saved.lost:
        run.notes.append(
            f"Saved failures not found beside their results: {_some(saved.lost, len(saved.lost))}."
        )
    return Results(run=run, results=rows), saved.files


def asked(run: Run) -> dict[str, list[str]]:
    """What any of the merged runs asked for by name."""
    return _union(_parts(run))


def _parts(run: Run) -> list[Run]:
    return [leaf for part in run.parts for leaf in _parts(part)] or [run]


def _finding(row: CellResult) -> bytes:
    """What two rows of a cell share if they are the same result. Timings and wording may differ."""
    failures = sorted((failure.aspect, failure.kind, failure.known) for failure in row.failures)
    return msgspec.json.encode(
        (row.status, row.cases, sorted(row.aspects.items()), failures, sorted(row.fixed))
    )


def _some(names: Iterable[str], total: int) -> str:
    return ", ".join(islice(names, _NAMED)) + (f" and {total - _NAMED} more" if total > _NAMED else "")


def _union(runs: Sequence[Run]) -> dict[str, list[str]]:
    selected: dict[str, dict[str, None]] = {}
    for run in runs:
        for key, values in run.selection.items():
            selected.setdefault(key, {}).update(dict.fromkeys(values))
    return {key: list(values) for key, values in selected.items()}


def _joined(tables: Iterable[dict[str, str]]) -> dict[str, str]:
    values: dict[str, dict[str, None]] = {}
    for table in tables:
        for key, value in table.items():
            values.setdefault(key, {})[value] = None
    return {key: "; ".join(found) for key, found in values.items()}


def _combined(runs: list[Run]) -> Run:
    gaps = _missing_shards(runs)
    notes = [*dict.fromkeys(note for run in runs for note in run.notes), *gaps]
    for what in ("seed", "level"):
        if len(values := sorted({getattr(run, what) for run in runs})) > 1:
            notes.append(f"The merged runs differ in {what}: {_some(map(str, values), len(values))}.")
    # A run that did not narrow by some field covers all of it.
    narrowed = {
        key: values
        for key, values in _union(runs).items()
        if key not in verdict.NAMEABLE or all(key in run.selection for run in runs)
    }
    return Run(
        seed=runs[0].seed,
        level=min(run.level for run in runs),
        complete=not gaps and all(run.complete for run in runs),
        command=runs[0].command if len(runs) == 1 else "",
        started=min(run.started for run in runs),
        seconds=sum(run.seconds for run in runs),
        host=_joined(run.host for run in runs),
        versions=_joined(run.versions for run in runs),
        devices=_joined(run.devices for run in runs),
        selection=narrowed,
        notes=notes,
        parts=runs,
    )


def _missing_shards(runs: Sequence[Run]) -> list[str]:
    """Shards make a whole only with those of the same plan: Arm's 2/2 does not stand in for x86's."""
    plans: dict[bytes, list[Run]] = {}
    for run in runs:
        if run.shard:
            selection = sorted((key, sorted(values)) for key, values in run.selection.items())
            plan = (
                run.shard[1],
                run.seed,
                run.level,
                selection,
                sorted(run.devices),
                run.versions.get("opconform"),
            )
            plans.setdefault(msgspec.json.encode(plan), []).append(run)
    notes = []
    for shards in plans.values():
        first = shards[0]
        assert first.shard
        present, total = {run.shard[0] for run in shards if run.shard}, first.shard[1]
        if len(present) < total:
            absent = (f"{index}/{total}" for index in range(1, total + 1) if index not in present)
            notes.append(
                f"Missing shard {_some(absent, total - len(present))} of the run with seed {first.seed} "
                f"at level {first.level} on {', '.join(first.devices) or 'no device'}."
            )
    return notes


class _Saved:
    """The saved cases and scripts of the merged rows, kept apart where two runs use one name."""

    def __init__(self) -> None:
        self.files: dict[str, bytes] = {}
        self.lost: list[str] = []

    def carry(self, row: CellResult, folder: Path) -> CellResult:
        for failure in row.failures:
            case, script = (self._read(folder, name) for name in (failure.case, failure.script))
            found = dict(pair for pair in (case, script) if pair)
            # A script may find its case by name, so the two move to another folder together.
            for attempt in count(1):
                prefix = "failures/" if attempt == 1 else f"failures/{attempt}/"
                if all(self.files.get(prefix + name, content) == content for name, content in found.items()):
                    break
            self.files |= {prefix + name: content for name, content in found.items()}
            failure.case, failure.script = (prefix + pair[0] if pair else None for pair in (case, script))
        return row

    def _read(self, folder: Path, name: str | None) -> tuple[str, bytes] | None:
        """A file's last name and content. A results file must not get any other file of ours published."""
        if name is None:
            return None
        try:
            path = (folder / name).resolve()
            inside = path.is_relative_to(folder.resolve() / "failures") and path.suffix in (".npz", ".py")
            if inside and path.is_file() and path.stat().st_size <= SAVED_LIMIT:
                return path.name, path.read_bytes()
        except (OSError, RuntimeError, ValueError):
            pass
        self.lost.append(name)
        return None
