"""`opconform sweep`: every input of one cell, in parts that all cores share."""

import shlex
import signal
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

from opconform import catalogue, names
from opconform.cell import Cell, Options, Outcome
from opconform.errors import UnavailableError, UsageError
from opconform.gate import known, loading, run, settings, verdict
from opconform.gate.items import describe_run
from opconform.gate.sandbox import Sandbox
from opconform.inputs import exhaustive
from opconform.reports import files, overview
from opconform.reports.text import printable
from opconform.results import Results
from opconform.rig import sketcher_for
from opconform.runner import set_statuses
from opconform.tally import LARGEST_SHARE

# A part is a step of the progress bar, and has to fit in a level 0 cell's timeout.
CHUNKS_PER_PART = 512


def _cell(chosen: settings.Settings) -> Cell:
    backend = loading.load(chosen.backend[0])
    ops = catalogue.operators() | backend.ops
    op = ops[names.match("operator", chosen.op[0], ops)]
    (dtype,) = op.own_dtypes(chosen.dtype)
    here = [name for name in backend.platforms if not backend.absent(name)]
    platform = (chosen.platform or here or backend.platforms)[0]
    if platform not in backend.platforms:
        raise UnavailableError(f"Backend {backend.name!r} does not run on {platform}.")
    cell = Cell(backend, platform, (chosen.mode or backend.modes)[0], op, dtype)
    if row := cell.settled():
        raise UnavailableError(f"{cell.id} cannot run: {row.reason}.")
    return cell


def _merged(cell: Cell, parts: Sequence[Outcome]) -> Outcome:
    rows = [part.result for part in parts]
    whole = Outcome(cell.result("pass"))
    row = whole.result
    for field in ("cases", "elements", "judged", "declined", "seconds"):
        setattr(row, field, sum(getattr(one, field) for one in rows))
    worst = max(rows, key=lambda one: one.worst or 0)
    row.worst, row.worst_at, row.untested = worst.worst, worst.worst_at, worst.untested
    row.narrowing = list(dict.fromkeys(phrase for one in rows for phrase in one.narrowing))
    row.curve = sorted(dict(sorted(point for one in rows for point in one.curve)).items())
    failures = {}
    for part in parts:
        for failure in part.result.failures:
            key = failure.aspect, failure.kind, failure.reason
            if key not in failures and not (failure.kind == "unjudged" and row.judged):
                failures[key] = failure
                whole.files |= {name: part.files[name] for name in (failure.case, failure.script) if name}
    row.failures = list(failures.values())
    set_statuses(row, {aspect for one in rows for aspect in one.aspects})
    return whole


def sweep(given: Mapping[str, Any], argv: Sequence[str]) -> int:
    chosen = settings.resolve(given, Path.cwd())
    cell = _cell(chosen)
    chunks = 0 if cell.op.driver else len(exhaustive.chunks(sketcher_for(cell)))
    if not chunks:
        raise UsageError(
            f"{cell.op.name} cannot be swept in {cell.dtype}. A sweep takes a unary elementwise operator "
            "in up to 32 bits, or a binary one in 8."
        )
    entries = known.read(Path(chosen.known), [cell.backend]) if chosen.known else None
    excuses = known.for_cell(cell, known.for_backend(cell.backend, entries))
    out, count = settings.writable(chosen.out), -(-chunks // CHUNKS_PER_PART)
    began, about = (
        time.monotonic(),
        describe_run(chosen, 2, [cell], {"op": [cell.op.name], "dtype": [cell.dtype]}),
    )
    waiting: SimpleQueue[int] = SimpleQueue()
    for index in range(count):
        waiting.put(index)
    parts: dict[int, Outcome] = {}
    progress = run.progress_bar("parts")
    task = progress.add_task("", total=count)

    def work() -> None:
        with closing(Sandbox()) as sandbox:
            while about.complete:
                try:
                    index = waiting.get_nowait()
                except Empty:
                    return
                options = Options(chosen.seed, 2, tuple(chosen.without), part=(index, count))
                parts[index] = sandbox.run(cell.backend.source, cell, options, excuses, chosen.seconds(0))
                progress.advance(task)

    workers = min(chosen.workers or run.cores(), count)
    run.on_cancel(signal.default_int_handler)
    with progress, ThreadPoolExecutor(workers) as pool:
        try:
            for job in [pool.submit(work) for _ in range(workers)]:
                job.result()
        except KeyboardInterrupt:
            about.complete = False
    if not parts:
        return verdict.INTERRUPTED
    outcome = _merged(cell, [parts[index] for index in sorted(parts)])
    row = outcome.result
    about.command, about.seconds = shlex.join(["opconform", *argv]), round(time.monotonic() - began, 3)
    interrupted = not about.complete
    # A chunk that gives no result takes all of its other inputs with it.
    lost = [failure.kind for failure in row.failures if failure.kind in ("exception", "crash", "timeout")]
    if row.cases and (row.declined or lost):
        cause = lost[0] if lost else f"{row.declined:,} of {chunks:,} chunks were declined"
        about.complete = False
        about.notes.append(f"The sweep of {cell.id} has gaps ({cause}). Leave them out with --without.")
    results = Results(run=about, results=[row])
    status, said = verdict.decide(results, {}, strict=False)
    about.problems = said
    files.write(results, out, outcome.files)
    if row.worst_at:
        share = f", which is {row.worst:g} of the bound" if (row.worst or 0) < LARGEST_SHARE else ""
        print(printable(f"Worst error: {row.worst_at}{share}."), flush=True)
    elif about.complete and not (row.failures or overview.limits(row)):
        print("Every result is the correctly rounded one.", flush=True)
    run.conclude(results, out, said)
    return verdict.INTERRUPTED if interrupted else status
