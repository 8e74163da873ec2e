"""`opconform accept`: bringing a known-failures file into line with a run."""

import json
import re
import sys
from collections.abc import Iterable, Sequence
from itertools import product
from pathlib import Path
from typing import Any

import tomlkit

from opconform import names
from opconform.errors import UsageError
from opconform.gate import documents, known, selection, verdict
from opconform.gate.known import Entry
from opconform.reports import files
from opconform.reports.text import headline, printable
from opconform.results import CellResult, Failure, Results, Run

# An entry covers the product of these lists.
_AXES = ("backends", "platforms", "modes", "dtypes", "aspects")
# One value on each axis, where "" stands for a list that the entry leaves out; and a product of values.
Point = tuple[str, ...]
Box = tuple[tuple[str, ...], ...]
_HEADER = re.compile(r"^(?=[ \t]*\[\[[ \t]*known[ \t]*\]\])", re.MULTILINE | re.IGNORECASE)


def accept(results: Results, path: Path) -> int:
    """Add the run's failures and take out what it shows to be fixed. The rest of the file stays as typed."""
    original = documents.read_text(path, documents.TOML_LIMIT) if path.exists() else ""
    entries = known.parse(original, path)
    # Entries are edited as blocks of text, since tomlkit would delete the next entry's comment with a table.
    head, *blocks = _HEADER.split(original.replace("\r\n", "\n"))
    if len(blocks) != len(entries):
        raise UsageError(
            f"{path} can be edited only if each entry, and nothing else, starts a line with [[known]]."
        )
    by_op: dict[str, list[CellResult]] = {}
    for row in results.results:
        by_op.setdefault(row.op.lower(), []).append(row)

    revised = [
        _without_fixed(block, entry, by_op.get(entry.op.lower(), []), results.run)
        for block, entry in zip(blocks, entries, strict=True)
    ]
    text = head + "".join(revised)
    # Matching the file's spelling, because [[Known]] and [[known]] would be two lists.
    header = blocks[0].partition("]]")[0].strip() + "]]" if blocks else "[[known]]"
    added, refused = _new_tables(results.results, known.parse(text, path))
    for table in added:
        text = (text.rstrip("\n") + "\n\n" if text.strip() else "") + f"{header}\n{tomlkit.dumps(table)}"
    known.parse(text, path)
    text = text.replace("\n", "\r\n") if "\r\n" in original else text
    if text != original or not path.exists():
        files.replace(path.resolve(), text.encode())

    changed = sum(old != new for old, new in zip(blocks, revised, strict=True))
    print(f"{path}: {len(added)} added, {changed} removed or narrowed as fixed.")
    if added:
        print("Each new entry's reason is the harness's diagnosis. Replace it with the cause, and add a url.")
    for line in refused:
        print(f"opconform: cannot accept {printable(line)}", file=sys.stderr)
    return verdict.FAILS if refused else verdict.CONFORMS


def _boxes(points: Iterable[Point]) -> list[Box]:
    """Few products whose union is exactly `points`, so that no entry is wider than what was seen."""
    boxes: list[Box] = [tuple((value,) for value in point) for point in dict.fromkeys(points)]
    for axis in map(_AXES.index, ("dtypes", "aspects", "modes", "platforms", "backends")):
        joined: dict[Box, list[str]] = {}
        for box in boxes:
            joined.setdefault(box[:axis] + box[axis + 1 :], []).extend(box[axis])
        boxes = [
            (*rest[:axis], tuple(sorted(values, key=_order)), *rest[axis:]) for rest, values in joined.items()
        ]
    return boxes


def _order(name: str) -> tuple[int, str]:
    vocabulary = names.DTYPES + names.ASPECTS + names.MODES + names.PLATFORMS
    return (vocabulary.index(name) if name in vocabulary else -1, name)


def _new_tables(
    rows: Sequence[CellResult], entries: Sequence[Entry]
) -> tuple[list[dict[str, Any]], list[str]]:
    """The tables for failures that `entries` lack, and a line for each failure that no entry can excuse."""
    by_op: dict[str, list[Entry]] = {}
    for entry in entries:
        by_op.setdefault(entry.op.lower(), []).append(entry)
    groups: dict[tuple[str, ...], dict[Point, Failure]] = {}
    refused = []
    for row in rows:
        cell = (row.backend, row.platform, row.mode, row.op, row.dtype)
        present = [entry for entry in by_op.get(row.op.lower(), ()) if entry.names_cell(*cell)]
        for failure in row.failures:
            if failure.aspect not in names.ASPECTS or failure.kind == "unjudged":
                refused.append(f"{row.id}, which belongs to no case: {_diagnosis(failure)}")
            elif not any(_records(entry, failure) for entry in present):
                # One that another file excused is written too, since this file will replace that one.
                attrs = json.dumps(known.spelled_all(failure.attrs), sort_keys=True)
                key = (row.op, row.backend, failure.kind, attrs, failure.reason or "", failure.url or "")
                point = (row.backend, row.platform, row.mode, row.dtype, failure.aspect)
                groups.setdefault(key, {})[point] = failure
    tables = []
    for (op, _, kind, attrs, reason, url), failures in groups.items():
        for box in _boxes(failures):
            table: dict[str, Any] = {
                "op": op,
                **dict(zip(_AXES, map(list, box), strict=True)),
                "kinds": [kind],
            }
            if needed := json.loads(attrs):
                table["attrs"] = tomlkit.inline_table()
                # A bare list would read as alternatives.
                table["attrs"].update({k: [v] if isinstance(v, list) else v for k, v in needed.items()})
            table["reason"] = reason or _diagnosis(failures[tuple(values[0] for values in box)])
            tables.append(table | ({"url": url} if url else {}))
    return tables, refused


def _diagnosis(failure: Failure) -> str:
    return headline(failure.message) or failure.kind


def _records(entry: Entry, failure: Failure) -> bool:
    if failure.aspect not in entry.aspects or failure.kind not in entry.kinds:
        return False
    if failure.known:
        return entry.reason == failure.reason
    # An entry that is tied to versions did not excuse this run, which had others.
    return not entry.versions and entry.excuses(failure.aspect, failure.kind, failure.attrs)


def _without_fixed(block: str, entry: Entry, rows: Sequence[CellResult], run: Run) -> str:
    """An entry's text less the part of its scope that is fixed: nothing, one entry, or several."""
    axes = [getattr(entry, axis) or ("",) for axis in _AXES]
    if not any(reason == entry.reason for row in rows for _, reason in row.fixed):
        return block
    points = list(product(*axes))
    remaining = [point for point in points if not _fixed(entry, point, rows, run)]
    if len(remaining) == len(points):
        return block
    # Comments after the last key belong to whatever follows.
    lines = block.splitlines(keepends=True)
    end = max(
        number for number, line in enumerate(lines, 1) if line.strip() and not line.lstrip().startswith("#")
    )
    pieces = []
    for box in _boxes(remaining):
        document = tomlkit.parse("".join(lines[:end]).rstrip("\n") + "\n")
        table = next(iter(document.values()))[0]
        typed = {key.strip().lower(): key for key in table}
        for axis, before, after in zip(_AXES, axes, box, strict=True):
            if set(before) != set(after):
                table[typed[axis]] = [value for value in before if value in after]
        pieces.append(tomlkit.dumps(document))
    tail = "".join(lines[end:])
    return "\n".join(pieces) + tail if pieces else tail.lstrip("\n")


def _fixed(entry: Entry, point: Point, rows: Sequence[CellResult], run: Run) -> bool:
    """Whether every cell that the point stands for ran, and none needed the entry."""
    backend, platform, mode, dtype, aspect = point
    if (not platform and "platform" in run.selection) or (not mode and "mode" in run.selection):
        return False
    covered = [
        row
        for row in rows
        if row.dtype == dtype
        and row.status != "unsupported"
        and backend.lower() in ("", row.backend.lower())
        and platform in ("", row.platform)
        and mode in ("", row.mode)
    ]
    return bool(covered) and all(
        (aspect, entry.reason) in row.fixed
        # Two entries may share a reason, and then a row cannot say which of them is the fixed one.
        and not any(one.known and one.aspect == aspect and _records(entry, one) for one in row.failures)
        and (mode or not any(selection.left_out(row.backend, other) in run.notes for other in names.MODES))
        for row in covered
    )
