"""The summary that closes a run in the terminal."""

import sys
import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path

from rich.console import Console
from rich.text import Text

from opconform.reports import overview
from opconform.reports.text import clip, count, headline, one_line, printable
from opconform.results import CellResult, Results

# How many failures are printed in full, and how many entries any other list may have.
IN_FULL = 20
LISTED = 40
MESSAGE_LIMIT = 4000
STYLES = {"fail": "bold red", "known": "yellow", "pass": "green"}


def print_summary(results: Results, console: Console, out: Path) -> None:
    """Print the new failures, the tables and the verdict. `out` is the folder that holds the report."""
    rows = results.results
    # A log has no right edge, so only a terminal's table is split.
    width = console.width if console.is_terminal else sys.maxsize
    well, sentence = overview.verdict(results)
    fixed = [
        f"FIXED {row.id}  {aspect}  (listed as known: {reason})"
        for row in rows
        for aspect, reason in row.fixed
    ]
    disputes = [
        f"DISAGREE {name}  {', '.join(overview.LABELS[row.status] for row in group)}"
        for name, group in overview.disputed(rows).items()
    ]
    blocks = [
        *_failures(rows, out),
        *_matrix(rows, width),
        _aligned([[Text(entry) for entry in line] for line in overview.totals(rows)], right=True),
        _listing(fixed, "green"),
        _listing(disputes, "yellow"),
        _listing([f"Note: {note}" for note in overview.caveats(results)], ""),
        [
            Text(sentence, "bold green" if well else "bold red"),
            Text(printable(f"Report: {out / 'index.html'}")),
        ],
    ]
    for block in filter(None, blocks):
        console.print()
        for line in block:
            line.plain = line.plain.encode(console.encoding, "backslashreplace").decode(console.encoding)
            # Wrapping would break a command that is meant to be copied.
            console.print(line, soft_wrap=True)


def _listing(lines: Sequence[str], style: str) -> list[Text]:
    shown = [Text(clip(one_line(line), 400), style) for line in lines[:LISTED]]
    if len(lines) > LISTED:
        shown.append(Text(f"... and {len(lines) - LISTED:,} more, in the report."))
    return shown


def _failures(rows: Sequence[CellResult], out: Path) -> Iterator[list[Text]]:
    several_platforms = len({row.platform for row in rows if row.status in overview.RAN}) > 1

    def heading(finding: overview.Finding) -> Text:
        row, failure = finding.row, finding.failure
        name = row.id if several_platforms else f"{row.backend}/{row.mode}/{row.op}/{row.dtype}"
        kind = "" if failure.kind == "mismatch" else f" ({failure.kind})"
        return Text.assemble(
            ("FAIL", STYLES["fail"]), "  ", (one_line(name), "bold"), "  ", one_line(failure.aspect + kind)
        )

    found = overview.distinct(rows)
    for finding in found[:IN_FULL]:
        body = printable(finding.body(out, MESSAGE_LIMIT) + finding.repeats)
        yield [heading(finding), Text(textwrap.indent(body, "  "))]
    yield [
        heading(finding).append(f"  {headline(finding.failure.message)}")
        for finding in found[IN_FULL : IN_FULL + LISTED]
    ]
    if (rest := len(found) - IN_FULL - LISTED) > 0:
        yield [Text(f"... and {count(rest, 'more new failure')}, in the report.")]


def _entry(rows: Sequence[CellResult]) -> Text:
    """The worst status among the rows, and how many of those that ran have it."""
    counts = overview.tally(rows)
    ran = counts["pass"] + counts["known"] + counts["fail"]
    if counts["fail"]:
        return Text(f"FAIL {counts['fail']}/{ran}", STYLES["fail"])
    if counts["known"]:
        return Text(f"known {counts['known']}/{ran}", STYLES["known"])
    if ran:
        return Text(f"pass {ran}", STYLES["pass"])
    return Text("not run" if counts["not_run"] else "-", "dim")


def _matrix(rows: Sequence[CellResult], width: int) -> Iterator[list[Text]]:
    """Operators by backend. In a long table, a family's operators that never fail share one line."""
    backends = sorted({row.backend for row in rows if row.status in overview.RAN})
    operators = overview.grouped(rows, lambda row: row.op)
    lines, folded = {}, []
    for op, group in sorted(operators.items()):
        if len(operators) <= LISTED or any(row.status in ("fail", "known") for row in group):
            lines[op] = group
        else:
            folded += group
    for family, group in sorted(overview.grouped(folded, lambda row: row.family).items()):
        lines[f"({len({row.op for row in group})} in {family or 'no family'})"] = group

    names = [Text(one_line(name)) for name in ("operator", *lines)]
    split = [overview.grouped(group, lambda row: row.backend) for group in lines.values()]
    tables: list[list[list[Text]]] = []
    for backend in backends:
        column = [Text(one_line(backend)), *(_entry(line.get(backend, [])) for line in split)]
        if not tables or sum(_width(each) + 2 for each in tables[-1]) + _width(column) > width:
            tables.append([names])
        tables[-1].append(column)
    for table in tables:
        yield _aligned(list(zip(*table, strict=True)), right=False)
    if tables:
        key = "Counts are of cells that ran (dtypes, modes and platforms); - is unsupported."
        yield [Text(key + ("\nOperators with no failure are folded by family." if folded else ""), "dim")]


def _width(column: Sequence[Text]) -> int:
    return max(entry.cell_len for entry in column)


def _aligned(table: Sequence[Sequence[Text]], *, right: bool) -> list[Text]:
    """The lines of a table with a heading. Rich's own table would cut names to fit 80 columns in a log."""
    widths = [_width(column) for column in zip(*table, strict=True)]
    lines = []
    for entries in table:
        padded = [entry.copy() for entry in entries]
        for place, entry in enumerate(padded):
            entry.align("right" if right and place else "left", widths[place])
        lines.append(Text("  ").join(padded))
        lines[-1].rstrip()
    lines[0].stylize("bold")
    return lines
