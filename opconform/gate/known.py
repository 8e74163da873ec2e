"""Known failures: reading a file of entries, and what each entry excuses."""

import math
from collections.abc import Collection, Mapping, Sequence
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

import msgspec
from packaging.specifiers import InvalidSpecifier, SpecifierSet

from opconform import catalogue, names
from opconform.backend import Backend
from opconform.cell import Cell
from opconform.errors import UsageError
from opconform.gate import documents
from opconform.spec import Op

# A crash or a hang is a different order of fault from a wrong answer, so an entry has to name it.
DEFAULT_KINDS = ("mismatch", "exception")
_VOCABULARY = {
    "dtypes": ("dtype", names.DTYPES),
    "aspects": ("aspect", names.ASPECTS),
    "modes": ("mode", names.MODES),
    "platforms": ("platform", names.PLATFORMS),
    "kinds": ("kind", tuple(kind for kind in names.KINDS if kind != "unjudged")),
}


class Entry(msgspec.Struct, kw_only=True, frozen=True):
    """One `[[known]]` table. Where `backends`, `modes` or `platforms` is empty, any will do."""

    op: str
    dtypes: tuple[str, ...]
    aspects: tuple[str, ...]
    reason: str
    url: str | None = None
    backends: tuple[str, ...] = ()
    modes: tuple[str, ...] = ()
    platforms: tuple[str, ...] = ()
    # A version specifier for the backend's framework, or one for each of several packages.
    versions: str | dict[str, str] = {}
    attrs: dict[str, Any] = {}
    kinds: tuple[str, ...] = DEFAULT_KINDS

    def names_backend(self, backend: str) -> bool:
        return not self.backends or backend.lower() in map(str.lower, self.backends)

    def names_cell(self, backend: str, platform: str, mode: str, op: str, dtype: str) -> bool:
        return (
            op.lower() == self.op.lower()
            and dtype in self.dtypes
            and mode in (self.modes or names.MODES)
            and platform in (self.platforms or names.PLATFORMS)
            and self.names_backend(backend)
        )

    def holds_for(self, backend: Backend) -> bool:
        """Whether the entry is about this backend, in the versions that are installed."""
        if not self.names_backend(backend.name):
            return False
        framework = (*backend.packages, backend.name)[0]
        wanted = {framework: self.versions} if isinstance(self.versions, str) else self.versions
        return all(
            (found := version(package)) and SpecifierSet(specifier).contains(found, prereleases=True)
            for package, specifier in wanted.items()
        )

    def concerns(self, aspect: str, attrs: Mapping[str, Any]) -> bool:
        return aspect in self.aspects and all(
            name in attrs and _among(attrs[name], wanted) for name, wanted in self.attrs.items()
        )

    def excuses(self, aspect: str, kind: str, attrs: Mapping[str, Any]) -> bool:
        return kind in self.kinds and self.concerns(aspect, attrs)


@cache
def version(package: str) -> str | None:
    try:
        return metadata.version(package)
    except (metadata.PackageNotFoundError, ValueError):
        return None


def spelled(value: Any) -> Any:
    """An attribute's value as TOML can hold it."""
    if isinstance(value, list | tuple):
        return [spelled(item) for item in value]
    if isinstance(value, int | str) or (isinstance(value, float) and math.isfinite(value)):
        return value
    return str(value)


def _among(value: Any, wanted: Any) -> bool:
    def folded(value: Any) -> Any:
        if isinstance(value, list):
            return [folded(item) for item in value]
        # Python holds True equal to 1.
        value = str(value) if isinstance(value, bool) else value
        return value.strip().lower() if isinstance(value, str) else value

    value, wanted = folded(spelled(value)), folded(spelled(wanted))
    return bool(value == wanted or (isinstance(wanted, list) and value in wanted))


def read(path: Path, backends: Sequence[Backend] = ()) -> list[Entry]:
    """The entries of a file. Those that could apply to one of `backends` must name a real operator."""
    return parse(documents.read_text(path, documents.TOML_LIMIT), path, backends)


def parse(text: str, path: Path, backends: Sequence[Backend] = ()) -> list[Entry]:
    document = documents.parse_toml(text, path)
    try:
        tables = documents.with_known_keys(document, ["known"]).get("known", [])
    except UsageError as error:
        raise UsageError(f"{path}: {error} Each entry starts with a line [[known]].") from None
    if not isinstance(tables, list):
        raise UsageError(f"{path}: each entry starts with a line [[known]], in two pairs of brackets.")
    ops = catalogue.operators() | {name: op for backend in backends for name, op in backend.ops.items()}
    ops = {name.lower(): op for name, op in ops.items()}
    entries = []
    for number, table in enumerate(tables, 1):
        try:
            entries.append(_entry(table, ops, [backend.name for backend in backends]))
        except (UsageError, msgspec.ValidationError, InvalidSpecifier, RecursionError) as error:
            op = f" (op = {table['op']!r})" if isinstance(table, dict) and "op" in table else ""
            raise UsageError(f"{path}, entry {number}{op}: {str(error).replace('$.', '')}") from None
    return entries


def _entry(table: object, ops: Mapping[str, Op], backends: Collection[str]) -> Entry:
    values = documents.with_known_keys(table, Entry.__struct_fields__)
    for key in ("op", "dtypes", "aspects", "reason"):
        if not str(values.get(key, "")).strip():
            raise UsageError(f"The key {key!r} is missing or empty.")
    for key in values.keys() & {*_VOCABULARY, "backends"}:
        if not (listed := documents.listed(values[key])):
            raise UsageError(f"The list {key!r} is empty, so the entry would excuse nothing.")
        if key == "backends":
            values[key] = [str(name).strip() for name in listed]
        else:
            what, known = _VOCABULARY[key]
            values[key] = names.match_all(what, listed, known)
    entry = msgspec.convert(values, Entry)
    for specifier in [entry.versions] if isinstance(entry.versions, str) else entry.versions.values():
        SpecifierSet(specifier)
    op = ops.get(entry.op.strip().lower())
    if op is None:
        # An entry for a backend that is not in this run may name that backend's own operator.
        if any(map(entry.names_backend, backends)):
            names.match("operator", entry.op, ops)
        return entry
    attrs = documents.with_known_keys(entry.attrs, list(op.attributes), f"attribute of {op.name}")
    return msgspec.structs.replace(entry, op=op.name, attrs=spelled_all(attrs))


def spelled_all(attrs: Mapping[str, Any]) -> dict[str, Any]:
    return {name: spelled(value) for name, value in attrs.items()}


def for_backend(backend: Backend, replacement: Sequence[Entry] | None) -> dict[str, list[Entry]]:
    """A backend's entries by operator: from `--known` if that was given, else from its own file."""
    if replacement is None:
        replacement = read(backend.known, [backend]) if backend.known else []
    by_op: dict[str, list[Entry]] = {}
    for entry in replacement:
        if entry.holds_for(backend):
            by_op.setdefault(entry.op, []).append(entry)
    return by_op


def for_cell(cell: Cell, by_op: Mapping[str, list[Entry]]) -> list[Entry]:
    key = (cell.backend.name, cell.platform, cell.mode, cell.op.name, cell.dtype)
    return [entry for entry in by_op.get(cell.op.name, ()) if entry.names_cell(*key)]
