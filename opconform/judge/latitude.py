"""Rules that pass other answers beside the reference's, where an operator has several right ones."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from inspect import getdoc

import numpy as np

from opconform import dtypes as dt
from opconform.case import Case
from opconform.dtypes import Array
from opconform.judge.arithmetic import Arithmetic
from opconform.judge.expected import Expected
from opconform.judge.rule import Outputs, Reference, Rule


def admit_whole(expected: Expected, right: Callable[[Array], Array]) -> None:
    """Passes the elements that `right` marks in the whole output. It runs only if some element differs."""
    # A closure over `expected` would be a cycle, which keeps its arrays until the collector runs.
    value, dtype = expected.value, expected.dtype

    def admits(at: Array, y: Array) -> Array:
        output = np.array(dt.round_to(value, dtype), order="C")
        output.reshape(-1)[at] = y
        return np.broadcast_to(right(output), output.shape).ravel()[at]

    expected.admits.append(admits)


def or_any(rule: Rule, right: Callable[..., Array], *, others_open: bool = False) -> Rule:
    """`rule`, but the first output also passes where `right(output, *args, **attrs)` holds.

    The function's docstring describes it. With `others_open`, further outputs are left to the rule's claims.
    """

    def expect(reference: Reference, case: Case, arithmetic: Arithmetic) -> Outputs:
        outputs = rule.expect(reference, case, arithmetic)
        admit_whole(outputs.each[0], lambda y: np.asarray(case.form.call(partial(right, y), case.tensors)))
        for other in outputs.each[1:] if others_open else ():
            other.ignore(np.array(True))
        return outputs

    described = " ".join(f"{rule.description} {getdoc(right) or ''}".split())
    return replace(rule, description=described, expect=expect)
