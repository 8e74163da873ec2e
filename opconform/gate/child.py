"""The far side of the sandbox: a fork server, and the children in which kernels run.

The server has imported the engine and no framework, so a fork of it is cheap and safe.
"""

import contextlib
import ctypes
import faulthandler
import gc
import mmap
import os
import resource
import select
import signal
import socket
import sys
import traceback
from collections.abc import Sequence
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import hypothesis.strategies  # noqa: F401  (imported once here, not once in every child)

from opconform import catalogue, runner, saved
from opconform.backend import Backend
from opconform.cell import Cell, Death, DeviceLostError, Options, Outcome
from opconform.errors import UnavailableError, UsageError
from opconform.gate import loading
from opconform.gate.known import Entry
from opconform.gate.sandbox import PLACE, STATUS, Key

_PR_SET_PDEATHSIG = 1


class Jobs:
    """What the supervisor can ask of a child, by the name of the method."""

    backend: Backend

    def __init__(self, place: mmap.mmap) -> None:
        self.place = place

    def load(self, source: str) -> None:
        self.backend = loading.load(source)
        # A framework's modules stay for good, and each full collection would search them again.
        gc.freeze()

    def run(self, key: Key, options: Options, excuses: Sequence[Entry], deaths: Sequence[Death]) -> Outcome:
        return runner.run_cell(self._cell(key), options, excuses, watch=self._watch, deaths=deaths)

    def replay(self, key: Key, path: Path) -> str | None:
        return runner.replay(self._cell(key), saved.load(path))

    def _watch(self, index: int, shrinking: bool, may_hang: bool = False) -> None:
        PLACE.pack_into(self.place, 0, True, index, shrinking, may_hang)

    def _cell(self, key: Key) -> Cell:
        platform, mode, op, dtype = key
        if (op, mode, dtype) not in self.backend.kernels:
            raise UsageError(f"{self.backend.source} has no such kernel when a new process imports it.")
        cell = Cell(self.backend, platform, mode, self.backend.ops[op], dtype)
        if row := cell.settled():
            raise UnavailableError(f"The cell could run in the first process, but in a new one {row.reason}.")
        return cell


def _work(channel: Connection, place: mmap.mmap) -> None:
    os.setpgid(0, 0)
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    # A kernel that crashes in every cell would fill the disk with core files.
    resource.setrlimit(resource.RLIMIT_CORE, (0, resource.getrlimit(resource.RLIMIT_CORE)[1]))
    faulthandler.enable(all_threads=False)
    jobs = Jobs(place)
    while True:
        name, arguments = channel.recv()
        reply: tuple[str, Any]
        try:
            reply = "done", getattr(jobs, name)(*arguments)
        except DeviceLostError as error:
            reply = "died", f"The device was lost: {error}"
        except (UsageError, UnavailableError) as error:
            reply = "refused", str(error)
        except Exception:
            reply = "refused", f"An error outside the kernel stopped the cell.\n{traceback.format_exc()}"
        except BaseException as error:
            reply = "died", f"The process was told to exit: {error!r}."
        channel.send(reply)


def _reap(pid: int, control: socket.socket) -> int:
    """The child's exit code. Any word from the supervisor, or its own end, means that the child must go."""
    ended, status = 0, 0
    while not ended and not select.select([control], [], [], 0.01)[0]:
        ended, status = os.waitpid(pid, os.WNOHANG)
    with contextlib.suppress(OSError):
        os.killpg(pid, signal.SIGKILL)
    if not ended:
        os.kill(pid, signal.SIGKILL)
        status = os.waitpid(pid, 0)[1]
    return os.waitstatus_to_exitcode(status)


def serve(control_fd: int, place_fd: int) -> None:
    """Fork one child for each channel that arrives, and answer with its exit code when it has ended."""
    control = socket.socket(fileno=control_fd)
    place = mmap.mmap(place_fd, PLACE.size)
    catalogue.operators()
    gc.freeze()
    with contextlib.suppress(ConnectionError):
        while (message := socket.recv_fds(control, 1, 1))[0]:
            for channel in message[1]:
                if not (pid := os.fork()):
                    try:
                        control.close()
                        os.set_inheritable(channel, False)
                        _work(Connection(channel), place)
                    finally:
                        os._exit(1)
                os.close(channel)
                control.sendall(STATUS.pack(_reap(pid, control)))
    os._exit(0)
