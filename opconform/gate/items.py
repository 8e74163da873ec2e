"""Cells as pytest items: `suite`, and the collector and items that `opconform run` uses too."""

import platform
import re
from collections.abc import Callable, Generator, Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import msgspec
import pytest

from opconform import names, plugin
from opconform.backend import Backend
from opconform.cell import Cell, Options, Outcome
from opconform.errors import UnavailableError, UsageError
from opconform.gate import known, loading, selection, settings
from opconform.gate.record import Message, Plan
from opconform.gate.sandbox import Sandbox
from opconform.gate.settings import Settings
from opconform.reports import text
from opconform.results import CellResult, Run


def suite(backend: Backend | str) -> Callable[[], None]:
    """One marked pytest item for each cell of a backend. Assign the result to a name in a test module.

    `backend` is a `Backend`, or anything that `--backend` takes.
    """
    if not isinstance(backend, Backend | str):
        raise UsageError(f"suite() takes a Backend or the name of one, not {backend!r}.")

    # The plugin collects cells in this function's place. Without the plugin, it must not pass for a gate.
    def conformance(*_: object) -> None:
        pytest.fail("No cell ran, because the opconform plugin is off. Pass -p opconform.", pytrace=False)

    vars(conformance)[plugin.SUITE] = backend
    return conformance


class CellItem(pytest.Item):
    """One cell at one level."""

    def __init__(self, *, cell: Cell, level: int, source: str, gate: "Gate", **node: Any) -> None:
        super().__init__(**node)
        self.cell, self.level, self.source, self.gate = cell, level, source, gate
        self.outcome: Outcome | None = None
        for mark in (f"level{level}", f"platform_{cell.platform}", "env_onecard"):
            self.add_marker(gate.marks[mark])

    def runtest(self) -> None:
        self.outcome = self.gate.execute(self)
        row = self.outcome.result
        if row.status == "fail" or (row.fixed and self.gate.settings.strict):
            pytest.fail(_describe(row, Path(self.gate.settings.out)), pytrace=False)
        if row.status == "known":
            pytest.xfail(" ".join(dict.fromkeys(failure.reason or "" for failure in row.failures)))
        if row.status != "pass":
            raise pytest.skip.Exception(f"{row.status}: {row.reason}", _use_item_location=True)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name


def _describe(row: CellResult, out: Path) -> str:
    lines = []
    for failure in row.failures:
        if not failure.known:
            lines.append(f"{failure.aspect}: {failure.message}")
            if failure.case:
                lines.append(f"replay    {text.replay_command(out / failure.case)}")
            lines.append("")
    lines += [f"{aspect}: this known failure no longer fails: {reason}" for aspect, reason in row.fixed]
    return text.printable("\n".join(lines).rstrip())


def describe_run(chosen: Settings, level: int, scope: Sequence[Cell], named: dict[str, list[str]]) -> Run:
    """The machine, the versions and the selection behind the cells in `scope`."""
    places = dict.fromkeys((cell.backend, cell.platform) for cell in scope)
    backends = dict.fromkeys(backend for backend, _ in places)
    covered = {(c.backend, c.mode) for c in scope if c.backend.is_nightly(c.mode, c.op.name, c.dtype)}
    packages = ["opconform", "numpy", "hypothesis", *(name for one in backends for name in one.packages)]
    return Run(
        seed=chosen.seed,
        level=level,
        shard=chosen.shard,
        started=datetime.now(UTC).isoformat(timespec="seconds"),
        host={
            "system": platform.system(),
            "machine": platform.machine(),
            "python": platform.python_version(),
        },
        versions={name: found for name in packages if (found := known.version(name))},
        devices={f"{one.name}/{on}": one.device(on).describe() for one, on in places if not one.absent(on)},
        selection={
            key: value
            for key, value in (named | {"without": chosen.without, "also": chosen.also}).items()
            if value
        },
        notes=[
            selection.left_out(backend.name, mode)
            for backend in backends
            for mode in backend.nightly_modes
            if level == 0 and (backend, mode) not in covered and selection.leaves_out(backend, mode, chosen)
        ],
    )


class Gate:
    """The plugin of a process that runs cells: their settings, their excuses and their sandbox."""

    def __init__(
        self, config: pytest.Config, chosen: Settings, entries: Sequence[known.Entry] | None
    ) -> None:
        self.config, self.settings, self.entries = config, chosen, entries
        self.marks = {name: getattr(pytest.mark, name) for name in plugin.MARKS}
        self.excuses: dict[Backend, dict[str, list[known.Entry]]] = {}
        self._sandbox: Sandbox | None = None
        self._unsent: Plan | None = None
        config.pluginmanager.register(self, "opconform-gate")

    def admit(self, backend: Backend) -> None:
        self.excuses[backend] = known.for_backend(backend, self.entries)

    def execute(self, item: CellItem) -> Outcome:
        cell, chosen = item.cell, self.settings
        if row := cell.settled():
            return Outcome(row)
        excuses = known.for_cell(cell, self.excuses[cell.backend])
        options = Options(chosen.seed, item.level, tuple(chosen.without), tuple(chosen.also))
        self._sandbox = self._sandbox or Sandbox()
        outcome = self._sandbox.run(item.source, cell, options, excuses, chosen.seconds(item.level))
        self.show(self._sandbox.output())
        return outcome

    def show(self, output: str) -> None:
        """Pass on what a kernel printed."""

    def announce(
        self,
        items: Sequence[CellItem],
        settled: list[CellResult],
        named: dict[str, list[str]],
        asked: dict[str, list[str]],
        scope: Sequence[Cell],
    ) -> None:
        """Tell the process that writes the report what to expect. `scope` is the cells of all shards."""
        chosen = self.settings
        level = max((item.level for item in items), default=chosen.level)
        run = describe_run(chosen, level, scope, named)
        expected = {item.nodeid: item.cell.result("not_run") for item in items}
        plan = Plan(
            run=run, expected=expected, settled=settled, asked=asked, strict=chosen.strict, out=chosen.out
        )
        if hasattr(self.config, "workeroutput"):
            # A worker with no items sends no report, and one that is killed sends no output: use both.
            self._unsent = plan
            self.config.workeroutput[plugin.CHANNEL] = Message(plan=plan).encode()
        else:
            plugin.relay(self.config).record.plan = plan

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if isinstance(item, CellItem):
            outcome, item.outcome = item.outcome, None
            if report.when == "setup" and report.skipped:
                outcome = Outcome(item.cell.result("not_run", "a pytest mark skips it"))
            if outcome or self._unsent:
                message, self._unsent = Message(plan=self._unsent), None
                if outcome:
                    message.result, message.files = outcome.result, outcome.files
                setattr(report, plugin.CHANNEL, message.encode())
        return report

    def pytest_sessionfinish(self) -> None:
        if self._sandbox:
            self._sandbox.close()
            self._sandbox = None


class SuiteGate(Gate):
    """The gate in a user's own pytest run, where `-m`, `-k` and node ids select the cells."""

    def __init__(self, config: pytest.Config) -> None:
        given = {name: config.getoption(f"opconform_{name}") for name in plugin.OPTIONS}
        chosen = settings.resolve(given, config.invocation_params.dir)
        # The project's defaults for selecting cells are for `opconform run`.
        chosen = msgspec.structs.replace(chosen, op=[], dtype=[], mode=[], platform=[], shard=None)
        # Another test may change the working directory.
        chosen = msgspec.structs.replace(chosen, out=str(config.invocation_params.dir / chosen.out))
        super().__init__(config, chosen, None)
        self.mark_words = re.findall(r"\w+", config.getoption("markexpr"))
        self.words = re.findall(r"\w+", " ".join([*self.mark_words, config.getoption("keyword")]))
        self.words += re.findall(r"\w+", " ".join(argument.partition("::")[2] for argument in config.args))
        # By backend, platform, mode and level: every cell, claimed or not.
        self.groups: dict[tuple[Backend, str, str, int], list[Cell]] = {}

    def admit(self, backend: Backend) -> None:
        if path := self.settings.known:
            self.entries = known.read(self.config.invocation_params.dir / path, [backend])
        super().admit(backend)

    def show(self, output: str) -> None:
        print(output, end="")

    def claimed(self, backend: Backend) -> Iterator[tuple[Cell, int]]:
        """The cells that get an item, with their levels."""
        named = any(f"level{level}" in self.words for level in names.LEVELS)
        modes = list(backend.modes) if set(backend.nightly_modes) & set(self.words) else []
        for level in names.LEVELS if named else [self.settings.level]:
            for cell in selection.cells([backend], Settings(level=level, mode=modes)):
                self.groups.setdefault((backend, cell.platform, cell.mode, level), []).append(cell)
                if cell.kernel:
                    yield cell, level

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        """A cell has one row, so where several levels are selected it runs at the highest."""
        highest: dict[str, int] = {}
        ours = [item for item in items if isinstance(item, CellItem)]
        for item in ours:
            highest[item.cell.id] = max(item.level, highest.get(item.cell.id, 0))
        if lower := {item for item in ours if item.level < highest[item.cell.id]}:
            self.config.hook.pytest_deselected(items=list(lower))
            items[:] = [item for item in items if item not in lower]

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_finish(self, session: pytest.Session) -> None:
        items = [item for item in session.items if isinstance(item, CellItem)]
        wanted = [] if "not" in self.mark_words else self.mark_words
        asked = {"platform": [name for name in names.PLATFORMS if f"platform_{name}" in wanted]}
        if self.config.getoption("collectonly") or self.config.getoption("setuponly", False):
            return
        if not items and (self.config.getoption("keyword") or not asked["platform"]):
            return
        try:
            settings.writable(self.settings.out)
        except UsageError as error:
            raise pytest.UsageError(str(error)) from None
        self.announce(items, self._unclaimed(items), asked, asked, [item.cell for item in items])

    def _unclaimed(self, items: Sequence[CellItem]) -> list[CellResult]:
        """The unsupported rows beside the items, where the selection takes a backend's mode whole."""
        selected = {item.cell.id for item in items}
        rows: dict[str, CellResult | None] = {}
        for key in {(item.cell.backend, item.cell.platform, item.cell.mode, item.level) for item in items}:
            if all(cell.id in selected for cell in self.groups[key] if cell.kernel):
                rows |= {cell.id: cell.settled() for cell in self.groups[key] if cell.id not in selected}
        return [row for row in rows.values() if row]


class Suite(pytest.Collector):
    """The value of `suite()` in a test module."""

    def __init__(self, *, function: Callable[[], None], **node: Any) -> None:
        super().__init__(**node)
        self.backend: Backend | str = vars(function)[plugin.SUITE]
        self.own_markers.extend(getattr(function, "pytestmark", []))

    def collect(self) -> list[CellItem]:
        try:
            gate = self.config.pluginmanager.get_plugin("opconform-gate") or SuiteGate(self.config)
            assert isinstance(gate, SuiteGate)
            if isinstance(self.backend, str):
                backend = loading.load(self.backend)
                source = backend.source
            else:
                # The sandbox finds the backend again by importing the test module.
                owners = [node.name for node in self.listchain() if isinstance(node, pytest.Class)]
                backend, source = self.backend, f"{self.path}:{'.'.join([*owners, self.name])}"
            if not backend.kernels:
                raise UsageError(f"Backend {backend.name!r} has no kernels, so there is nothing to test.")
            gate.admit(backend)
        except (UsageError, UnavailableError) as error:
            raise self.CollectError(str(error)) from None
        return [
            CellItem.from_parent(
                self,
                name=cell.id + (f"[level{level}]" if level else ""),
                cell=cell,
                level=level,
                source=source,
                gate=gate,
            )
            for cell, level in gate.claimed(backend)
        ]
