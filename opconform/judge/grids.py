"""Rules for results that lie on a grid: evenly spaced values, and values rounded to integers."""

from typing import Any

import numpy as np

from opconform import dtypes as dt
from opconform.case import Case
from opconform.dtypes import Array
from opconform.judge.arithmetic import Arithmetic
from opconform.judge.expected import Expected, at_indices
from opconform.judge.rule import Outputs, Reference, Rule, evaluate, wide_expected, widen

# The difference, the division, the index, the product and the sum round once each, from either end.
_SPACING_UNITS = 8
# A reciprocal and a product round once each, and one more covers their second-order term.
_QUOTIENT_UNITS = 3


def _evenly_spaced(reference: Reference, case: Case, arithmetic: Arithmetic) -> Outputs:
    expected = wide_expected(evaluate(reference, case), case)
    v, attrs = expected.value, case.form.attrs
    if dt.is_inexact(case.dtype) and v.size:
        # A known number of values may be counted back from the stop.
        counted = "num" in attrs
        far = np.full(v.shape, abs(attrs["stop"])) if counted else abs(v - v[0])
        e = _SPACING_UNITS * arithmetic.u * (abs(v[0]) + far)
        e[0] = 0
        if counted and attrs.get("endpoint", True):
            e[-1] = 0
        expected.allowance = at_indices(e, v.shape)
    return Outputs([expected], False)


def evenly_spaced() -> Rule:
    """For `start + i*step`: a few roundings for each value, and none that add up along the array."""
    return Rule(
        f"Within {_SPACING_UNITS}u of the size of the start plus that of the stop (linspace) or of the "
        "distance covered (arange). The ends that are given, and integers, are exact.",
        _evenly_spaced,
    )


def _quantized(reference: Reference, case: Case, arithmetic: Arithmetic) -> Outputs:
    x, scale, *rest = case.tensors
    x, scale = widen(x), widen(scale)
    slack = np.where(np.frexp(scale)[0] == 0.5, 0, _QUOTIENT_UNITS * arithmetic.io.u * arithmetic.doubt)

    def quantize(factor: Any) -> Array:
        return np.asarray(case.form.call(reference, [x, np.asarray(scale * factor), *rest]))

    def admits(at: Array, y: Array) -> Array:
        one, other = (quantize(1 + side * slack.astype(scale.dtype)).ravel()[at] for side in (1, -1))
        return np.asarray((np.minimum(one, other) <= y) & (y <= np.maximum(one, other)))

    value = quantize(1)
    return Outputs([Expected(value, value.dtype, admits=[admits])], False)


def quantized() -> Rule:
    """For a quotient of the first two tensors that is rounded to an integer."""
    return Rule(
        f"Exact for a scale that is a power of two. Otherwise the quotient may be off by "
        f"{_QUOTIENT_UNITS}u of the inputs' dtype before it is rounded.",
        _quantized,
    )
