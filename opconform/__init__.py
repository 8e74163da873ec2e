"""A conformance gate and reference suite for tensor operators."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from opconform.backend import Backend as Backend
    from opconform.checking import check as check
    from opconform.errors import UsageError as UsageError
    from opconform.families.elementwise import elementwise as elementwise
    from opconform.gate.items import suite as suite
    from opconform.judge import average as average
    from opconform.judge import bitwise as bitwise
    from opconform.judge import composite as composite
    from opconform.judge import exact as exact
    from opconform.judge import linear as linear
    from opconform.judge import rounded as rounded
    from opconform.judge import ulp as ulp
    from opconform.spec import Op as Op

# pytest imports this package in every run on a machine that has it, so nothing loads before it is used.
_HOMES = {
    "Backend": "backend",
    "Op": "spec",
    "UsageError": "errors",
    "check": "checking",
    "elementwise": "families.elementwise",
    "suite": "gate.items",
    **dict.fromkeys(["average", "bitwise", "composite", "exact", "linear", "rounded", "ulp"], "judge"),
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name == "reference":
        return import_module("opconform.reference")
    if name not in _HOMES:
        raise AttributeError(f"module 'opconform' has no attribute {name!r}")
    return getattr(import_module(f"opconform.{_HOMES[name]}"), name)
