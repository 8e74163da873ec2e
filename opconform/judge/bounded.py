"""The rule for operators whose bound is a formula of their inputs."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from opconform import dtypes as dt
from opconform.case import Case, Regime
from opconform.judge.arithmetic import Arithmetic
from opconform.judge.expected import Expected, at_indices
from opconform.judge.rule import Outputs, Reference, Rule, outputs, wide_expected, widen
from opconform.masks import some


class Setting(NamedTuple):
    arithmetic: Arithmetic
    regime: Regime


class Bound(NamedTuple):
    # Infinite where an element is not judged.
    allowance: Any
    # The largest finite value on the way to each element. Where that may overflow, it is not judged.
    peak: Any = 0.0


# Called as `bounds(setting, result, *args, **attrs)` on widened inputs. It gives one bound for each output.
Bounds = Callable[..., Bound | list[Bound]]


def bounded(bounds: Bounds, *, accumulates: bool = False) -> Rule:
    """The wide reference, within `bounds`, whose docstring describes it. Integers are exact."""

    def expect(reference: Reference, case: Case, arithmetic: Arithmetic) -> Outputs:
        args, kwargs = case.form.arguments(case.map_data(widen))
        result = reference(*args, **kwargs)
        found = outputs(result, lambda value, _: wide_expected(value, case))
        if dt.is_inexact(case.dtype):
            each = bounds(Setting(arithmetic, case.regime), result, *args, **kwargs)
            for expected, bound in zip(found.each, each if isinstance(each, list) else [each], strict=True):
                _apply(bound, expected, arithmetic)
        return found

    return Rule(" ".join((bounds.__doc__ or "").split()), expect, accumulates=accumulates)


def _apply(bound: Bound, expected: Expected, arithmetic: Arithmetic) -> None:
    v = expected.value
    unjudged = np.asarray((bound.allowance == np.inf) | (bound.peak > arithmetic.max / 4))
    expected.allowance = at_indices(np.where(np.isfinite(v), bound.allowance, 0), v.shape)
    if some(unjudged):
        expected.ignore(unjudged)
    # Half arithmetic that overflows is a failure of range, wherever it shows.
    if some(bound.peak > min(arithmetic.accumulator.max, arithmetic.compute.max) / 2):
        expected.aspect = lambda: "extremes" if arithmetic.profile and arithmetic.io.p < 24 else None
