"""What a restricted kernel supports."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np

from opconform.errors import UsageError
from opconform.inputs.draft import Draft
from opconform.names import match
from opconform.signature import Signature

Lengths = int | Iterable[int | None] | None
Limit = int | tuple[int | None, ...] | None


def _whole(name: str, value: object, least: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise UsageError(f"`{name}` takes whole numbers from {least} up, not {value!r}.")
    return int(value)


def _limit(name: str, value: Lengths) -> Limit:
    if isinstance(value, Iterable):
        return tuple(None if one is None else _whole(name, one, 1) for one in value)
    return None if value is None else _whole(name, value, 1)


def _on_axis(limit: Limit, from_end: int) -> int | None:
    """Limits for each axis line up with a tensor's last axes, as in broadcasting."""
    if isinstance(limit, tuple):
        return limit[-from_end] if from_end <= len(limit) else None
    return limit


def _plain(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return tuple(map(_plain, value))
    return value.item() if isinstance(value, np.generic) else value


@dataclass(frozen=True)
class Narrowing:
    ranks: tuple[int, ...] | None = None
    # (attribute, the values that it may take).
    attrs: tuple[tuple[str, tuple[Any, ...]], ...] = ()
    multiple_of: Limit = None
    max_length: Limit = None

    @classmethod
    def parse(
        cls,
        signature: Signature,
        ranks: int | Iterable[int] | None,
        attrs: Mapping[str, Any] | None,
        multiple_of: Lengths,
        max_length: Lengths,
    ) -> "Narrowing":
        """In `attrs` a list or a set holds alternatives, and anything else is one value."""
        if not isinstance(attrs, Mapping | None):
            raise UsageError(f'`attrs` takes a mapping such as {{"axis": -1}}, not {attrs!r}.')
        allowed = []
        for typed, given in (attrs or {}).items():
            name = match("attribute", typed, signature.keywords)
            listed = sorted(given, key=repr) if isinstance(given, set | frozenset) else given
            values = _plain(list(listed) if isinstance(listed, list | range) else [listed])
            if not values:
                raise UsageError(f"`attrs` allows no value for {name!r}, so nothing would be tested.")
            if name in signature.optional_tensors:
                values = tuple(value or None for value in values)
            allowed.append((name, values))
        if ranks is not None:
            ranks = tuple(_whole("ranks", r, 0) for r in (ranks if isinstance(ranks, Iterable) else [ranks]))
        steps, most = _limit("multiple_of", multiple_of), _limit("max_length", max_length)
        for axis in range(
            1, max((len(one) for one in (steps, most) if isinstance(one, tuple)), default=1) + 1
        ):
            if (_on_axis(steps, axis) or 1) > (_on_axis(most, axis) or math.inf):
                raise UsageError(f"No length is a multiple of {steps} and at most {most}.")
        return cls(ranks, tuple(allowed), steps, most)

    def fixing(self, defaults: Mapping[str, Any]) -> "Narrowing":
        """With these attributes held at one value each."""
        attrs = dict(self.attrs) | {name: (value,) for name, value in defaults.items()}
        return replace(self, attrs=tuple(attrs.items()))

    def phrases(self) -> list[str]:
        limits = {"ranks": self.ranks, "multiple_of": self.multiple_of, "max_length": self.max_length}
        said = [f"{name}={value}" for name, value in limits.items() if value is not None]
        return said + [f"{name}={' or '.join(map(repr, values))}" for name, values in self.attrs]

    def misfits(self, draft: Draft) -> dict[tuple[int, int], int]:
        """The nearest allowed length, by (tensor, axis), wherever a length is not allowed."""
        found: dict[tuple[int, int], int] = {}
        if self.multiple_of is None and self.max_length is None:
            return found
        for index, tensor in enumerate(draft.tensors):
            for axis, length in enumerate(tensor.shape):
                step = _on_axis(self.multiple_of, len(tensor.shape) - axis) or 1
                most = _on_axis(self.max_length, len(tensor.shape) - axis)
                wanted = -(-length // step) * step
                if most is not None and wanted > most:
                    wanted = most // step * step
                if wanted != length:
                    found[index, axis] = wanted
        return found
