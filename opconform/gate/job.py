"""The pytest plugin that collects the cells of `opconform run`, in its own process or in a worker."""

import sys
from pathlib import Path

import msgspec
import pytest

from opconform import plugin
from opconform.errors import UnavailableError, UsageError
from opconform.gate import known, loading, selection, verdict
from opconform.gate.items import CellItem, Gate
from opconform.gate.settings import Settings


class Job(msgspec.Struct):
    """All that a worker needs, so that it reads no file of the controller's but the backend itself."""

    settings: Settings
    # Never empty, unlike `settings.backend`.
    sources: list[str]
    entries: list[known.Entry] | None
    folder: str


JOB = pytest.StashKey[Job]()


def pytest_make_collect_report(collector: pytest.Collector) -> pytest.CollectReport | None:
    """The session's items are the job's cells. No folder is searched for tests."""
    if not isinstance(collector, pytest.Session):
        return None
    config = collector.config
    if hasattr(config, "workerinput"):
        config.stash[JOB] = msgspec.json.decode(config.workerinput[plugin.CHANNEL], type=Job)
    try:
        return pytest.CollectReport("", "passed", None, [*_collect(collector, config.stash[JOB])])
    except (UsageError, UnavailableError) as error:
        return pytest.CollectReport("", "failed", str(error), [])


def _collect(session: pytest.Session, job: Job) -> list[CellItem]:
    chosen, folder = job.settings, Path(job.folder)
    if folder != Path.cwd():
        # A remote worker looks in its own folder first, and then where the controller's would be.
        sys.path.append(job.folder)
    backends = loading.load_all(
        source if Path(loading.split(source)[0]).expanduser().exists() else loading.anchored(source, folder)
        for source in job.sources
    )
    gate = Gate(session.config, chosen, job.entries)
    for backend in backends:
        gate.admit(backend)
    cells = selection.cells(backends, chosen)
    mine, others = selection.deal(cells, chosen.shard)
    rows = [cell.settled() for cell in mine]
    items = [
        CellItem.from_parent(
            session, name=cell.id, cell=cell, level=chosen.level, source=cell.backend.source, gate=gate
        )
        for cell, row in zip(mine, rows, strict=True)
        if row is None
    ]
    named = {what: getattr(chosen, what) for what in verdict.NAMEABLE}
    named["backend"] = [backend.name for backend in backends] if chosen.backend else []
    elsewhere = [cell.result("not_run") for cell in others if cell.settled() is None]
    asked = {}
    for what, typed in named.items():
        theirs = {getattr(row, what) for row in elsewhere}
        asked[what] = [name for name in typed if not any(selection.matches(value, name) for value in theirs)]
    gate.announce(items, [row for row in rows if row], named, asked, cells)
    return items
