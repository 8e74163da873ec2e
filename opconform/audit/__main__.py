"""`python -m opconform.audit`: exits 1 on a miss or a false alarm, 2 on a wrong call, 3 if nothing ran."""

import argparse
import sys
import time
import traceback
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import NamedTuple

from opconform import catalogue, names
from opconform import dtypes as dt
from opconform.audit import honest
from opconform.audit.hunt import faults, hunt
from opconform.audit.rows import FAILING, Row, report
from opconform.errors import UsageError
from opconform.gate.selection import matches, operators
from opconform.spec import Op


class Task(NamedTuple):
    op: str
    seed: int
    dtypes: tuple[str, ...]
    only: str | None
    kernels: tuple[str, ...]
    without: tuple[str, ...]

    def wants(self, name: str) -> bool:
        return not self.kernels or any(matches(name, pattern) for pattern in self.kernels)


def _faults(op: Op, task: Task) -> list[Row]:
    """With no dtype named, a fault runs in the first of these that it can occur in."""
    rows, done = [], set()
    for dtype in task.dtypes or dict.fromkeys([op.lead_dtype, "int64"]):
        if dtype in op.dtypes:
            planted = [f for f in faults(op, dtype) if task.wants(f.name) and (f.group, f.name) not in done]
            rows += hunt(op, dtype, task.seed, planted, task.without) if planted else []
            done |= set() if task.dtypes else {(fault.group, fault.name) for fault in planted}
    return rows


def _honest(op: Op, task: Task) -> list[Row]:
    rows = []
    for dtype in task.dtypes or [d for d in honest.DTYPES if d in op.dtypes] or [op.lead_dtype]:
        if dtype in op.dtypes and (kernels := [v for v in honest.variants(op, dtype) if task.wants(v[0])]):
            rows += honest.acquit(op, dtype, task.seed, kernels)
    return rows


def perform(task: Task) -> tuple[list[Row], float]:
    """The rows of one operator and seed, and the CPU seconds that they took."""
    op, started, rows = catalogue.resolve(task.op), time.process_time(), []
    for name, part in (("faults", _faults), ("honest", _honest)):
        try:
            rows += part(op, task) if task.only in (None, name) else []
        except Exception:
            rows.append(Row(op.name, "*", task.seed, "audit", name, "error", f"\n{traceback.format_exc(-4)}"))
    return rows, time.process_time() - started


def _whole(least: int) -> Callable[[str], int]:
    def number(text: str) -> int:
        if int(text) < least:
            raise argparse.ArgumentTypeError(f"takes a whole number from {least} up")
        return int(text)

    return number


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m opconform.audit",
        description="Plants faults that level 0 must catch, and runs honest kernels that it must pass.",
    )
    add = parser.add_argument
    add("--op", action="append", default=[], help="an operator or a glob (repeatable; default: all)")
    add("--dtype", action="append", default=[], help="repeatable; default: see docs/audit.md")
    add("--seed", action="append", type=_whole(0), help="repeatable; default: 0")
    add("--only", choices=("faults", "honest"), help="run one half of the audit")
    add("--kernel", action="append", default=[], help="a fault's or variant's name, or a glob (repeatable)")
    add("--without", action="append", default=[], metavar="ASPECT", help="weaken the plan that hunts faults")
    add("-n", type=_whole(1), default=1, metavar="WORKERS", help="processes (default: 1)")
    add("-v", "--verbose", action="store_true", help="list every verdict")
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    args = _parser().parse_args(argv)
    try:
        calls = {name for name, op in catalogue.operators().items() if not op.driver}
        dtypes, without = dt.parse(args.dtype), names.match_all("aspect", args.without, names.ASPECTS)
        chosen = operators(args.op, calls)
    except UsageError as error:
        print(error, file=sys.stderr)
        return 2
    # Neighbours in the catalogue share plans, and each seed has its own streams of values.
    tasks = [
        Task(name, seed, dtypes, args.only, tuple(args.kernel), without)
        for seed in dict.fromkeys(args.seed or [0])
        for name in catalogue.operators()
        if name in chosen
    ]
    rows: list[Row] = []
    seconds = 0.0
    with ProcessPoolExecutor(args.n) as pool:
        for done, (found, spent) in enumerate(
            map(perform, tasks) if args.n == 1 else pool.map(perform, tasks), 1
        ):
            rows, seconds = rows + found, seconds + spent
            if sys.stderr.isatty():
                print(f"{done} of {len(tasks)}", end="\r", file=sys.stderr)
    if not rows:
        print("Nothing was audited: no kernel fits the selection.", file=sys.stderr)
        return 3
    print(*report(rows, verbose=args.verbose), sep="\n")
    failing = sum(row.status in FAILING for row in rows)
    audited = len({row.op for row in rows})
    print(f"{audited} operators, {len(rows)} verdicts, {failing} failing, {seconds:.0f} CPU seconds")
    return 1 if failing else 0


if __name__ == "__main__":
    sys.exit(main())
