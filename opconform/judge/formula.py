"""The rule for composite operators: the reference's own formula yields its bound."""

from functools import partial
from typing import Any

import numpy as np

from opconform import dtypes as dt
from opconform.case import Case
from opconform.errors import UsageError
from opconform.judge import reductions  # noqa: F401 (registers its rules)
from opconform.judge.arithmetic import Arithmetic
from opconform.judge.err import Context, Err
from opconform.judge.expected import Expected, at_indices
from opconform.judge.propagation import function_units
from opconform.judge.rule import Outputs, Reference, Rule, evaluate, outputs, wide_expected, widen


def _non_finite(case: Case, v: dt.Array, at: dt.Array, y: dt.Array) -> dt.Array:
    infinite = any(np.isinf(case.tensors[i]).any() for i in case.data)
    return np.asarray(infinite & ~np.isfinite(v.ravel()[at]) & ~np.isfinite(y))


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
        e = result.rounded(result.v, result.e, function_units(result), result).e
        expected = wide_expected(result.v, case)
        expected.allowance = at_indices(e + arithmetic.compute.tiny, e.shape)
        if (unjudged := ~(e < np.inf)).any():
            expected.ignore(unjudged)
        if regrouped:
            expected.admits.append(partial(_non_finite, case, result.v))
        return expected

    return outputs(evaluate(reference, case, lambda x: Err(widen(x), 0.0, context)), one)


def composite(*, regrouped: bool = False) -> Rule:
    """For formulas of several steps. Write the reference as the stable textbook formula.

    `regrouped` is for formulas that kernels multiply out, which turns an infinity into NaN or the reverse.
    """
    description = "The error that the reference's formula carries through its steps."
    if regrouped:
        description += " With an infinite input, any non-finite result stands for any other."
    return Rule(description, partial(_expect, regrouped=regrouped))
