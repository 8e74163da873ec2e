"""Running cells in a child process, so that a crash or a hang costs one case and not the run."""

import contextlib
import math
import mmap
import os
import re
import signal
import socket
import struct
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from multiprocessing.connection import Connection, Pipe, wait
from pathlib import Path
from typing import Any

from opconform.cell import Cell, Death, Options, Outcome
from opconform.errors import UsageError
from opconform.gate.known import Entry
from opconform.gate.verdict import broken

# A cell within its backend: platform, mode, operator, dtype.
Key = tuple[str, str, str, str]
# What the child last gave to `Watch`, in shared memory: whether anything, and then its arguments.
PLACE = struct.Struct("qqqq")
STATUS = struct.Struct("q")

# Importing a framework is not the cell's time.
_IMPORT_SECONDS = 600.0
_EXIT_SECONDS = 10.0
# A case that is known to hang gets at least this long, and not the whole timeout on every run.
_KNOWN_HANG_SECONDS = 15.0
_OUTPUT_BYTES = 16384
_THREADS = ("OMP", "OPENBLAS", "MKL", "NUMBA")
_SERVE = (
    "import sys; sys.path[:] = sys.argv[3:]; from opconform.gate.child import serve; "
    "serve(int(sys.argv[1]), int(sys.argv[2]))"
)


class DiedError(Exception):
    """The child is gone. `kind` is `crash` or `timeout`."""

    def __init__(self, kind: str, message: str) -> None:
        super().__init__(message)
        self.kind = kind


class Sandbox:
    """One child at a time, which holds one backend and lives until it dies or another backend is needed."""

    def __init__(self) -> None:
        # Both live as long as the sandbox, and `close` ends them.
        self._log = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        self._shared = tempfile.TemporaryFile()  # noqa: SIM115
        self._shared.truncate(PLACE.size)
        self._place = mmap.mmap(self._shared.fileno(), PLACE.size)
        self._server: tuple[subprocess.Popen[bytes], socket.socket] | None = None
        self._channel: Connection | None = None
        self._source: str | None = None

    def run(
        self, source: str, cell: Cell, options: Options, excuses: Sequence[Entry], seconds: float
    ) -> Outcome:
        """The cell's outcome, however many processes it takes."""
        deaths: list[Death] = []
        while True:
            hung = sum(death.kind == "timeout" for death in deaths)
            try:
                # An attempt after a timeout repeats the cases before it, which may have used up the time.
                limit = seconds * (3 if hung else 1)
                outcome: Outcome = self._call(source, limit, "run", _key(cell), options, excuses, deaths)
                # What is known to crash may instead have corrupted the memory that later cells would use.
                if any("crash" in entry.kinds for entry in excuses):
                    self._stop_child()
                return outcome
            except UsageError as error:
                return Outcome(broken(cell.result("fail"), "exception", str(error)))
            except DiedError as error:
                started, index, shrinking, _ = PLACE.unpack(self._place)
                repeated = any((death.index, death.shrinking) == (index, shrinking) for death in deaths)
                if not started or repeated or (hung > len(excuses) and error.kind == "timeout"):
                    message = f"{error}\nThat did not happen in any one case."
                    return Outcome(broken(cell.result("fail"), error.kind, message))
                deaths.append(Death(index, bool(shrinking), error.kind, str(error)))

    def replay(self, source: str, cell: Cell, path: Path, seconds: float) -> str | None:
        """The message of a saved case that still fails."""
        try:
            message: str | None = self._call(source, seconds, "replay", _key(cell), path)
        except DiedError as error:
            return str(error)
        return message

    def output(self) -> str:
        """The end of what the last attempt printed."""
        size = os.fstat(self._log.fileno()).st_size
        return os.pread(self._log.fileno(), _OUTPUT_BYTES, max(0, size - _OUTPUT_BYTES)).decode(
            errors="replace"
        )

    def close(self) -> None:
        self._stop_server()
        for resource in (self._place, self._shared, self._log):
            resource.close()

    def _call(self, source: str, seconds: float, job: str, *arguments: object) -> Any:
        self._place[:] = bytes(PLACE.size)
        self._log.seek(0)
        self._log.truncate()
        # One framework's process-wide state must not reach another's results.
        # Only a dead child speaks unasked.
        if self._channel and (source != self._source or self._channel.poll()):
            self._stop_child()
        if not self._channel:
            self._start_child()
            self._ask(max(seconds, _IMPORT_SECONDS), "load", source)
            self._source = source
        return self._ask(seconds, job, *arguments)

    def _ask(self, seconds: float, job: str, *arguments: object) -> Any:
        assert self._channel and self._server
        control = self._server[1]
        verdict, answer, started = "gone", None, time.monotonic()
        with contextlib.suppress(EOFError, OSError):
            self._channel.send((job, arguments))
            ready = self._wait([self._channel, control], started + seconds)
            if not ready:
                verdict = "hung"
            elif self._channel in ready:
                verdict, answer = self._channel.recv()
        if verdict == "done":
            return answer
        waited = min(seconds, math.ceil(time.monotonic() - started))
        if verdict == "gone":
            # The channel closes a moment before the exit code is there to be had.
            wait([control], _EXIT_SECONDS)
        code = self._stop_child()
        if verdict == "refused":
            raise UsageError(answer)
        if verdict == "hung":
            raise DiedError("timeout", f"No result after {waited:g} seconds, so the process was stopped.")
        raise DiedError("crash", answer or "\n".join([_cause(code), *_last_words(self.output())]))

    def _wait(self, sources: list[Any], deadline: float) -> list[Any]:
        """The sources that are ready. None is at the deadline, or once a known hang has shown itself."""
        while (left := deadline - time.monotonic()) > 0:
            before = PLACE.unpack(self._place)
            ready = wait(sources, min(left, _KNOWN_HANG_SECONDS))
            if ready or (before[-1] and before == PLACE.unpack(self._place)):
                return ready
        return []

    def _start_child(self) -> None:
        if self._server and self._server[0].poll() is not None:
            self._stop_server()
        self._server = self._server or self._start_server()
        self._channel, far = Pipe()
        # A server that has just died is noticed by the first question.
        with far, contextlib.suppress(ConnectionError):
            socket.send_fds(self._server[1], [b"+"], [far.fileno()])

    def _start_server(self) -> tuple[subprocess.Popen[bytes], socket.socket]:
        threads = {f"{library}_NUM_THREADS": "1" for library in _THREADS}
        # The libraries fall back on each other's variables, so one that the user set speaks for all.
        defaults = {} if threads.keys() & os.environ.keys() else threads
        control, far = socket.socketpair()
        with far:
            descriptors = [far.fileno(), self._shared.fileno()]
            process = subprocess.Popen(
                [sys.executable, "-u", "-c", _SERVE, *map(str, descriptors), *sys.path],
                env=defaults | dict(os.environ),
                pass_fds=descriptors,
                stdin=subprocess.DEVNULL,
                stdout=self._log,
                stderr=self._log,
                # Ctrl-C is for the supervisor. In the child it would look like a crash.
                start_new_session=True,
            )
        control.settimeout(_EXIT_SECONDS)
        return process, control

    def _stop_child(self) -> int | None:
        assert self._channel and self._server
        channel, control = self._channel, self._server[1]
        self._channel = self._source = None
        with channel:
            try:
                control.sendall(b"-")
                return int(STATUS.unpack(control.recv(STATUS.size))[0])
            except (OSError, struct.error):
                self._stop_server()
                return None

    def _stop_server(self) -> None:
        if self._server:
            process, control = self._server
            control.close()
            # The server ends its child, and what that started, when the socket closes.
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(1)
            process.kill()
            process.wait()
        if self._channel:
            self._channel.close()
        self._server = self._channel = self._source = None


def _key(cell: Cell) -> Key:
    return cell.platform, cell.mode, cell.op.name, cell.dtype


def _cause(code: int | None) -> str:
    if code is None:
        return "The process was lost."
    if code >= 0:
        return f"The process exited with status {code}."
    name = next((known.name for known in signal.Signals if known == -code), f"signal {-code}")
    hint = "often for lack of memory" if -code == signal.SIGKILL else signal.strsignal(-code)
    return f"The process was killed by {name} ({hint})."


def _last_words(output: str) -> list[str]:
    """What the process printed last, and the innermost frames that faulthandler gave."""
    printed, _, stack = output.partition("Fatal Python error: ")
    frames = re.findall(r'^  (File ".*)$', stack, re.MULTILINE)
    lines = [f"printed   {line[:200]}" for line in printed.strip().splitlines()[-3:]]
    return lines + [f"at        {frame}" for frame in frames[:2]]
