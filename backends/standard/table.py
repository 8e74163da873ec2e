"""One table of kernels for every array API namespace."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from opconform import catalogue
from opconform.backend import Backend, Function

# The keywords of `Backend.op`, or a list of them where dtypes differ in their limits or their profile.
Claims = Mapping[str, Any] | list[Mapping[str, Any]]
# For a formula that float16 has too little range or precision for.
FULL_FLOATS: Claims = {"dtypes": ["float32", "float64"]}


@dataclass(frozen=True)
class Row:
    # It takes the namespace first.
    function: Function
    # The operator is in the array API standard, so every namespace should have it.
    standard: bool
    native: bool
    # What NumPy and CuPy declare. Other backends declare their own.
    claims: Claims


TABLE: dict[str, Row] = {}


def stepwise(**attrs: Any) -> Claims:
    """For a composed formula, each of whose steps rounds to float16. `attrs` limit that dtype alone.

    Where a result can lie at the top of the range, several roundings can turn it into an infinity, which no
    profile excuses. Such a formula, or such attributes of it, are not claimed in float16.
    """
    return [{"dtypes": ["float16"], "profile": "stepwise_half", "attrs": attrs}, {}]


def call(name: str, xp: Any, /, *args: Any, **attrs: Any) -> Any:
    """The namespace's own function of that name. A `dtype` attribute arrives as a name."""
    function = xp
    for part in name.split("."):
        function = getattr(function, part)
    if attrs.get("dtype") is not None:
        attrs["dtype"] = getattr(xp, attrs["dtype"])
    return function(*args, **attrs)


def direct(*names: str, claims: Claims | None = None) -> None:
    """Standard functions that take the operator's arguments as they come."""
    TABLE.update({name: Row(partial(call, name), True, True, claims or {}) for name in names})


def _adding[F: Function](name: str, standard: bool, native: bool, claims: Claims | None) -> Callable[[F], F]:
    def add(function: F) -> F:
        TABLE[name] = Row(function, standard, native, claims or {})
        return function

    return add


def standard[F: Function](name: str, *, claims: Claims | None = None) -> Callable[[F], F]:
    """A standard function whose arguments or results need arranging."""
    return _adding(name, True, True, claims)


def extra[F: Function](name: str, *, native: bool = False, claims: Claims | None = None) -> Callable[[F], F]:
    """An operator beyond the standard, for NumPy and CuPy: one of their routines, or composed of several."""
    return _adding(name, False, native, claims)


def claim(
    backend: Backend, name: str, kernel: Function, claims: Claims, dtypes: Collection[str], **more: Any
) -> None:
    """Registers a kernel for those of the claimed dtypes that both the operator and the backend have.

    In a list of claims, one that names no dtypes takes those that the claims before it left.
    """
    left = [dtype for dtype in catalogue.resolve(name).dtypes if dtype in dtypes]
    for one in claims if isinstance(claims, list) else [claims]:
        if taken := [dtype for dtype in left if dtype in one.get("dtypes", left)]:
            backend.op(name, **{**more, **one, "dtypes": taken})(kernel)
            left = [dtype for dtype in left if dtype not in taken]


def register(
    backend: Backend,
    xp: Any,
    dtypes: Collection[str],
    *,
    extras: bool,
    claims: Mapping[str, Claims] | None = None,
) -> None:
    """Every row that the backend has no kernel for yet.

    `extras` is for NumPy and CuPy. `claims` gives the backend's own by operator, where `[]` leaves one out.
    """
    for name, row in TABLE.items():
        if (row.standard or extras) and name not in backend.ops:
            own = (claims or {}).get(name, row.claims if extras else {})
            claim(backend, name, partial(row.function, xp), own, dtypes, native=row.native)
