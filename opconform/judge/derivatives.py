"""The rule for gradients of elementwise operators."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial, reduce
from itertools import combinations
from operator import mul
from typing import Any

import numpy as np

from opconform.case import Case
from opconform.dtypes import Array
from opconform.judge.arithmetic import Arithmetic
from opconform.judge.err import Err, lifted
from opconform.judge.formula import composite
from opconform.judge.propagation import rule
from opconform.judge.rule import Claim, Outputs, Reference, Rule, evaluate, widen
from opconform.masks import every, some
from opconform.reference.steps import sum_to


def _any(masks: Iterator[Array]) -> Array:
    return reduce(np.logical_or, masks)


@rule("chain")
def _chain(*operands: Any) -> Err:
    """The product, with the overflow and the underflow of `dy` times any few of the factors."""
    dy, *factors = lifted(*operands)
    product: Err = dy * reduce(mul, factors)
    arithmetic, e = dy.context.arithmetic, product.e
    upstream, sizes = abs(dy.v), [abs(factor.v) + factor.e for factor in factors]
    for count in range(1, len(sizes)):
        for early in combinations(range(len(sizes)), count):
            first = reduce(mul, (sizes[i] for i in early), upstream)
            if some(over := (first > arithmetic.max / 4) & (first < np.inf)):
                e = np.where(over & np.isfinite(product.v), np.inf, e)
            if some(under := (first < arithmetic.compute.tiny) & (first > 0)):
                rest = reduce(mul, (size for i, size in enumerate(sizes) if i not in early))
                e = e + np.where(under & np.isfinite(product.v), arithmetic.compute.tiny * rest, 0)
    return Err(product.v, e, dy.context)


def _unsettled(base: Rule, reference: Reference, case: Case, arithmetic: Arithmetic) -> Iterator[Array]:
    """For each gradient, before it is summed: where there is no derivative, or no agreement on it."""
    dy, *tensors = np.broadcast_arrays(*case.tensors)
    operands = [tensors[i - 1] for i in case.data[1:]]
    infinite, nan = _any(map(np.isinf, operands)), _any(map(np.isnan, operands))
    for slope in base.expect(reference, case.with_tensors([np.ones_like(dy), *tensors]), arithmetic).each:
        v = slope.value
        # A kernel that selects on a comparison drops a NaN that one which multiplies by a mask keeps.
        mask = np.array(infinite | np.where(nan, ~np.isnan(v), ~np.isfinite(v)))
        if (at := np.flatnonzero(~np.isfinite(dy))).size:
            mask.flat[at] |= abs(v.flat[at]) <= (0 if slope.allowance is None else slope.allowance(at))
        yield mask


def _onto(value: Array, mask: Array) -> Array:
    return np.asarray(sum_to(value.shape, mask) > 0)


def _out_of_range(value: Array, case: Case, arithmetic: Arithmetic, at: Array, y: Array) -> Array:
    """`dy` may meet any intermediate of the formula, and an infinite one two of opposite sign."""
    dy, *operands = (abs(widen(case.tensors[i])) for i in case.data)
    huge = (dy > arithmetic.max**0.5) | _any(dy * x > arithmetic.max / 4 for x in operands)
    overflowed = np.where(np.isfinite(value.flat[at]), ~np.isfinite(y), np.isnan(y))
    return np.asarray(overflowed & _onto(value, huge).flat[at])


def derivative(base: Rule | None = None, *, unless: Callable[..., Any] | None = None) -> Rule:
    """`base`, by default the composite rule, wherever the operator has a derivative.

    `unless` takes the forward's arguments and marks more places where it has none. Its docstring says which.
    """
    formula = base is None
    within = base or composite()

    def expect(reference: Reference, case: Case, arithmetic: Arithmetic) -> Outputs:
        found = within.expect(reference, case, arithmetic)
        values = [*(case.tensors[i] for i in case.data), *(expected.value for expected in found.each)]
        if not all(every(np.isfinite(x)) for x in values):
            for expected, mask in zip(
                found.each, _unsettled(within, reference, case, arithmetic), strict=True
            ):
                expected.ignore(_onto(expected.value, mask))
        for expected in found.each if formula else ():
            expected.admits.append(partial(_out_of_range, expected.value, case, arithmetic))
        if unless is not None:
            marked = evaluate(lambda dy, *args, **attrs: unless(*args, **attrs), case)
            for expected in found.each:
                expected.ignore(_onto(expected.value, np.broadcast_to(marked, case.tensors[0].shape)))
        return found

    leeway = (
        " At a kink, any value between the one-sided derivatives. The result may overflow if `dy` is past "
        "`sqrt(max)`, or its product with an operand past `max / 4`."
    )
    description = (
        f"{within.description}{leeway if formula else ''} Not judged: poles, operands that are infinite or "
        "outside the domain, a NaN operand that only picks a branch, and a non-finite `dy` where the "
        f"derivative may be 0. {' '.join(((unless and unless.__doc__) or '').split())}"
    )
    return replace(within, description=description.strip(), expect=expect)


def shares_add_up(
    arithmetic: Arithmetic, gradients: Any, dy: Array, *args: Array, **bounds: Array | None
) -> Iterator[Claim]:
    """Operands that tie may share `dy` in any way, but their shares add up to it."""
    if isinstance(gradients, tuple) and all(one.shape == dy.shape for one in gradients):
        judged = ~_any(~np.isfinite(x) for x in (dy, *args, *bounds.values()) if x is not None)
        if (low := bounds.get("min")) is not None and (high := bounds.get("max")) is not None:
            judged &= low < high
        e = 4 * (arithmetic.io.u * abs(dy) + max(arithmetic.io.s, arithmetic.compute.tiny))
        yield Claim("sum(gradients) = dy", sum(gradients), dy, np.where(judged, e, np.inf))
