"""`opconform run`: a pytest session of its own, with a progress bar in place of pytest's output."""

import os
import shlex
import signal
import sys
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec
import pytest
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from opconform import plugin
from opconform.cell import Cell
from opconform.errors import UnavailableError
from opconform.gate import known, loading, selection, settings, verdict
from opconform.gate.job import JOB, Job
from opconform.gate.record import Plan, Record
from opconform.reports import terminal, text
from opconform.results import Results, Run

# A worker takes seconds to start, so it has to have about this many cells to be worth it.
_CELLS_PER_WORKER = 40
# Each worker holds a framework, and maybe a context on the one device.
_MOST_WORKERS = 8
# A log with no terminal gets a line this often, since CI services end silent jobs.
_HEARTBEAT_SECONDS = 30
# Values are joined to their options, since xdist refuses a bare argument that is a local path.
_PYTEST = (
    f"--config-file={os.devnull}",
    "--noconftest",
    "--disable-plugin-autoload",
    "--assert=plain",
    "--capture=no",
    *(f"-pno:{name}" for name in ("terminal", "cacheprovider", "faulthandler", "logging", "warnings")),
    *(f"-p{name}" for name in ("xdist.plugin", "opconform.plugin", "opconform.gate.job")),
)


class Controller:
    """The plugin of the process that the user started."""

    def __init__(self, job: Job, progress: Progress, total: int) -> None:
        self.job, self.progress = job, progress
        self.task = progress.add_task("", total=total)
        self.record = Record()
        self.errors: list[str] = []
        self.collected = True
        self.failed = 0
        self.spoke = time.monotonic()

    @pytest.hookimpl(trylast=True)
    def pytest_configure(self, config: pytest.Config) -> None:
        config.stash[JOB] = self.job
        plugin.relay(config).hand_over(self.record)

    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput[plugin.CHANNEL] = msgspec.json.encode(self.job).decode()

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> None:
        # A cancelled job has a few seconds to write its report, and xdist would wait ten for busy workers.
        if (
            exitstatus == pytest.ExitCode.INTERRUPTED
            and (distributed := session.config.pluginmanager.get_plugin("dsession"))
            and distributed.nodemanager
        ):
            distributed.nodemanager.EXIT_TIMEOUT = 1

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self.collected = False
            self.errors.append(report.longreprtext)

    def pytest_testnodedown(self, error: object) -> None:
        if error:
            self.errors.append(f"A worker was lost: {str(error).strip().splitlines()[-1]}")

    def pytest_internalerror(self, excinfo: pytest.ExceptionInfo[BaseException]) -> bool:
        self.errors.append(excinfo.exconly())
        return True

    @pytest.hookimpl(trylast=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.failed and report.nodeid not in self.record.rows:
            self.errors.append(report.longreprtext)
        if report.when != "call" or not self.record.plan:
            return
        self.failed += report.failed
        done, total, failed = len(self.record.rows), len(self.record.plan.expected), f"{self.failed} failed"
        self.progress.update(self.task, completed=done, total=total, description=failed)
        if self.progress.disable and time.monotonic() - self.spoke > _HEARTBEAT_SECONDS:
            self.spoke = time.monotonic()
            print(f"{done}/{total} cells, {failed}", file=sys.stderr, flush=True)


def progress_bar(unit: str) -> Progress:
    console = Console(stderr=True)
    columns = (
        BarColumn(),
        MofNCompleteColumn(),
        TextColumn(unit + "  {task.description}"),
        TimeElapsedColumn(),
    )
    return Progress(*columns, console=console, transient=True, disable=not console.is_terminal)


def on_cancel(handler: Any) -> None:
    """A user cancels with Ctrl-C, and a CI service with SIGTERM."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, handler)


def cores() -> int:
    """How many workers this machine can keep busy."""
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(usable, _MOST_WORKERS)


def run(given: Mapping[str, Any], argv: Sequence[str]) -> int:
    """Run the gate and write its report. Everything that can be refused is refused before a cell runs."""
    chosen = settings.resolve(given, Path.cwd())
    sources = chosen.backend or loading.defaults()
    backends = loading.load_all(sources)
    mine, _ = selection.deal(selection.cells(backends, chosen), chosen.shard)
    entries = known.read(Path(chosen.known), backends) if chosen.known else None
    for backend in backends:
        known.for_backend(backend, entries)
    out = settings.writable(chosen.out)

    total = sum(cell.settled() is None for cell in mine)
    progress = progress_bar("cells")
    controller = Controller(Job(chosen, sources, entries, str(Path.cwd())), progress, total)
    for variable in ("PYTEST_ADDOPTS", "PYTEST_PLUGINS"):
        os.environ.pop(variable, None)
    on_cancel(signal.default_int_handler)
    try:
        with progress:
            ended = pytest.main([*_PYTEST, *_distribution(chosen, total)], plugins=[controller])
    except KeyboardInterrupt:
        ended = pytest.ExitCode.INTERRUPTED
    on_cancel(signal.SIG_IGN)

    errors = list(dict.fromkeys(controller.errors))
    # pytest gives an error of collection the same status as Ctrl-C.
    interrupted = ended == pytest.ExitCode.INTERRUPTED and controller.collected
    if not controller.record.plan:
        if not interrupted:
            raise UnavailableError("\n".join(["No worker could start.", *errors]))
        controller.record.plan = _unstarted(chosen, mine)
    command = shlex.join(["opconform", *argv])
    results, status, said = controller.record.finish(stopped=interrupted, command=command)
    if chosen.shard and not total and not chosen.tx:
        said.append("Shard {} of {} has no cell that can run.".format(*chosen.shard))
    conclude(results, out, errors + said)
    return verdict.INTERRUPTED if interrupted else status


def _unstarted(chosen: settings.Settings, cells: Sequence[Cell]) -> Plan:
    """The plan of a run that was interrupted before any worker gave its own."""
    run = Run(seed=chosen.seed, level=chosen.level, shard=chosen.shard)
    expected = {cell.id: cell.result("not_run") for cell in cells}
    return Plan(run=run, expected=expected, settled=[], asked={}, strict=False, out=chosen.out)


def _distribution(chosen: settings.Settings, cells: int) -> list[str]:
    workers = chosen.workers
    if workers is None:
        workers = 0 if chosen.tx else min(cores(), 1 + cells // _CELLS_PER_WORKER)
    if not chosen.tx and min(workers, cells) <= 1:
        return []
    specs = chosen.tx + ["popen"] * min(workers, cells)
    # Work stealing deals consecutive cells, so one worker gets an operator's and plans its cases once.
    # Kernels die in the sandbox, so the restarts are for workers that the machine takes away.
    return [
        "--dist=worksteal",
        f"--max-worker-restart={16 * len(specs)}",
        *(f"--tx={spec}" for spec in specs),
    ]


def conclude(results: Results, out: Path, said: Sequence[str]) -> None:
    """The closing table, and then whatever else explains the exit status."""
    if results.results:
        terminal.print_summary(results, Console(), out)
    for sentence in said:
        print(f"opconform: {text.printable(sentence)}", file=sys.stderr)
