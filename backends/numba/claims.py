"""The backend, and what keeps its compiling affordable."""

from collections.abc import Collection
from functools import partial, update_wrapper
from pathlib import Path
from typing import Any

import numba

from opconform import catalogue
from opconform import dtypes as dt
from opconform.backend import Backend, Function
from opconform.backends import standard

# Numba has no half types on the CPU.
DTYPES = [dtype for dtype in dt.ALL if dtype not in dt.HALVES]
# Level 0 runs these operators in a dtype of each kind.
IN_EACH_KIND: set[str] = set()


def _gated(name: str, mode: str, dtype: str) -> bool:
    """Each dtype is compiled anew, and one serves for a function that only moves values."""
    op = catalogue.resolve(name)
    usual = () if op.accuracy.copies else ("int64", "float64")
    kinds = ("bool", "uint8", "int64", "complex64") if name in IN_EACH_KIND else ()
    return dtype in (op.lead_dtype, *usual, *kinds)


backend = Backend(
    "numba",
    packages=["numba"],
    known=Path(__file__).parents[1] / "known" / "numba.toml",
    nightly_modes="eager",
    gated=_gated,
)


def signatures(dtype: str, level: int) -> int:
    """Numba compiles a library function for each rank and kind of layout, in 0.1 to 3 seconds."""
    return 12 if level else 3 if dtype == "float32" else 1


def _with_bounds_checks(kernel: Function, /, *args: Any, **attrs: Any) -> Any:
    # The option of `njit` does not reach the library's own code.
    before, numba.config.BOUNDSCHECK = numba.config.BOUNDSCHECK, True
    try:
        return kernel(*args, **attrs)
    finally:
        numba.config.BOUNDSCHECK = before


def library(
    name: str, function: Function, dtypes: Collection[str] = DTYPES, *, checked: bool = False, **claims: Any
) -> None:
    """Registers a call of one of Numba's own implementations. A scalar has to leave as a 0-d array.

    `checked` is for a function that is known to write out of bounds, and so to spoil later cells.
    """
    # Numba names the files of its cache after the function, and workers must not share one.
    function.__qualname__ = name
    kernel = numba.njit(function, cache=True, error_model="numpy")
    kernel = update_wrapper(partial(_with_bounds_checks, kernel), function) if checked else kernel
    standard.claim(backend, name, kernel, claims, {*dtypes} & {*DTYPES}, signatures=signatures)


def layer(name: str, kernel: Function, **claims: Any) -> None:
    IN_EACH_KIND.add(name)
    standard.claim(backend, name, kernel, claims, DTYPES)
