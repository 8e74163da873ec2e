"""Which cells a run covers, and which of them fall to one shard."""

from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase

from opconform import catalogue, names
from opconform.backend import Backend
from opconform.cell import Cell
from opconform.errors import UsageError
from opconform.gate.settings import Settings


def matches(name: str, pattern: str) -> bool:
    """Whether a name is the one that was typed, or fits the glob."""
    name, pattern = name.lower(), pattern.strip().lower()
    return name == pattern or fnmatchcase(name, pattern)


def operators(patterns: Sequence[str], known: Iterable[str]) -> set[str]:
    known = list(known)
    chosen = set() if patterns else set(known)
    for pattern in patterns:
        found = [name for name in known if matches(name, pattern)]
        if not found and set(pattern) & set("*?["):
            raise UsageError(
                f"No operator matches {pattern!r}. Did you mean {names.nearest(pattern, known)!r}?"
            )
        chosen.update(found or [names.match("operator", pattern, known)])
    return chosen


def left_out(backend: str, mode: str) -> str:
    """The note on a mode that the backend leaves to level 1."""
    return f"{backend}: mode {mode} was left out, wholly or in part. Level 1 runs it, as does --mode {mode}."


def leaves_out(backend: Backend, mode: str, settings: Settings) -> bool:
    """Whether level 0 leaves out a cell of this mode, among the operators and dtypes that were asked for."""
    return not in_full(backend, settings) and any(
        own == mode
        and dtype in (settings.dtype or [dtype])
        and backend.is_nightly(mode, op, dtype)
        and any(matches(op, pattern) for pattern in settings.op or ["*"])
        for op, own, dtype in backend.kernels
    )


def in_full(backend: Backend, settings: Settings) -> bool:
    """Whether nightly cells run too. With one mode only, naming a dtype is naming those cells."""
    return bool(settings.mode or settings.level or (settings.dtype and len(backend.modes) == 1))


def cells(backends: Sequence[Backend], settings: Settings) -> list[Cell]:
    """Every selected cell, claimed or not, in an order that does not depend on that of the options."""
    catalogued = catalogue.operators()
    chosen = operators(settings.op, {*catalogued, *(name for backend in backends for name in backend.ops)})
    return [
        Cell(backend, platform, mode, op, dtype)
        for backend in sorted(backends, key=lambda backend: backend.name)
        for platform in backend.platforms
        if platform in (settings.platform or backend.platforms)
        for mode in backend.modes
        if mode in (settings.mode or backend.modes)
        for name, op in sorted((catalogued | backend.ops).items())
        if name in chosen
        for dtype in op.dtypes
        if dtype in (settings.dtype or op.dtypes)
        if in_full(backend, settings) or not backend.is_nightly(mode, name, dtype)
    ]


def deal(cells: Sequence[Cell], shard: tuple[int, int] | None) -> tuple[list[Cell], list[Cell]]:
    """This shard's cells, and the others'. Claimed cells are dealt first, since only they take time."""
    index, count = shard or (1, 1)
    mine: list[Cell] = []
    others: list[Cell] = []
    for place, cell in enumerate(sorted(cells, key=lambda cell: cell.kernel is None)):
        (mine if place % count == index - 1 else others).append(cell)
    return mine, others
