"""Sums, products, extremes and moments."""

from typing import Any

from opconform.backends.standard.table import Claims, direct, extra, standard

# Running results are held in float16, except along a contiguous axis of a reduction.
HALF_ACCUMULATOR: Claims = [{"dtypes": ["float16"], "profile": "half_accumulator"}, {}]
# Each step of a formula rounds to float16 as well.
STEPWISE: Claims = [{"dtypes": ["float16"], "profile": ["stepwise_half", "half_accumulator"]}, {}]

direct("mean", "max", "min")
direct("sum", "prod", "cumulative_sum", "cumulative_prod", claims=HALF_ACCUMULATOR)
direct("var", "std", claims=STEPWISE)


@standard("diff")
def diff(xp: Any, x: Any, *, axis: int, n: int, prepend: Any, append: Any) -> Any:
    # NumPy takes None for a value to join on.
    ends = {name: end for name, end in (("prepend", prepend), ("append", append)) if end is not None}
    return xp.diff(x, axis=axis, n=n, **ends)


@extra("median", native=True)
def median(xp: Any, x: Any, *, axis: Any, keepdims: bool) -> Any:
    return xp.median(x, axis=axis, keepdims=keepdims)
