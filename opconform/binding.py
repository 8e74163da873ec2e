"""Which of an operator's arguments a kernel receives."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from opconform.errors import UsageError
from opconform.inputs.narrowing import Narrowing
from opconform.names import nearest
from opconform.spec import Op


@dataclass(frozen=True)
class Binding:
    # The keywords that every call passes; the others stay at their defaults.
    passed: tuple[str, ...]
    untested: tuple[str, ...]
    # What to tell the user about parameters that the operator lacks, should the kernel fail.
    hints: tuple[str, ...] = ()


def _signature(kernel: Callable[..., Any]) -> inspect.Signature | None:
    # A ufunc's signature is about `out` and casting, not about the operator.
    if isinstance(kernel, np.ufunc):
        return None
    # A framework's layer takes any arguments, and hands them to one of these methods.
    methods = (getattr(kernel, name, None) for name in ("forward", "construct"))
    try:
        return inspect.signature(next(filter(inspect.ismethod, methods), kernel))
    except (TypeError, ValueError):
        return None


def bind(op: Op, kernel: Callable[..., Any], narrowing: Narrowing) -> Binding:
    if not callable(kernel):
        raise UsageError(f"The kernel for {op.name} must be a function, not {kernel!r}.")
    wanted, signature = op.signature, _signature(kernel)
    passed, foreign = wanted.required, []
    if signature is not None:
        parameters = list(signature.parameters.values())
        by_position = [p.name for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
        named = [
            p.name
            for p in parameters
            if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)
            and p.name not in by_position[: len(wanted.tensors)]
        ]
        takes_all = any(p.kind == p.VAR_KEYWORD for p in parameters)
        passed = tuple(name for name in wanted.keywords if takes_all or name in named)
        foreign = [name for name in named if name not in wanted.keywords]
    untested = tuple(name for name in wanted.keywords if name not in passed)
    hints = tuple(
        f"The kernel has a parameter {name!r} that {op.name} lacks; the nearest attribute is {guess!r}."
        for name in foreign
        if (guess := nearest(name, untested))
    )

    def refuse(problem: str) -> UsageError:
        return UsageError(" ".join([f"The kernel does not fit {op.describe_call()}: {problem}.", *hints]))

    if missing := [name for name in wanted.required if name not in passed]:
        raise refuse(f"it does not name the required attribute {missing[0]!r}")
    for name, values in narrowing.attrs:
        if name in untested and values != (wanted.defaults[name],):
            raise refuse(f"`attrs` sets {name!r}, which it does not take")
    if signature is not None and not wanted.variadic:
        try:
            signature.bind(*wanted.tensors, **dict.fromkeys(passed))
        except TypeError as error:
            raise refuse(str(error)) from None
    return Binding(passed, untested, hints)
