"""The arithmetic that an honest kernel may use for a dtype, under its declared profiles."""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np

from opconform import dtypes as dt
from opconform.dtypes import Array, DType, Format

_ABSOLUTE_TAILS = ("sigmoid", "expit", "softplus", "tanh", "erf", "expm1")


@dataclass(frozen=True)
class Arithmetic:
    profile: frozenset[str]
    # The format of inputs and outputs, of each step, and of running sums.
    io: Format
    compute: Format
    accumulator: Format
    # A profile loosens precision, never range: overflow is excused only where it would be without one.
    max: float
    # 2 where the reference type is no wider than the kernel's, and so errs as much.
    doubt: int

    @cached_property
    def u(self) -> float:
        return self.compute.u * self.doubt

    @cached_property
    def ua(self) -> float:
        return self.accumulator.u * self.doubt * (2 if "truncating_accumulator" in self.profile else 1)

    @cached_property
    def stepwise(self) -> bool:
        return self.compute.p < 24

    def slack(self, function: str, argument: Array, v: Array) -> Array | float:
        """What the profiles add to the error of one function."""
        if "absolute_tails" in self.profile and function in _ABSOLUTE_TAILS:
            return 16 * min(self.u, dt.format_of(dt.FLOAT32).u)
        if "approx_div_sqrt" in self.profile and function in ("divide", "reciprocal", "sqrt"):
            return 2 * self.compute.ulp(v)
        if "fast_exp" in self.profile and function == "exp":
            return np.asarray(2 * np.minimum(abs(argument), 1e3) * self.compute.ulp(v))
        return 0.0

    def bound(self, n: Any, total: Array, *, products: bool) -> Array:
        """The worst case of a sum of `n` terms, in any order. `total` sums their magnitudes."""
        # Half of float64's least subnormal exists only in a wider type.
        lost: Any = total.dtype.type(self.accumulator.s) / 2
        if "flush_subnormals" in self.profile:
            lost = self.accumulator.tiny
        e = (self.ua * total + lost) * (n + 2)
        return np.asarray(e + 2.0**-9 * total if products and "tf32" in self.profile else e)

    def typical(self, n: Any, squares: Array, v: Array, *, products: bool) -> Array:
        """Where roundings are independent, they add like a random walk. `squares` sums the terms' squares."""
        e = 4 * np.sqrt(n) * self.ua * (np.sqrt(squares) + abs(v))
        if self.accumulator.p < 24:
            # Products of ordinary small values are subnormal in float16, where each rounds to a fixed step.
            e = e + 2 * np.sqrt(n) * self.accumulator.s
        if products and "tf32" in self.profile:
            e = e + 2.0**-7 * np.sqrt(squares)
        # Truncation is biased, so its errors outgrow a random walk.
        return np.where(n <= 1024, e, np.inf) if "truncating_accumulator" in self.profile else np.asarray(e)


@cache
def arithmetic(dtype: DType, profile: frozenset[str]) -> Arithmetic:
    io = dt.format_of(dtype if dt.is_inexact(dtype) else dt.FLOAT64)
    full = io if io.p >= 24 else dt.format_of(dt.FLOAT32)
    return Arithmetic(
        profile,
        io,
        compute=io if "stepwise_half" in profile else full,
        accumulator=io if "half_accumulator" in profile else full,
        max=full.max,
        doubt=1 if io.p <= 24 or dt.HAS_EXTENDED else 2,
    )
