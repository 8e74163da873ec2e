"""From what `--backend` takes to a `Backend`."""

import importlib
import importlib.util
import sys
import traceback
from collections.abc import Iterable
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from types import ModuleType

from opconform import names
from opconform.backend import Backend
from opconform.errors import UnavailableError, UsageError

BUILT_IN = ("numpy", "numba", "cupy", "torch", "jax", "mindspore", "onnxruntime")
ARRAY_API = "array-api:"


def installed() -> dict[str, EntryPoint]:
    return {entry.name.lower(): entry for entry in entry_points(group="opconform.backends")}


def defaults() -> list[str]:
    """The backends of a run that names none."""
    return ["numpy", *filter(importlib.util.find_spec, ["numba", "cupy"])]


def split(source: str) -> tuple[str, str]:
    """The file or module of a source, and the name of the object in it."""
    place, colon, attribute = source.rpartition(":")
    return (place, attribute) if colon and _is_dotted(attribute) and attribute[-3:] != ".py" else (source, "")


def is_file(place: str) -> bool:
    return place.lower().endswith(".py") or "/" in place


def anchored(source: str, folder: Path) -> str:
    """`source`, with a relative file taken from `folder`."""
    return str(folder / source) if is_file(split(source)[0]) else source


def load_all(sources: Iterable[str]) -> list[Backend]:
    """The backends of one run. Each name has to stand for one of them, since cells go by it."""
    loaded: dict[str, Backend] = {}
    for source in sources:
        backend = load(source)
        other = loaded.setdefault(backend.name.lower(), backend)
        if other.source != backend.source:
            raise UsageError(f"{other.source} and {backend.source} are both named {backend.name!r}.")
    return list(loaded.values())


def load(source: str) -> Backend:
    """A built-in name, an entry point, `array-api:MODULE`, or a file or module with an optional `:NAME`."""
    source = source.strip()
    try:
        backend, found = _find(source)
    except (UnavailableError, _NotFoundError):
        raise
    except (Exception, SystemExit) as error:
        raise UsageError(f"Backend {source!r} failed to import:\n{_users_traceback(error)}") from None
    backend.source = found
    return backend


class _NotFoundError(UsageError):
    """The source names no backend, as opposed to one whose own code fails."""


def _find(source: str) -> tuple[Backend, str]:
    name = source.lower()
    if name in BUILT_IN:
        return _built_in(name), name
    if entry := installed().get(name):
        return _as_backend(entry.load(), source), name
    place, attribute = split(source)
    suffix = f":{attribute}" if attribute else ""
    if name.startswith(ARRAY_API):
        namespace = source[len(ARRAY_API) :].strip()
        _search(Path.cwd())
        adapter = importlib.import_module("opconform.backends.array_api")
        try:
            return adapter.for_namespace(namespace), ARRAY_API + namespace
        except UsageError as error:
            raise _NotFoundError(str(error)) from None
    if is_file(place):
        path = Path(place).expanduser().absolute()
        module, place = _import_file(path), str(path)
    else:
        module = _import_module(place)
    held: object = module
    for part in (attribute or "backend").split("."):
        held = getattr(held, part, None)
    return _as_backend(held, f"{attribute or 'backend'} in {place}"), place + suffix


def _as_backend(held: object, where: str) -> Backend:
    # A suite stands for its backend, which need not have a name of its own in a test module.
    backend = getattr(held, "opconform_backend", held)
    if not isinstance(backend, Backend):
        found = "there is no such object" if held is None else f"it is of type {type(held).__name__}"
        raise _NotFoundError(f"Expected an opconform.Backend as {where}, but {found}.")
    return backend


def _built_in(name: str) -> Backend:
    try:
        module = importlib.import_module(f"opconform.backends.{name}")
    except ModuleNotFoundError as error:
        raise UnavailableError(
            f"Backend {name!r} cannot run: {error}. Install it with: pip install 'opconform[{name}]'"
        ) from None
    return _as_backend(module.backend, name)


def _is_dotted(name: str) -> bool:
    return all(part.isidentifier() for part in name.split("."))


def _search(folder: Path) -> None:
    """Let a backend import its neighbours, as a script can."""
    if str(folder) not in sys.path:
        sys.path.insert(0, str(folder))


def _import_module(name: str) -> ModuleType:
    _search(Path.cwd())
    if not (_is_dotted(name) and importlib.util.find_spec(name.partition(".")[0])):
        raise _NotFoundError(
            f"Unknown backend {name!r}. Did you mean {names.nearest(name, [*BUILT_IN, *installed()])!r}? "
            f"Give one of {', '.join([*BUILT_IN, *installed()])}, a .py file, a module or {ARRAY_API}MODULE."
        )
    return importlib.import_module(name)


def _import_file(path: Path) -> ModuleType:
    if not path.is_file() or path.suffix != ".py":
        near = names.nearest(path.name, [file.name for file in path.parent.glob("*.py")])
        raise _NotFoundError(
            f"There is no Python file {path}." + (f" Did you mean {near!r}?" if near else "")
        )
    path = path.resolve()
    root = next(folder for folder in path.parents if not (folder / "__init__.py").is_file())
    name = ".".join(path.relative_to(root).with_suffix("").parts).removesuffix(".__init__")
    _search(root)
    if _is_dotted(name) and (spec := importlib.util.find_spec(name)) and spec.origin == str(path):
        return importlib.import_module(name)
    # The name is not importable, or another module has it, as when two folders each hold a backend.py.
    alias = f"opconform_backend:{path}".replace(".", "_")
    if alias not in sys.modules:
        spec = importlib.util.spec_from_file_location(alias, path)
        assert spec and spec.loader
        sys.modules[alias] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules[alias])
    return sys.modules[alias]


def _users_traceback(error: BaseException) -> str:
    """The error with the frames of the user's own code, and none of ours or of the import system."""
    ours = (str(Path(__file__).parents[1]) + "/", "<frozen", str(Path(importlib.__file__).parent))
    frames = [
        frame for frame in traceback.extract_tb(error.__traceback__) if not frame.filename.startswith(ours)
    ]
    return "".join(traceback.format_list(frames) + traceback.format_exception_only(error)).rstrip()
