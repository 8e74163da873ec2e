"""`opconform replay`: one saved failure, run again in the sandbox."""

import sys
from contextlib import closing
from importlib.machinery import PathFinder
from pathlib import Path

from opconform import platforms, saved
from opconform.backend import Backend
from opconform.cell import Cell
from opconform.errors import UnavailableError, UsageError
from opconform.gate import loading, verdict
from opconform.gate.sandbox import Sandbox
from opconform.gate.settings import Settings
from opconform.reports import text


def replay(path: Path, source: str | None, chosen: Settings) -> int:
    case = saved.load(path)
    backend = loading.load(source) if source else _own_backend(path, case, chosen)
    if case.op not in backend.ops:
        raise UnavailableError(f"Backend {backend.name!r} has no kernel for {case.op!r}.")
    # A failure from another machine is worth trying on this one, under this one's name.
    runnable = [name for name in backend.platforms if not backend.absent(name)]
    alike = [name for name in runnable if source or platforms.hardware(name) in case.platform]
    platform = case.platform if case.platform in runnable else next(iter(alike), case.platform)
    cell = Cell(backend, platform, case.mode, backend.ops[case.op], case.dtype)
    if row := cell.settled():
        raise UnavailableError(f"{cell.id} cannot run: {row.reason}.")
    with closing(Sandbox()) as sandbox:
        message = sandbox.replay(backend.source, cell, path.absolute(), chosen.seconds(0))
        print(text.printable(sandbox.output()), end="", file=sys.stderr)
    if message and message.startswith("Not judged"):
        raise UnavailableError(f"{cell.id}: {message}")
    print(text.printable(f"PASS  {cell.id}" if message is None else f"FAIL  {cell.id}\n{message}"))
    return verdict.CONFORMS if message is None else verdict.FAILS


def _own_backend(path: Path, case: saved.SavedCase, chosen: Settings) -> Backend:
    """The backend that a case names. A case may come from anyone, so not just any code is imported."""
    if case.source in (*loading.BUILT_IN, *loading.installed()):
        return loading.load(case.source)
    if _is_local_backend(case.source, path):
        print(f"Importing the backend that the case names: {case.source!r}", file=sys.stderr)
        return loading.load(case.source)
    for backend in loading.load_all(chosen.backend):
        if backend.name == case.backend:
            return backend
    raise UsageError(
        f"{path} names the backend {case.source!r}, which is not here or is not imported on a case's word "
        "alone. Name the backend with --backend."
    )


def _is_local_backend(source: str, case: Path) -> bool:
    """Whether the source is a file that was written to be a backend, and did not come with the case."""
    namespace = source.startswith(loading.ARRAY_API)
    place = source.removeprefix(loading.ARRAY_API) if namespace else loading.split(source)[0]
    try:
        file = Path(place) if loading.is_file(place) else _module_file(place)
        if not (file and file.is_absolute() and file.suffix == ".py" and file.is_file()):
            return False
        file, folder = file.resolve(), case.resolve().parent
        # The report's whole folder came with the case, unless the report went into the project's own.
        if folder.name == "failures" and not Path.cwd().is_relative_to(folder.parent):
            folder = folder.parent
        sign = b"__array_api_version__" if namespace else b"opconform"
        return not file.is_relative_to(folder) and sign in file.read_bytes()
    except (OSError, RuntimeError, ValueError):
        return False


def _module_file(name: str) -> Path | None:
    """Where a module is, without importing the packages above it."""
    search, origin = [str(Path.cwd()), *sys.path], None
    for part in name.split("."):
        if not (spec := PathFinder.find_spec(part, search)):
            return None
        search, origin = list(spec.submodule_search_locations or []), spec.origin
    return Path(origin) if origin else None
