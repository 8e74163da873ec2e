"""An operator's parameters, read from its reference."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from opconform.errors import UsageError


@dataclass(frozen=True)
class Signature:
    # Required tensors, in order. With `variadic`, any number of them follow.
    tensors: tuple[str, ...]
    variadic: bool
    # Attributes and optional tensors, and the defaults of those that have one.
    keywords: tuple[str, ...]
    defaults: dict[str, Any]
    optional_tensors: tuple[str, ...]

    @property
    def required(self) -> tuple[str, ...]:
        return tuple(name for name in self.keywords if name not in self.defaults)

    @classmethod
    def of(cls, reference: Callable[..., Any]) -> "Signature":
        """Positional parameters with no default are tensors. All others go by keyword."""
        if isinstance(reference, np.ufunc):
            return cls(tuple(f"x{i + 1}" for i in range(reference.nin)), False, (), {}, ())
        try:
            parameters = list(inspect.signature(reference).parameters.values())
        except (TypeError, ValueError):
            raise UsageError(f"A reference is a function with named parameters, not {reference!r}.") from None
        named = [p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
        tensors = tuple(p.name for p in named if p.kind != p.KEYWORD_ONLY and p.default is p.empty)
        keywords = [p for p in named if p.name not in tensors]
        return cls(
            tensors=tensors,
            variadic=any(p.kind == p.VAR_POSITIONAL for p in parameters),
            keywords=tuple(p.name for p in keywords),
            defaults={p.name: p.default for p in keywords if p.default is not p.empty},
            optional_tensors=tuple(p.name for p in keywords if "array" in str(p.annotation).lower()),
        )
