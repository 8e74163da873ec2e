"""CuPy's own routines on the current CUDA device, and kernels composed of them for what it lacks.

The routines are reached through array-api-compat, which gives them the standard's names and keywords.
"""

from collections.abc import Collection, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from opconform import catalogue
from opconform import dtypes as dt
from opconform.backend import Backend, Function
from opconform.backends.lazy import Lazy
from opconform.backends.standard import Claims, claim
from opconform.backends.standard.statistics import STEPWISE
from opconform.backends.standard.table import TABLE, call
from opconform.devices import Device

# CuPy's bfloat16 covers only some routines, and needs a recent GPU.
DTYPES = [dtype for dtype in dt.ALL if dtype != "bfloat16"]
# CuPy compiles its kernels with -ftz=true, which applies to single precision alone.
_FLUSHED = ("float32", "complex64")
# The dtypes that a row is limited to. `add.at` has those of CUDA's atomicAdd.
_LIMITS = {"scatter_add": ("int32", "int64", "uint32", "uint64", "float16", "float32", "float64")}
# In cupyx.scipy.special. Its ufuncs turn float16 into float64, so that dtype stays with the table.
_SPECIAL = {"erf": "erf", "erfc": "erfc", "sigmoid": "expit", "log_sigmoid": "log_expit"}
_FULL = ("float32", "float64")
# CuPy is distributed under one name for each CUDA version.
_PACKAGES = ("cupy", "cupy-cuda12x", "cupy-cuda13x")


def softmax(special: Any, x: Any, *, axis: int) -> Any:
    return special.softmax(x, axis=axis)


def log_softmax(special: Any, x: Any, *, axis: int) -> Any:
    return special.log_softmax(x, axis=axis)


def logsumexp(special: Any, x: Any, *, axis: Any, keepdims: bool) -> Any:
    return special.logsumexp(x, axis=axis, keepdims=keepdims)


def _flushing(claims: Mapping[str, Any]) -> Mapping[str, Any]:
    own = claims.get("profile") or ()
    return {**claims, "profile": [*([own] if isinstance(own, str) else own), "flush_subnormals"]}


def _claim(
    backend: Backend, name: str, kernel: Function, claims: Claims, dtypes: Collection[str], *, native: bool
) -> None:
    """Claims those of `dtypes` that have no kernel yet. Copying flushes nothing, so it takes no profile."""
    left = {dtype for dtype in dtypes if (name, "eager", dtype) not in backend.kernels}
    flushed = set() if catalogue.resolve(name).accuracy.copies else left.intersection(_FLUSHED)
    listed = claims if isinstance(claims, list) else [claims]
    claim(backend, name, kernel, listed, left - flushed, native=native)
    claim(backend, name, kernel, list(map(_flushing, listed)), flushed, native=native)


def build(xp: Any, cupyx: Any, special: Any, on: str | Device) -> Backend:
    """The backend over CuPy's three modules, or over stand-ins for them on another device."""
    backend = Backend("cupy", on=on, packages=_PACKAGES, known=Path(__file__).parent / "known" / "cupy.toml")
    for name, routine in _SPECIAL.items():
        _claim(backend, name, partial(call, routine, special), {}, _FULL, native=True)
    for kernel in (softmax, log_softmax, logsumexp):
        _claim(backend, kernel.__name__, partial(kernel, special), STEPWISE, DTYPES, native=True)
    _claim(backend, "rsqrt", partial(call, "rsqrt", cupyx), {}, DTYPES, native=True)
    for name, row in TABLE.items():
        dtypes = _LIMITS.get(name, DTYPES)
        _claim(backend, name, partial(row.function, xp), row.claims, dtypes, native=row.native)
    return backend


backend = build(Lazy("array_api_compat.cupy"), Lazy("cupyx"), Lazy("cupyx.scipy.special"), "cupy")
