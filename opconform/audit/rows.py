"""The audit's verdicts, and their report."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from textwrap import indent
from typing import Literal, NamedTuple, get_args

Status = Literal["caught", "missed", "inert", "exempt", "passed", "false alarm", "error"]
FAILING = ("missed", "false alarm", "error")
HONEST = "honest variants"
ROUNDED_ONCE = "the reference, rounded once"


class Row(NamedTuple):
    """The verdict on one kernel, faulty or honest, in one cell with one seed."""

    op: str
    dtype: str
    seed: int
    group: str
    name: str
    status: Status
    # The input that decided it, or the reason for an exemption.
    detail: str = ""

    def __str__(self) -> str:
        first, _, rest = self.detail.partition("\n")
        line = f"{self.status.upper()}  {self.op}/{self.dtype}, seed {self.seed}: {self.name}"
        return "\n".join(filter(None, [f"{line}  ({first})" if first else line, indent(rest, "    ")]))


def _table(title: str, rows: Sequence[Row], key: Callable[[Row], str]) -> Iterator[str]:
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for row in rows:
        counts[key(row)][row.status] += 1
    total = Counter(row.status for row in rows)
    columns = [status for status in get_args(Status) if total[status] or status in ("missed", "false alarm")]
    width = max(map(len, [title, "total", *counts]))
    yield f"{title:<{width}}" + "".join(f"  {status:>6}" for status in columns)
    for label, count in (dict(sorted(counts.items())) | {"total": total}).items():
        yield f"{label:<{width}}" + "".join(
            f"  {count[status] or '.':>{max(len(status), 6)}}" for status in columns
        )
    yield ""


def report(rows: Sequence[Row], *, verbose: bool = False) -> Iterator[str]:
    yield from _table("operator", rows, lambda row: row.op)
    yield from _table("class", rows, lambda row: row.group)
    exempt: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
    for row in rows:
        if row.status == "exempt":
            exempt[row.name, row.detail][row.op] = None
    for (name, reason), ops in exempt.items():
        yield f"EXEMPT  {', '.join(ops)}: {name}. {reason}"
    yield from (str(row) for row in rows if row.status in FAILING or verbose)
