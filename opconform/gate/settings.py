"""What a run was asked to do: the command line, over `[tool.opconform]`, over the defaults."""

import math
import re
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec

from opconform import names
from opconform.errors import UsageError
from opconform.gate import documents, loading
from opconform.reports.files import REPORTS

# Seconds for one cell, by level. They end a hang; no cell that makes progress comes near them.
TIMEOUTS = (300.0, 1800.0, 14400.0)
_VOCABULARY = {
    "dtype": ("dtype", names.DTYPES),
    "mode": ("mode", names.MODES),
    "platform": ("platform", names.PLATFORMS),
    "without": ("aspect", names.ASPECTS),
    "also": ("aspect", names.ASPECTS),
}
_REPEATABLE = ("backend", "op", *_VOCABULARY, "tx")


class Settings(msgspec.Struct, kw_only=True, frozen=True):
    """One field for each option of `opconform run`."""

    backend: list[str] = []
    op: list[str] = []
    dtype: list[str] = []
    mode: list[str] = []
    platform: list[str] = []
    without: list[str] = []
    also: list[str] = []
    level: int = 0
    seed: int = 0
    # None chooses by the cores and the size of the plan.
    workers: int | None = None
    tx: list[str] = []
    shard: tuple[int, int] | None = None
    known: str | None = None
    strict: bool = False
    timeout: float | None = None
    out: str = "conformance-report"

    def __post_init__(self) -> None:
        if self.level not in names.LEVELS:
            raise ValueError(f"The level is 0, 1 or 2, not {self.level}")
        if not 0 <= self.seed < 2**63:
            raise ValueError(f"The seed is a whole number from 0 to 2^63 - 1, not {self.seed}")
        if self.workers is not None and self.workers < 0:
            raise ValueError(f"The number of workers cannot be {self.workers}")
        if self.timeout is not None and not 0 < self.timeout < math.inf:
            raise ValueError(f"The timeout is a positive number of seconds, not {self.timeout}")

    def seconds(self, level: int) -> float:
        return self.timeout or TIMEOUTS[level]


def resolve(given: Mapping[str, Any], folder: Path) -> Settings:
    """The settings for options `given` (None where absent) in the project that holds `folder`."""
    chosen = {key: value for key, value in given.items() if value is not None}
    return msgspec.convert(_project_defaults(folder) | _checked(chosen), Settings, strict=False)


def _checked(table: Mapping[str, Any]) -> dict[str, Any]:
    values = dict(table)
    for key in values.keys() & _REPEATABLE:
        values[key] = documents.listed(values[key])
    for key in values.keys() & _VOCABULARY:
        what, known = _VOCABULARY[key]
        values[key] = names.match_all(what, values[key], known)
    if "shard" in values:
        values["shard"] = _shard(values["shard"])
    if str(values.get("workers")).lower() == "auto":
        values["workers"] = None
    try:
        msgspec.convert(values, Settings, strict=False)
    except msgspec.ValidationError as error:
        raise UsageError(f"{str(error).replace('$.', '')}.") from None
    return values


def _shard(text: object) -> tuple[int, int]:
    found = re.fullmatch(r"\s*(\d{1,9})\s*/\s*(\d{1,9})\s*", str(text))
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise UsageError(f"A shard is I/N with I from 1 to N, such as 1/3, not {text!r}.")
    return int(found[1]), int(found[2])


def _project_defaults(folder: Path) -> dict[str, Any]:
    """`[tool.opconform]` of the nearest pyproject.toml, with its paths taken from that file's folder."""
    candidates = (parent / "pyproject.toml" for parent in (folder, *folder.parents))
    if not (path := next(filter(Path.is_file, candidates), None)):
        return {}
    tools = documents.parse_toml(documents.read_text(path, documents.TOML_LIMIT), path).get("tool")
    tables = tools.items() if isinstance(tools, dict) else ()
    table: object = next((table for name, table in tables if name.lower() == "opconform"), {})
    try:
        values = _checked(documents.with_known_keys(table, Settings.__struct_fields__))
    except UsageError as error:
        raise UsageError(f"{path}, [tool.opconform]: {error}") from None
    if path.parent != Path.cwd():
        for key in values.keys() & {"known", "out"}:
            values[key] = str(path.parent / values[key])
        values["backend"] = [loading.anchored(source, path.parent) for source in values.get("backend", [])]
    return values


def writable(out: str) -> Path:
    """The report folder, made and tried now so that no run is wasted on it."""
    try:
        Path(out).mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=out).close()
    except OSError as error:
        raise UsageError(f"Cannot write the report to the folder {out}: {error.strerror}.") from None
    for name in (*REPORTS, "failures"):
        if (path := Path(out, name)).exists() and path.is_dir() != (name == "failures"):
            raise UsageError(f"Cannot write the report to the folder {out}: {path} is in the way.")
    return Path(out)
