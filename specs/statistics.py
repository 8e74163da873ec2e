"""Sums, products, extremes and moments."""

from typing import Any

from opconform import reference
from opconform.dtypes import INEXACT, NUMBERS, REALS, Array
from opconform.families.axes import reduction, scan, with_dtype
from opconform.judge import average, exact, linear
from opconform.reference.rows import Axes, count
from opconform.spec import Op


def _terms(x: Array, *, axis: Axes = None, **_: Any) -> int:
    return count(x, axis)


CORRECTIONS = {"correction": (0.0, 1.0, 0.5, 3.0)}

sum = Op(reference.sum, inputs=with_dtype(reduction()), accuracy=linear(), dtypes=NUMBERS)
cumulative_sum = Op(reference.cumulative_sum, inputs=with_dtype(scan()), accuracy=linear(), dtypes=NUMBERS)
mean = Op(reference.mean, inputs=reduction(), accuracy=average(_terms), dtypes=INEXACT)
max = Op(reference.max, inputs=reduction(empty=False), accuracy=exact(), dtypes=REALS)
min = Op(reference.min, inputs=reduction(empty=False), accuracy=exact(), dtypes=REALS)
var = Op(reference.var, inputs=reduction(), attrs=CORRECTIONS)
std = Op(reference.std, inputs=var.generator)
