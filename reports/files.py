"""Writing a report's folder."""

import json
import re
import secrets
import shutil
import sys
from collections.abc import Mapping
from pathlib import Path

import msgspec

from opconform.errors import UsageError
from opconform.reports import junit, markdown, page
from opconform.results import CellResult, Results

REPORTS = ("results.json", "junit.xml", "summary.md", "index.html")
# "inf", "-inf" and "nan", as a known-failure entry spells them.
_ATTRIBUTES = json.JSONDecoder(parse_constant=lambda name: str(float(name)))


def write(results: Results, out: Path, files: Mapping[str, bytes]) -> None:
    """Write the four reports into `out`, with the saved cases and scripts that `files` holds by path."""
    targets = {_target(out, name): content for name, content in files.items()}
    results = msgspec.structs.replace(results, results=[_finite(row) for row in results.results])
    for path, content in targets.items():
        replace(path, content)
    # The others can be made again from this one, so it goes first.
    replace(out / "results.json", _json(results))
    replace(out / "junit.xml", junit.render(results))
    replace(out / "summary.md", markdown.render(results).encode())
    replace(out / "index.html", page.render(results, files).encode())


def _target(out: Path, name: str) -> Path:
    """Where a saved file goes. Its name may come from a results file that someone else wrote."""
    refusal = UsageError(f"Cannot save {name!r}: it is not the path of a file inside {out}.")
    try:
        root, path = out.resolve(), (out / name).resolve()
    except (OSError, RuntimeError, ValueError) as error:
        raise refusal from error
    if Path(name).is_absolute() or root not in path.parents:
        raise refusal
    if path.relative_to(root).parts[0].lower() in REPORTS:
        raise UsageError(f"Cannot save {name!r}: a report has that name.")
    return path


def replace(path: Path, content: bytes) -> None:
    """Write a file atomically. One that exists keeps its permissions."""
    # A file from `tempfile` would be readable by its owner alone, which a web server is not.
    draft = path.with_name(f".{secrets.token_hex(8)}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.write_bytes(content)
            if path.is_file():
                shutil.copymode(path, draft)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}.") from error


def _finite(row: CellResult) -> CellResult:
    """The row without the numbers that JSON lacks.

    An infinite or NaN error becomes the largest float, and such an attribute becomes its name in a string.
    """
    # `min` returns its first argument when the second is NaN.
    largest = sys.float_info.max
    return msgspec.structs.replace(
        row,
        worst=None if row.worst is None else min(largest, float(row.worst)),
        curve=[(int(exponent), min(largest, float(share))) for exponent, share in row.curve],
        failures=[
            msgspec.structs.replace(each, attrs=_ATTRIBUTES.decode(json.dumps(each.attrs)))
            for each in row.failures
        ],
    )


def _json(results: Results) -> bytes:
    """Strict JSON with a cell on each line, so that grep and a text diff work on it."""
    encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":")).encode
    rows = ",\n".join(encode(msgspec.to_builtins(row)) for row in results.results)
    run = encode(msgspec.to_builtins(results.run))
    text = f'{{"format_version":{results.format_version},\n"run":{run},\n"results":[\n{rows}\n]}}\n'
    # Strict readers refuse a lone surrogate even as a JSON escape, so the escape itself becomes the text.
    return re.sub(r"[\ud800-\udfff]", lambda found: rf"\\u{ord(found[0]):04x}", text).encode()
