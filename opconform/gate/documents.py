"""Reading the files that users hand to the gate, within a limit of size."""

import tomllib
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from opconform import names
from opconform.errors import UsageError

MB = 2**20
TOML_LIMIT = 4 * MB


def read_text(path: Path, limit: int) -> str:
    """The text of a UTF-8 file, with its own line endings and without a BOM."""
    try:
        with path.open("rb") as file:
            # A pipe has no size, so the read is bounded too.
            if path.stat().st_size > limit or len(data := file.read(limit + 1)) > limit:
                raise UsageError(f"{path} is larger than the limit of {limit // MB} MB.")
        return data.decode("utf-8-sig")
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError as error:
        raise UsageError(f"{path} is not UTF-8 text (at byte {error.start}). Save it as UTF-8.") from None


def parse_toml(text: str, path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except ValueError as error:
        raise UsageError(f"{path} is not valid TOML: {error}.") from None
    except RecursionError:
        raise UsageError(f"{path} is nested too deeply.") from None


def with_known_keys(table: object, keys: Collection[str], what: str = "key") -> dict[str, Any]:
    """A table whose keys, typed in any letter case, are all among `keys`."""
    if not isinstance(table, Mapping):
        raise UsageError(f"Expected a table, not {table!r}.")
    matched = {names.match(what, key, keys): value for key, value in table.items()}
    if len(matched) < len(table):
        raise UsageError(f"One {what} is given twice, in different letter case: {', '.join(table)}.")
    return matched


def listed(value: Any) -> list[Any]:
    """One value, or a list of them, as a list."""
    return value if isinstance(value, list) else [value]
