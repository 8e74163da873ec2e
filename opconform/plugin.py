"""The pytest plugin. Every pytest run on the machine loads it, so it imports the gate only on meeting one."""

import shlex
from types import FunctionType
from typing import TYPE_CHECKING, Any

import pytest

from opconform.names import PLATFORMS

if TYPE_CHECKING:
    from opconform.gate.record import Record

# The attribute that marks the value of `suite()`, and the name under which results travel.
SUITE = "opconform_backend"
CHANNEL = "opconform"
MARKS = {
    "level0": "the merge gate",
    "level1": "nightly: more and larger cases",
    "level2": "exhaustive",
    **{f"platform_{name}": f"runs on {name}" for name in PLATFORMS},
    "env_onecard": "needs one device at most",
}
OPTIONS: dict[str, dict[str, Any]] = {
    "seed": {"metavar": "N", "help": "seed of the generated cases"},
    "known": {"metavar": "FILE", "help": "known failures, in place of the backend's own"},
    "strict": {"action": "store_true", "help": "fail when a known failure no longer fails"},
    "timeout": {"metavar": "SECONDS", "help": "time limit of one cell"},
    "out": {"metavar": "DIR", "help": "folder of the report"},
}


class Relay:
    """Takes results from test reports, and writes the report if any came."""

    def __init__(self, config: pytest.Config) -> None:
        self.config = config
        self._record: Record | None = None
        self._concludes = True
        self._summary: list[str] = []

    @property
    def record(self) -> "Record":
        if self._record is None:
            from opconform.gate.record import Record

            self._record = Record()
        return self._record

    def hand_over(self, record: "Record") -> None:
        """Fill the caller's record, and leave the report and the verdict to the caller."""
        self._record, self._concludes = record, False

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if text := getattr(report, CHANNEL, None):
            self.record.take(text, report.nodeid)

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        if text := getattr(node, "workeroutput", {}).get(CHANNEL):
            self.record.take(text)

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> None:
        if not (self._concludes and self._record and self._record.plan):
            return
        stopped = exitstatus == pytest.ExitCode.INTERRUPTED or bool(session.shouldfail or session.shouldstop)
        command = shlex.join(["pytest", *map(str, self.config.invocation_params.args)])
        results, status, said = self._record.finish(stopped=stopped, command=command)
        self._summary = [*results.run.notes, *said]
        if fixed := sum(bool(row.fixed) for row in results.results):
            self._summary.append(f"Known failures are fixed in {fixed} of the cells.")
        self._summary.append(f"Report: {self._record.plan.out}/index.html")
        if status and exitstatus == pytest.ExitCode.OK:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self._summary:
            terminalreporter.section("opconform")
            terminalreporter.line("\n".join(self._summary))


def relay(config: pytest.Config) -> Relay:
    found = config.pluginmanager.get_plugin("opconform-relay")
    assert isinstance(found, Relay)
    return found


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("opconform", "operator conformance")
    for name, details in OPTIONS.items():
        group.addoption(f"--opconform-{name}", default=None, **details)


def pytest_configure(config: pytest.Config) -> None:
    for name, meaning in MARKS.items():
        config.addinivalue_line("markers", f"{name}: {meaning}")
    if not hasattr(config, "workerinput"):
        config.pluginmanager.register(Relay(config), "opconform-relay")


@pytest.hookimpl(tryfirst=True)
def pytest_pycollect_makeitem(collector: pytest.Collector, name: str, obj: object) -> pytest.Collector | None:
    if type(obj) is not FunctionType or SUITE not in vars(obj):
        return None
    from opconform.gate.items import Suite

    return Suite.from_parent(collector, name=name, function=obj)
