"""An array that carries a bound on the error of computing it in a kernel's arithmetic.

A reference that is plain NumPy runs on `Err` unchanged, through NumPy's dispatch. An infinite error means
"not judged": an honest kernel may overflow there. A NaN or an infinity with no error is certain.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from opconform.dtypes import Array
from opconform.errors import UsageError
from opconform.judge.arithmetic import Arithmetic

# Filled by `propagation` and `reductions`, by the name of the NumPy function or the step.
RULES: dict[str, Callable[..., Any]] = {}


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


class Err(np.lib.mixins.NDArrayOperatorsMixin):
    __slots__ = ("context", "e", "v")

    def __init__(self, v: Any, e: Any, context: Context) -> None:
        self.v: Array = np.asarray(v)
        e = np.asarray(e)
        self.e: Array = e if e.shape == self.v.shape else np.broadcast_to(e, self.v.shape)
        self.context = context

    def lift(self, other: Any) -> "Err":
        """`other` as an `Err`. A constant errs by one rounding, unless the compute type holds it."""
        if isinstance(other, Err):
            return other
        v = np.asarray(other)
        if v.dtype.kind == "b":
            return Err(v, 0.0, self.context)
        v = v.astype(np.result_type(self.v.dtype, np.float64))
        f = self.context.arithmetic.compute
        return Err(v, np.where(np.isfinite(v) & (v % f.ulp(v) != 0), f.u * abs(v) + f.s, 0), self.context)

    def rounded(self, v: Any, e: Any, units: float, *operands: "Err", pole: bool = False) -> "Err":
        """The result of a step on `operands` that commits `units` roundings of its own.

        With `pole`, a non-finite result of exact operands is the function's true value.
        """
        arithmetic = self.context.arithmetic
        size = abs(v) + e
        # An exact zero stays exact, as where a mask has removed a term.
        e = e + units * arithmetic.u * size + arithmetic.compute.tiny * (size > 0)
        ordinary = size <= arithmetic.max / 4
        if not ordinary.all():
            bounded: Any = True
            exact: Any = pole
            nan: Any = False
            infinite: Any = False
            for x in operands:
                bounded = bounded & (x.e < np.inf)
                exact = exact & (x.e == 0)
                nan = nan | (np.isnan(x.v) & (x.e == 0))
                infinite = infinite | np.isinf(x.v)
            certain = ~np.isfinite(v) & (nan | (infinite & bounded) | exact)
            e = np.where(ordinary, e, np.where(certain, 0, np.inf))
        return Err(v, e, self.context)

    def moved(self, function: Callable[[Array], Any]) -> "Err":
        return Err(function(self.v), function(self.e), self.context)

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
        if name in ("shape", "ndim", "size", "dtype"):
            return getattr(self.v, name)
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
        value, self.v, self.e = self.lift(value), self.v.copy(), self.e.astype(self.v.dtype)
        self.v[index], self.e[index] = value.v, value.e

    def __len__(self) -> int:
        return len(self.v)

    def __iter__(self) -> Iterator["Err"]:
        return (self[i] for i in range(len(self)))


def lifted(*values: Any) -> list[Err]:
    """All of `values` as `Err`, given that one of them is."""
    carrier = next(value for value in values if isinstance(value, Err))
    return [carrier.lift(value) for value in values]
