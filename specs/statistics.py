"""Sums, products, extremes and moments."""

from typing import Any

import numpy as np

from opconform import reference
from opconform.dtypes import INEXACT, NUMBERS, REALS, Array
from opconform.families.axes import differences, moments, reduction, scan, with_dtype
from opconform.families.factors import factors
from opconform.judge import average, exact, linear
from opconform.judge.differences import successive
from opconform.judge.products import product
from opconform.judge.ranks import midpoint, subgradient
from opconform.reference.rows import Axes, count, spread
from opconform.reference.statistics import middle
from opconform.spec import Op, gradient


def _terms(x: Array, *, axis: Axes = None, **_: Any) -> int:
    return count(x, axis)


def _all_factors(dy: Array, x: Array, *, axis: Axes = None, keepdims: bool = False) -> Array:
    return spread(dy * reference.prod(x, axis=axis, keepdims=keepdims), x, axis)


def _non_finite(dy: Array, x: Array, **_: Any) -> Array:
    """The gradient of an element that is itself infinite or NaN."""
    return ~np.isfinite(x)


def rows_with_nan(dy: Array, x: Array, *, axis: Axes = None, **_: Any) -> Array:
    """Rows of `x` that hold NaN."""
    return np.asarray(np.isnan(x).any(axis, keepdims=True))


def _degenerate(dy: Array, x: Array, *, axis: Axes = None, correction: float = 0.0, **_: Any) -> Array:
    """Rows with an infinite `dy` or no positive `n - correction`, and finite elements beside an infinity."""
    # There the closed form gives an infinity, and the chain rule through the mean gives NaN.
    beside = np.isinf(x).any(axis, keepdims=True) & np.isfinite(x)
    return np.asarray(spread(np.isinf(dy), x, axis) | (count(x, axis) <= correction) | beside)


sum = Op(reference.sum, inputs=with_dtype(reduction()), accuracy=linear(), dtypes=NUMBERS)
cumulative_sum = Op(reference.cumulative_sum, inputs=with_dtype(scan()), accuracy=linear(), dtypes=NUMBERS)
prod = Op(reference.prod, inputs=with_dtype(factors(reduction())), accuracy=product(), dtypes=NUMBERS)
cumulative_prod = Op(
    reference.cumulative_prod, inputs=with_dtype(factors(scan())), accuracy=product(), dtypes=NUMBERS
)
diff = Op(reference.diff, inputs=differences(), accuracy=successive(), dtypes=NUMBERS)
mean = Op(reference.mean, inputs=reduction(), accuracy=average(_terms), dtypes=INEXACT)
var = Op(reference.var, inputs=moments())
std = Op(reference.std, inputs=moments())
max = Op(reference.max, inputs=reduction(empty=False), accuracy=exact(), dtypes=REALS)
min = Op(reference.min, inputs=reduction(empty=False), accuracy=exact(), dtypes=REALS)
median = Op(reference.median, inputs=reduction(empty=False), accuracy=midpoint(middle))

sum_grad = gradient(sum, reference.sum_grad, inputs=reduction(), accuracy=exact())
cumulative_sum_grad = gradient(
    cumulative_sum, reference.cumulative_sum_grad, inputs=scan(), accuracy=linear()
)
prod_grad = gradient(
    prod,
    reference.prod_grad,
    inputs=factors(reduction()),
    accuracy=product(divided=_all_factors),
    undefined=_non_finite,
)
mean_grad = gradient(mean, reference.mean_grad)
var_grad = gradient(var, reference.var_grad, undefined=_degenerate)
max_grad = gradient(max, reference.max_grad, accuracy=subgradient(), undefined=rows_with_nan)
median_grad = gradient(median, reference.median_grad, accuracy=subgradient(), undefined=rows_with_nan)
