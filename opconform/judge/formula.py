"""The rule for composite operators: the reference's own formula yields its bound."""

from dataclasses import dataclass
from functools import cached_property, partial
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
from opconform.masks import some


@dataclass
class _Regrouping:
    """What other groupings of a formula's products may give, beyond the reference's own error."""

    case: Case
    arithmetic: Arithmetic

    @cached_property
    def largest(self) -> Array:
        """The largest finite magnitude of each input, or 1."""
        sizes = (abs(widen(self.case.tensors[i])) for i in self.case.data)
        return np.array([size.max(initial=1, where=np.isfinite(size)) for size in sizes])

    def admits(self, v: Array, e: Array, at: Array, y: Array) -> Array:
        arithmetic, v = self.arithmetic, v.ravel()[at]
        # The rest of the range is left to the formula's own factors, such as a power of 1 / epsilon.
        overflows = np.log2(self.largest).sum() > np.log2(arithmetic.max) / 2
        infinite = any(some(np.isinf(self.case.tensors[i])) for i in self.case.data)
        # A folded scale may underflow before it meets an input.
        full = dt.format_of(dt.FLOAT32) if arithmetic.stepwise else arithmetic.compute
        lost = 2 * (full.tiny if "flush_subnormals" in arithmetic.profile else full.s) * self.largest.max()
        low, high = (dt.round_to(v + side * (e[at] + lost), self.case.dtype) for side in (-1, 1))
        near = (widen(low) <= y) & (y <= widen(high))
        return np.asarray(near | (~np.isfinite(y) & (overflows | (infinite & ~np.isfinite(v)))))


def _expect(
    reference: Reference, case: Case, arithmetic: Arithmetic, *, regrouped: bool, cubes: bool
) -> Outputs:
    if case.dtype.kind == "c":
        raise UsageError("The composite rule covers real dtypes only.")
    if not dt.is_inexact(case.dtype):
        return outputs(evaluate(reference, case), lambda value, _: wide_expected(value, case))
    context, regrouping = Context(arithmetic, case.regime == "typical"), _Regrouping(case, arithmetic)

    def one(result: Any, _: int) -> Expected:
        if not isinstance(result, Err):
            return wide_expected(result, case)
        # The last roundings admit equivalent algebra.
        result = result.rounded(result.v, result.e, function_units(result), result, size=result.m)
        expected, e = wide_expected(result.v, case), result.e.ravel()
        expected.allowance = lambda at: e[at] + arithmetic.compute.tiny
        if not result.tame and some(unjudged := ~(result.e < np.inf)):
            expected.ignore(unjudged)
        if regrouped:
            expected.admits.append(partial(regrouping.admits, result.v, e))
        if cubes and case.aspect == "extremes" and regrouping.largest.max() > arithmetic.max**0.25:
            expected.ignore(np.array(True))
        return expected

    return outputs(evaluate(reference, case, lambda x: Err(widen(x), 0.0, context)), one)


def composite(*, regrouped: bool = False, cubes: bool = False) -> Rule:
    """For formulas of several steps. Write the reference as the stable textbook formula.

    `regrouped` is for formulas that kernels multiply out, which changes where they leave the range and can
    turn an infinity into NaN. `cubes` is for those that then hold the third power of an input's scale.
    """
    description = "The error that the reference's formula carries through its steps."
    if regrouped:
        description += (
            " With an infinite input, any non-finite result stands for any other. Overflow is not judged "
            "where the product of the inputs' largest magnitudes passes the root of the compute type's "
            "maximum."
        )
    if cubes:
        description += " Inputs past the fourth root of that maximum are not judged."
    return Rule(description, partial(_expect, regrouped=regrouped, cubes=cubes))
