"""What every accuracy rule has in common."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from opconform import dtypes as dt
from opconform.case import Case
from opconform.dtypes import Array
from opconform.errors import UsageError
from opconform.judge.arithmetic import Arithmetic
from opconform.judge.expected import Expected

Reference = Callable[..., Any]


class Claim(NamedTuple):
    """A property of the outputs: each of `got` is within `allowance` of `expected`, or both are NaN."""

    label: str
    got: Any
    expected: Any
    # Infinite where the claim is not judged.
    allowance: Any = 0.0


# Called as `claims(arithmetic, outputs, *args, **attrs)`, with floating outputs and inputs widened.
Claims = Callable[..., Iterable[Claim]]


class Outputs(NamedTuple):
    each: list[Expected]
    # The operator returns a tuple.
    many: bool


def outputs(result: Any, expect: Callable[[Any, int], Expected]) -> Outputs:
    if result is None:
        raise UsageError("The reference returns None.")
    many = isinstance(result, tuple | list)
    return Outputs([expect(value, i) for i, value in enumerate(result if many else [result])], many)


def nth(result: Any, index: int) -> Array:
    return np.asarray(result[index] if isinstance(result, tuple | list) else result)


def widen(values: Array) -> Array:
    return values.astype(dt.wide(values.dtype), copy=False)


def evaluate(reference: Reference, case: Case, function: Callable[[Array], Any] = widen) -> Any:
    """The reference, with `function` applied to each data tensor."""
    return case.form.call(reference, case.map_data(function))


def wide_expected(value: Any, case: Case) -> Expected:
    """A result of the widened reference, which stands for one in the case's own precision."""
    value = np.asarray(value)
    return Expected(value, dt.narrowed(value.dtype, case.dtype))


@dataclass(frozen=True)
class Rule:
    # For the operator's page.
    description: str
    expect: Callable[[Reference, Case, Arithmetic], Outputs]
    # The operator computes, rather than moves or compares; and it sums many terms.
    arithmetic: bool = True
    accumulates: bool = False
    # It only moves values, so their bits stay.
    copies: bool = False
    # The rule runs the reference in the wide type.
    widens: bool = True
    claims: Claims | None = None
    # Other references whose result is as right, element by element or for the output as a whole.
    alternatives: tuple[Reference, ...] = ()
    whole_alternatives: tuple[Reference, ...] = ()
    # Which outputs are indices or counts.
    indices: tuple[int, ...] = ()

    def also(self, claims: Claims) -> "Rule":
        """With properties that must hold too. The function's docstring describes them."""
        return replace(self, claims=claims, description=_joined(self.description, claims))

    def either(self, reference: Reference, *, whole: bool = False) -> "Rule":
        """With a second reading of the operator. The function's docstring describes it."""
        rule = replace(self, description=_joined(self.description, reference))
        if whole:
            return replace(rule, whole_alternatives=(*self.whole_alternatives, reference))
        return replace(rule, alternatives=(*self.alternatives, reference))

    def indexing(self, *positions: int) -> "Rule":
        """These outputs, by default the only one, are indices: int64 or int32."""
        return replace(self, indices=positions or (0,))


def _joined(description: str, function: Callable[..., Any]) -> str:
    return f"{description} {' '.join((function.__doc__ or '').split())}".strip()


def properties(claims: Claims, *, arithmetic: bool = True) -> Rule:
    """For answers that are not unique. The reference gives shapes and dtypes, and `claims` the rest.

    The reference runs on the inputs as they are.
    """

    def expect(reference: Reference, case: Case, _: Arithmetic) -> Outputs:
        def shaped(value: Any, _: int) -> Expected:
            expected = wide_expected(value, case)
            expected.ignore(np.array(True))
            return expected

        return outputs(case.form.call(reference, case.tensors), shaped)

    return Rule("", expect, arithmetic=arithmetic, widens=False).also(claims)
