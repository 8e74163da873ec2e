"""`index.html`: the heading is rendered here, and the matrix by the page's own script."""

import base64
import hashlib
import json
from collections.abc import Mapping, Sequence
from importlib.resources import files as package_files
from typing import Any
from urllib.parse import quote

import jinja2
import msgspec
from markupsafe import Markup

from opconform.names import ASPECTS, DTYPES
from opconform.reports import overview
from opconform.reports.text import is_link, printable, replay_command
from opconform.results import CellResult, Failure, Results

# In the order in which they run, as one script.
SCRIPTS = ("model.js", "plot.js", "detail.js", "matrix.js", "app.js")


def render(results: Results, files: Mapping[str, bytes]) -> str:
    """The page. It embeds the reproducers that are in `files`, and links to the saved cases that are."""
    environment = jinja2.Environment(
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.filters["number"] = "{:,}".format
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    rows = results.results
    style, script = _asset("page.css"), "\n".join(map(_asset, SCRIPTS))
    well, sentence = overview.verdict(results)
    return environment.from_string(_asset("page.html")).render(
        well=well,
        verdict=sentence,
        labels=overview.LABELS,
        counts=overview.tally(rows),
        columns=[
            (column, overview.tally(group), sum(row.cases for row in group))
            for column, group in overview.by_column(rows).items()
        ],
        operators=len({row.op for row in rows}),
        cases=sum(row.cases for row in rows),
        fixed=sum(len(row.fixed) for row in rows),
        facts=overview.facts(results.run),
        caveats=overview.caveats(results),
        data=_data(rows, files),
        style=Markup(style),
        script=Markup(script),
        style_hash=_digest(style),
        script_hash=_digest(script),
    )


def _asset(name: str) -> str:
    return (package_files("opconform.reports") / "templates" / name).read_text(encoding="utf-8")


def _digest(source: str) -> str:
    """The token by which the page's content security policy admits our own style and script alone."""
    return "sha256-" + base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()


def _data(rows: Sequence[CellResult], files: Mapping[str, bytes]) -> dict[str, Any]:
    """The rows as lists of indexes into a pool of values, since nearly every value repeats."""
    fields = [name for name in CellResult.__struct_fields__ if name != "seconds"]
    places: dict[str, int] = {}
    pool: list[object] = []

    def place(row: CellResult, field: str) -> int:
        value = getattr(row, field)
        if field == "failures":
            value = [_failure(failure, files) for failure in overview.failures(row)]
        elif field == "curve":
            value = [(exponent, _rounded(share)) for exponent, share in value]
        key = repr(value)
        if key not in places:
            places[key] = len(pool)
            pool.append(_shown(value))
        return places[key]

    return {
        "fields": fields,
        "rows": [[place(row, field) for field in fields] for row in rows],
        "pool": pool,
        "columns": _shown(list(overview.by_column(rows))),
        "dtypes": DTYPES,
        "aspects": ASPECTS,
        "labels": overview.LABELS,
    }


def _rounded(share: float) -> float:
    # Three digits are more than a plot shows. The cap keeps the largest float from rounding up to infinity.
    rounded = float(f"{min(1e300, share):.3g}")
    return max(rounded, 1.01) if share > 1 else rounded


def _shown(value: object) -> object:
    if isinstance(value, str):
        return printable(value)
    if isinstance(value, dict):
        return {_shown(key): _shown(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        return [_shown(entry) for entry in value]
    return value


def _failure(failure: Failure, files: Mapping[str, bytes]) -> dict[str, object]:
    def address(name: str | None) -> str | None:
        return "./" + quote(name, errors="surrogateescape") if name and name in files else None

    return msgspec.structs.asdict(failure) | {
        "attrs": json.dumps(failure.attrs) if failure.attrs else None,
        "link": bool(failure.url and is_link(failure.url)),
        "replay": failure.case and replay_command(failure.case),
        "source": files.get(failure.script or "", b"").decode(errors="replace"),
        "caseAddress": address(failure.case),
        "scriptAddress": address(failure.script),
    }
