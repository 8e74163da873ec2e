"""What the benchmarks share: timing a command, and splitting the time of cells by phase."""

import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple
from unittest import mock

for _library in ("OMP", "OPENBLAS"):
    os.environ.setdefault(f"{_library}_NUM_THREADS", "1")

OPCONFORM = (sys.executable, "-m", "opconform")


class Cost(NamedTuple):
    wall: float
    # Of the command and all that it started.
    cpu: float
    # Of the largest process.
    megabytes: float


def command(*arguments: str, cwd: str | None = None, statuses: Sequence[int] = (0,), **env: str) -> Cost:
    """Runs in an empty folder unless one is given. Any other exit status is an error."""
    with tempfile.TemporaryDirectory() as empty, tempfile.TemporaryFile() as log:
        began = time.perf_counter()
        process = subprocess.Popen(arguments, cwd=cwd or empty, env=os.environ | env, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        wall, process.returncode = time.perf_counter() - began, os.waitstatus_to_exitcode(status)
        if process.returncode not in statuses:
            log.seek(0)
            raise SystemExit(f"{arguments} exited {process.returncode}:\n{log.read()[-2000:].decode()}")
    return Cost(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def cpu_seconds(function: Callable[[], object]) -> float:
    began = time.process_time()
    function()
    return time.process_time() - began


@contextmanager
def phases() -> Iterator[Counter[str]]:
    """Seconds by phase, for the cells that run inside."""
    from opconform.inputs import plan
    from opconform.judge.verdict import Expectation
    from opconform.rig import Rig
    from opconform.trial import Trial

    spent: Counter[Any] = Counter()

    def timed(phase: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def wrapper(*args: Any, **kwargs: Any) -> Any:
            began = time.perf_counter()
            try:
                return function(*args, **kwargs)
            finally:
                spent[phase] += time.perf_counter() - began

        return wrapper

    places = [
        ("generating", plan, "make"),
        ("generating", Rig, "case"),
        ("reference", Trial, "_expect"),
        ("kernel", Trial, "_call"),
        ("judging", Expectation, "_judge"),
    ]
    with ExitStack() as stack:
        for phase, owner, name in places:
            stack.enter_context(mock.patch.object(owner, name, timed(phase, getattr(owner, name))))
        began = time.perf_counter()
        yield spent
        spent["overhead"] = time.perf_counter() - began - spent.total()


def shares(spent: Counter[str]) -> str:
    order = ("generating", "reference", "kernel", "judging", "overhead")
    return ", ".join(f"{phase} {spent[phase] / spent.total():.0%}" for phase in order)
