"""The rule for products of many factors."""

from collections.abc import Callable
from typing import Any

import numpy as np

from opconform import dtypes as dt
from opconform.case import Case
from opconform.dtypes import Array
from opconform.judge.arithmetic import Arithmetic
from opconform.judge.expected import Expected, at_indices
from opconform.judge.rule import Outputs, Reference, Rule, evaluate, outputs, wide_expected, widen
from opconform.masks import some

# The product of n such factors tells n, and stays in range for any n that fits in memory.
TALLY = 1 + 2.0**-20
# A division, which may be a multiplication by the reciprocal.
DIVISION_UNITS = 4


def _magnitude(x: Array) -> Array:
    """Zeros, infinities and NaN count as 1: a product with one of them has no rounding to undergo."""
    size = abs(widen(x) if x.dtype.kind == "c" else x.astype(np.float64))
    return np.where(np.isfinite(size) & (size > 0), size, 1)


def product(*, divided: Reference | None = None) -> Rule:
    """For outputs that are products of inputs.

    Where a kernel may take a larger product and divide it by one factor, `divided` gives that product.
    """

    def expect(reference: Reference, case: Case, arithmetic: Arithmetic) -> Outputs:
        sizes = case.map_data(_magnitude) if dt.is_inexact(case.dtype) else []
        attrs = {name: value for name, value in case.form.attrs.items() if name != "dtype"}

        def over(function: Callable[[Array], Array]) -> Array:
            factors = [function(x) if i in case.data else x for i, x in enumerate(sizes)]
            return np.asarray(case.form._replace(attrs=attrs).call(divided or reference, factors))

        def tally(counts: Callable[[Array], Any]) -> Array:
            ratio = over(lambda x: np.where(np.broadcast_to(counts(x), x.shape), TALLY, 1))
            return np.asarray(np.rint(np.log(ratio) / np.log(TALLY)))

        def allowance(v: Array) -> Array:
            is_complex = case.dtype.kind == "c"
            u = max(arithmetic.u, arithmetic.ua) * (4 if is_complex else 1)
            n = tally(lambda x: True)
            if some(vacuous := n * u > 1 / 8):
                n = np.where(vacuous, tally(lambda x: x != 1), n)
            n = n + 2 + (DIVISION_UNITS if divided else 0)
            # One part of a complex product may underflow while its modulus does not.
            e = np.expm1(n * u) * abs(v) + (n * arithmetic.accumulator.s if is_complex else 0)
            return np.where(np.isfinite(v), e, 0)

        def one(value: Any, _: int) -> Expected:
            expected = wide_expected(value, case)
            if sizes:
                v = expected.value
                expected.allowance = lambda at: at_indices(allowance(v), v.shape)(at)
                least = max(arithmetic.compute.tiny, arithmetic.accumulator.tiny)
                risky = ~(over(lambda x: np.maximum(x, 1)) <= arithmetic.max / 4)
                risky |= over(lambda x: np.minimum(x, 1)) < least
                if some(risky):
                    expected.ignore(risky & (tally(lambda x: x != 1) > 1))
            return expected

        return outputs(evaluate(reference, case), one)

    described = (
        "A product of n factors in any order: within (n + 2)u, or four times that of a complex modulus."
    )
    unjudged = "Not judged where a partial product can overflow or underflow. Integers wrap."
    return Rule(f"{described} {unjudged}", expect)
