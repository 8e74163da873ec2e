"""`check`: one kernel, in the caller's own process."""

import textwrap
from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import Any, Never

from opconform import catalogue, names
from opconform.backend import Backend, Function, Names, Profiles
from opconform.cell import Cell, Options
from opconform.devices import Device
from opconform.errors import UnavailableError, UsageError
from opconform.inputs.narrowing import Lengths
from opconform.reports.overview import told
from opconform.results import CellResult
from opconform.runner import run_cell
from opconform.spec import Op


def check(
    op: str | Op,
    kernel: Function,
    *,
    dtypes: object = ("float32",),
    seed: int = 0,
    level: int = 0,
    on: str | Device = "numpy",
    ranks: int | Iterable[int] | None = None,
    attrs: Mapping[str, Any] | None = None,
    multiple_of: Lengths = None,
    max_length: Lengths = None,
    without: Names = (),
    also: Names = (),
    profile: Profiles = None,
    **unknown: Never,
) -> list[CellResult]:
    """Tests `kernel` as the operator `op`, and returns one result for each dtype.

    A wrong kernel raises an AssertionError that describes each failure; its `results` attribute holds the
    results. A mistake in the call raises UsageError, and an absent device UnavailableError.
    """
    __tracebackhide__ = True
    for name in unknown:
        options = check.__kwdefaults__ or {}
        raise UsageError(f"`check` has no option {name!r}. Did you mean {names.nearest(name, options)!r}?")
    if not isinstance(seed, Integral) or seed < 0:
        raise UsageError(f"`seed` takes a whole number from 0 up, not {seed!r}.")
    if level not in names.LEVELS:
        raise UsageError(f"`level` takes 0, 1 or 2, not {level!r}.")
    spec = catalogue.resolve(op)
    backend = Backend(getattr(kernel, "__name__", None) or "kernel", on=on)
    backend.op(
        spec,
        dtypes=("float32",) if dtypes is None else dtypes,
        profile=profile,
        ranks=ranks,
        attrs=attrs,
        multiple_of=multiple_of,
        max_length=max_length,
        without=without,
        also=also,
    )(kernel)
    results = []
    for _, mode, dtype in backend.kernels:
        cell = Cell(backend, backend.platforms[0], mode, spec, dtype)
        try:
            result = run_cell(cell, Options(int(seed), int(level)), save=False).result
        except SystemExit as stop:
            raise AssertionError(f"FAIL  {cell.id}\n  The kernel called sys.exit({stop.code!r}).") from stop
        if result.status in ("not_run", "unsupported"):
            raise UnavailableError(f"{spec.name} cannot be checked in {dtype}: {result.reason}.")
        unjudged = [failure.message for failure in result.failures if failure.kind == "unjudged"]
        if unjudged and result.judged:
            raise UsageError(f"{spec.name} cannot be checked in {dtype}. {unjudged[0]}")
        if unjudged and not result.declined:
            limits = ", ".join(result.narrowing) or "the spec"
            raise UsageError(f"No input of {spec.name} can be judged under {limits}, so nothing was tested.")
        results.append(result)
    if any(result.failures for result in results):
        error = AssertionError("\n\n".join(block for result in results for block in _blocks(result)))
        error.results = results
        raise error
    return results


def _blocks(result: CellResult) -> Iterable[str]:
    name = f"{result.backend}/{result.mode}/{result.op}/{result.dtype}"
    full, repeats = told(result)
    for failure in full:
        yield f"FAIL  {name}  {failure.aspect}\n{textwrap.indent(failure.message, '  ')}"
    context = {
        "also in": repeats,
        "right in": [aspect for aspect, status in result.aspects.items() if status == "pass"],
        "profile": result.profile,
        "untested": result.untested,
        "narrowed": result.narrowing,
    }
    if result.failures and (lines := [f"  {label:<9} {', '.join(v)}" for label, v in context.items() if v]):
        yield "\n".join([name, *lines])
