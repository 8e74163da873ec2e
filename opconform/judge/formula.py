"""The rule for composite operators: the reference's own formula yields its bound."""

from functools import partial
from typing import Any

import numpy as np

from opconform import dtypes as dt
from opconform.case import Case
from opconform.dtypes import Array
from opconform.errors import UsageError
from opconform.judge import reductions  # noqa: F401 (registers its rules)
from opconform.judge.arithmetic import Arithmetic
from opconform.judge.err import Context, Err
from opconform.judge.expected import Expected
from opconform.judge.propagation import function_units
from opconform.judge.rule import Outputs, Reference, Rule, evaluate, outputs, wide_expected, widen


def _non_finite(case: Case, limit: float, v: Array, at: Array, y: Array) -> Array:
    """The non-finite results that another grouping of the formula's products may give."""
    sizes = [abs(widen(case.tensors[i])) for i in case.data]
    # The rest of the range is left to the formula's own factors, such as a power of 1 / epsilon.
    huge = sum(np.log2(size.max(initial=1, where=np.isfinite(size))) for size in sizes) > np.log2(limit) / 2
    infinite = any(np.isinf(size).any() for size in sizes)
    return np.asarray(~np.isfinite(y) & (huge | (infinite & ~np.isfinite(v.ravel()[at]))))


def _expect(reference: Reference, case: Case, arithmetic: Arithmetic, *, regrouped: bool) -> Outputs:
    if case.dtype.kind == "c":
        raise UsageError("The composite rule covers real dtypes only.")
    if not dt.is_inexact(case.dtype):
        return outputs(evaluate(reference, case), lambda value, _: wide_expected(value, case))
    context = Context(arithmetic, case.regime == "typical")

    def one(result: Any, _: int) -> Expected:
        if not isinstance(result, Err):
            return wide_expected(result, case)
        # The last roundings admit equivalent algebra.
        result = result.rounded(result.v, result.e, function_units(result), result, size=result.m)
        expected, e = wide_expected(result.v, case), result.e.ravel()
        expected.allowance = lambda at: e[at] + arithmetic.compute.tiny
        if not result.tame and (unjudged := ~(result.e < np.inf)).any():
            expected.ignore(unjudged)
        if regrouped:
            expected.admits.append(partial(_non_finite, case, arithmetic.max, result.v))
        return expected

    return outputs(evaluate(reference, case, lambda x: Err(widen(x), 0.0, context)), one)


def composite(*, regrouped: bool = False) -> Rule:
    """For formulas of several steps. Write the reference as the stable textbook formula.

    `regrouped` is for formulas that kernels multiply out, which changes where they overflow, and can turn
    an infinity into NaN.
    """
    description = "The error that the reference's formula carries through its steps."
    if regrouped:
        description += (
            " With an infinite input, any non-finite result stands for any other. Overflow is not judged "
            "where the product of the inputs' largest magnitudes passes the root of the compute type's "
            "maximum."
        )
    return Rule(description, partial(_expect, regrouped=regrouped))
