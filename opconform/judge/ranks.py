"""Rules for the median, and for the gradients of operators that select elements by their rank."""

from typing import Any

import numpy as np

from opconform import dtypes as dt
from opconform.case import Case
from opconform.dtypes import Array
from opconform.judge.arithmetic import Arithmetic
from opconform.judge.expected import Expected, at_indices
from opconform.judge.latitude import admit_whole
from opconform.judge.rule import Outputs, Reference, Rule, evaluate, outputs, wide_expected, widen
from opconform.reference.rows import comparable, from_rows, to_rows


def midpoint(ends: Reference) -> Rule:
    """For one element, or the mean of two. `ends` gives that one or those two from the same arguments."""

    def expect(reference: Reference, case: Case, arithmetic: Arithmetic) -> Outputs:
        def one(value: Any, _: int) -> Expected:
            expected = wide_expected(value, case)
            if len(elements := case.form.call(ends, case.tensors)) == 2:
                size = abs(widen(elements[0])) + abs(widen(elements[1]))
                finite = np.isfinite(size)
                e = np.where(finite, 2 * arithmetic.u * size + arithmetic.compute.s, 0)
                expected.allowance = at_indices(e, size.shape)
                overflows = at_indices(finite & (size > arithmetic.max), size.shape)
                expected.admits.append(lambda at, y: overflows(at) & np.isinf(y))
            return expected

        return outputs(evaluate(reference, case), one)

    described = "One element is exact. The mean of two is within 2u of the sum of their magnitudes"
    return Rule(f"{described}, or infinite where that sum overflows.", expect, arithmetic=False)


def _shares(got: Array, given: Array, rows: Array, arithmetic: Arithmetic) -> Array:
    """Whether `got` is an average of the gradients that the ways of breaking the ties in `rows` give.

    Those are the permutations of `given` within each run of equal elements. Their averages are the vectors
    that it majorises: with both sorted, no partial sum is greater than its own, and the totals are equal.
    """
    order = np.argsort(rows)
    ordered = np.take_along_axis(rows, order, -1)
    is_new = np.ones(rows.shape, bool)
    is_new[..., 1:] = ordered[..., 1:] != ordered[..., :-1]
    starts, run = np.flatnonzero(is_new), np.cumsum(is_new) - 1
    spoiled = np.logical_or.reduceat(np.take_along_axis(~np.isfinite(got), order, -1).ravel(), starts)
    # A kernel that multiplies by a mask turns the rest of a row to NaN when the gradient is not finite.
    got = np.where(np.isnan(got) & ~np.isfinite(given).all(-1, keepdims=True) & (given == 0), 0, got)
    got, given = (np.take_along_axis(one, order, -1).ravel() for one in (got, given))

    def total(values: Array) -> Array:
        return np.add.reduceat(values, starts)

    lengths, size = np.diff(starts, append=run.size), total(abs(given))
    rounding = arithmetic.io.u * size + lengths * size.dtype.type(arithmetic.io.s) / 2
    e = arithmetic.bound(lengths, size, products=False) + 4 * arithmetic.u * size + rounding
    right = np.where(np.isfinite(size), (size > 0) & (lengths > 1), spoiled)
    right &= ~np.isfinite(size) | (abs(total(got) - total(given)) <= e)
    # Runs of one length at a time, so that the rounding errors of one run's sums stay out of the next.
    open_runs = right & np.isfinite(size)
    for length in np.unique(lengths[open_runs]):
        chosen = np.flatnonzero(open_runs & (lengths == length))
        places = starts[chosen, None] + np.arange(length)
        excess = np.cumsum(np.sort(given[places]) - np.sort(got[places]), -1)
        right[chosen] = (excess <= e[chosen, None]).all(-1)
    marks = np.empty(rows.shape, bool)
    each = right[run] | ((got == 0) & (size == 0)[run])
    np.put_along_axis(marks, order, each.reshape(rows.shape), -1)
    return marks


def subgradient() -> Rule:
    """For `(dy, x, axis=...)`, where the reference sends `dy` to some elements and breaks ties in one way."""

    def expect(reference: Reference, case: Case, arithmetic: Arithmetic) -> Outputs:
        x, axis = comparable(case.tensors[-1]), case.form.attrs.get("axis")

        def one(value: Any, _: int) -> Expected:
            expected = wide_expected(value, case)
            v = expected.value
            # Halving a subnormal rounds, and a kernel may do it for each of two equal halves.
            halved = (v != 0) & (abs(v) < 2 * dt.format_of(case.dtype).tiny)
            # An allowance for that would hide those elements from `right`, which adds up a row's shares.
            expected.allowance = at_indices(np.zeros(v.shape), v.shape)

            def right(y: Array) -> Array:
                y = widen(y)
                low, high = (widen(dt.round_to(v + side * arithmetic.io.s, case.dtype)) for side in (-1, 1))
                rows = (to_rows(array, axis) for array in (y, v, x))
                shared = from_rows(_shares(next(rows), next(rows), next(rows), arithmetic), x, axis)
                return np.asarray(shared | (halved & (low <= y) & (y <= high)))

            admit_whole(expected, right)
            return expected

        return outputs(evaluate(reference, case), one)

    described = "Exact on distinct values. Equal values may share their gradients as any subgradient does"
    return Rule(f"{described}, within the bound of a sum.", expect, arithmetic=False)
