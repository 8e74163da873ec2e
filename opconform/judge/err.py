"""An array that carries a bound on the error of computing it in a kernel's arithmetic.

A reference that is plain NumPy runs on `Err` unchanged, through NumPy's dispatch. An infinite error means
"not judged": an honest kernel may overflow there. A NaN or an infinity with no error is certain.

Errors and magnitudes are float64 even where values are longdouble, which has no vector loops or BLAS.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache, reduce
from operator import attrgetter
from typing import Any

import numpy as np

from opconform.dtypes import FLOAT64, Array, DType, Format
from opconform.errors import UsageError
from opconform.judge.arithmetic import Arithmetic
from opconform.masks import every, some

# Filled by `propagation` and `reductions`, by the name of the NumPy function or the step.
RULES: dict[str, Callable[..., Any]] = {}
# A float64 this many times another is unchanged by adding that other.
_ABSORBED = 2.0**55


@dataclass(frozen=True)
class Context:
    arithmetic: Arithmetic
    # The inputs are independent and zero-mean, so sums may be held to their typical error.
    typical: bool


def _unsupported(what: str) -> UsageError:
    return UsageError(
        f"The composite rule cannot follow {what} in a reference. Write that step with NumPy's arithmetic, "
        "elementwise functions, sum, mean, max, matmul, where and indexing, or choose another rule."
    )


def magnitude(v: Array) -> Array:
    return np.asarray(abs(v if v.dtype == FLOAT64 else v.astype(FLOAT64)))


def _constant_error(v: Array, compute: Format) -> Array:
    if not some(np.isfinite(v) & (v != 0)):
        return np.zeros(())
    steps = v / compute.ulp(v)
    inexact = np.isfinite(v) & (steps != np.rint(steps))
    return np.where(inexact, compute.u * magnitude(v) + compute.s, 0) if some(inexact) else np.zeros(())


@lru_cache(maxsize=1024)
def _scalar_error(value: float, dtype: DType, compute: Format) -> Array:
    return _constant_error(np.asarray(value, dtype), compute)


class Err(np.lib.mixins.NDArrayOperatorsMixin):
    """Values `v` and errors `e`. The errors have the shape of the values, or are 0-d."""

    __slots__ = ("_magnitude", "context", "e", "exact", "tame", "v")

    def __init__(
        self, v: Any, e: Any, context: Context, *, tame: bool = False, size: Array | None = None
    ) -> None:
        self.v: Array = np.asarray(v)
        e = np.asarray(e, FLOAT64)
        self.e: Array = np.broadcast_to(e, self.v.shape) if e.ndim and e.shape != self.v.shape else e
        # True only if no element has an error.
        self.exact = not (e.ndim or e)
        self.context = context
        # Every element is known to be finite and judged, which spares the steps their special cases.
        self.tame = tame
        self._magnitude = size

    shape, ndim, size, dtype = (property(attrgetter(f"v.{n}")) for n in ("shape", "ndim", "size", "dtype"))

    @property
    def m(self) -> Array:
        """The magnitudes."""
        if self._magnitude is None:
            self._magnitude = magnitude(self.v)
        return self._magnitude

    @property
    def errors(self) -> Array:
        """`e` in the shape of the values."""
        return self.e if self.e.shape == self.v.shape else np.full(self.v.shape, self.e)

    def lift(self, other: Any) -> "Err":
        """`other` as an `Err`. A constant errs by one rounding, unless the compute type holds it."""
        if isinstance(other, Err):
            return other
        v = np.asarray(other)
        if v.dtype.kind == "b":
            return Err(v, 0.0, self.context, tame=True)
        v = v.astype(np.promote_types(self.v.dtype, FLOAT64))
        compute = self.context.arithmetic.compute
        if v.ndim:
            return Err(v, _constant_error(v, compute), self.context)
        value = v.item()
        return Err(v, _scalar_error(value, v.dtype, compute), self.context, tame=bool(abs(value) < np.inf))

    def rounded(
        self, v: Any, e: Any, units: float, *operands: "Err", pole: bool = False, size: Array | None = None
    ) -> "Err":
        """The result of a step on `operands` that commits `units` roundings of its own.

        With `pole`, a non-finite result of exact operands is the function's true value. `size` is the
        magnitude of `v`, if the caller has it.
        """
        arithmetic = self.context.arithmetic
        size = magnitude(v) if size is None else size
        limit, tiny, relative = arithmetic.max / 4, arithmetic.compute.tiny, units * arithmetic.u
        reach = np.asarray(size + e, FLOAT64)
        least, most = _extremes(reach)
        tame = most <= limit
        wild = np.False_ if tame else ~(reach <= limit)
        # An exact zero stays exact, as where a mask has removed a term.
        underflows = least > 0 or (reach > 0 if v.dtype == FLOAT64 else (reach > 0) | (v != 0))
        reach *= relative
        reach += e
        if not least * relative > tiny * _ABSORBED:
            reach += tiny * underflows
        if not tame:
            if some(certain := _certain(v, operands, pole)):
                # A product with a mask is several times as quick as `where`, and on the bits it clears NaN.
                np.multiply(reach.view(np.int64), ~certain, out=reach.view(np.int64))
                wild = wild ^ certain
            np.putmask(reach, wild, np.inf)
        return Err(v, reach, self.context, tame=tame, size=size)

    def moved(self, function: Callable[[Array], Any]) -> "Err":
        e = self.e if self.exact else function(self.errors)
        return Err(function(self.v), e, self.context, tame=self.tame)

    def step(self, name: str, *args: Any, **kwargs: Any) -> Any:
        """The hook through which the steps that NumPy lacks reach their rules."""
        return RULES[name](*args, **kwargs)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **kwargs: Any) -> Any:
        # `a += b` rebinds its target; the other holders of that array must not see a change.
        kwargs.pop("out", None)
        if method != "__call__" or kwargs or ufunc.__name__ not in RULES:
            raise _unsupported(ufunc.__name__ if method == "__call__" else f"{ufunc.__name__}.{method}")
        return RULES[ufunc.__name__](*map(self.lift, inputs))

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        if function.__name__ not in RULES:
            raise _unsupported(f"np.{function.__name__}")
        return RULES[function.__name__](*args, **kwargs)

    def __array__(self, *args: Any, **kwargs: Any) -> Array:
        raise _unsupported("a conversion to a plain array (np.asarray, or a library that calls it)")

    def __getattr__(self, name: str) -> Any:
        if name in ("reshape", "transpose", "ravel", "flatten", "copy"):
            return lambda *args, **kwargs: self.moved(lambda x: getattr(x, name)(*args, **kwargs))
        if name in ("T", "mT"):
            return self.moved(lambda x: getattr(x, name))
        if name == "astype":
            return lambda *args, **kwargs: Err(self.v * 1.0, self.e, self.context)
        if name in RULES:
            return lambda *args, **kwargs: RULES[name](self, *args, **kwargs)
        raise AttributeError(f"the composite rule's arrays have no {name!r}")

    def __getitem__(self, index: Any) -> "Err":
        return self.moved(lambda x: x[index])

    def __setitem__(self, index: Any, value: Any) -> None:
        value, self.v, self.e = self.lift(value), self.v.copy(), self.errors.copy()
        self.tame, self._magnitude = False, None
        self.v[index], self.e[index] = value.v, value.e
        self.exact = not (self.e.ndim or self.e)

    def __len__(self) -> int:
        return len(self.v)

    def __iter__(self) -> Iterator["Err"]:
        return (self[i] for i in range(len(self)))


def _extremes(sizes: Array) -> tuple[float, float]:
    """The least and the greatest, which are NaN if any element is."""
    if sizes.size > 2**10:
        return float(np.minimum.reduce(sizes, None)), float(np.maximum.reduce(sizes, None))
    # These cost a third of what it takes to set a reduction up.
    return (sizes.item(sizes.argmin()), sizes.item(sizes.argmax())) if sizes.size else (np.inf, 0.0)


def _either(a: Any, b: Any) -> Any:
    """`a | b`, for which NumPy has no vector loop if `b` is a single value."""
    return a | b if b.ndim or b else a


def _all_of(a: Any, b: Any) -> Any:
    return a if every(b) else a & b


def _certain(v: Array, operands: tuple[Err, ...], pole: bool) -> Any:
    """The non-finite results that every honest kernel must give."""
    special = ~np.isfinite(v)
    if not some(special):
        return np.False_
    wild = [x for x in operands if not x.tame]
    certain: Any = np.False_
    if wild:
        infinite = reduce(_either, (np.isinf(x.v) for x in wild))
        certain = reduce(_all_of, (x.e < np.inf for x in wild), infinite)
    for x in wild:
        if some(nan := np.isnan(x.v)):
            certain = certain | _all_of(nan, x.e == 0)
    if pole:
        certain = _either(reduce(_all_of, (x.e == 0 for x in operands), special), certain)
    return special & certain


def lifted(*values: Any) -> list[Err]:
    """All of `values` as `Err`, given that one of them is."""
    carrier = next(value for value in values if isinstance(value, Err))
    return [carrier.lift(value) for value in values]
