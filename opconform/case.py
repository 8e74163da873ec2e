"""A case: one call of a kernel."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

from opconform.dtypes import Array, DType
from opconform.signature import Signature

Validity = Literal["valid", "optional", "invalid"]
# What the judge may assume of the data: independent and zero-mean, or random signs on small integers.
Regime = Literal["any", "typical", "signs"]


class Form(NamedTuple):
    """Where each of a call's tensors goes, by its place in the flat list of them."""

    positional: tuple[int | tuple[int, ...], ...]
    keywords: dict[str, int]
    attrs: dict[str, Any]

    def arguments(self, tensors: Sequence[Any]) -> tuple[list[Any], dict[str, Any]]:
        args = [tensors[i] if isinstance(i, int) else [tensors[j] for j in i] for i in self.positional]
        if not self.keywords:
            return args, self.attrs
        return args, self.attrs | {name: tensors[i] for name, i in self.keywords.items()}

    def call(self, function: Callable[..., Any], tensors: Sequence[Any]) -> Any:
        args, kwargs = self.arguments(tensors)
        return function(*args, **kwargs)

    def names(self, signature: Signature) -> list[str]:
        """The name of each tensor."""
        found = {i: name for name, i in self.keywords.items()}
        for position, slot in enumerate(self.positional):
            name = signature.tensors[position] if position < len(signature.tensors) else f"array{position}"
            found |= (
                {slot: name} if isinstance(slot, int) else {i: f"{name}[{n}]" for n, i in enumerate(slot)}
            )
        return [found[i] for i in range(len(found))]

    def settings(self, signature: Signature) -> dict[str, Any]:
        """Every attribute's value, and for each optional tensor whether it is given."""
        given = {name: name in self.keywords for name in (*signature.optional_tensors, *self.keywords)}
        return signature.defaults | self.attrs | given


@dataclass(slots=True)
class Case:
    aspect: str
    dtype: DType
    form: Form
    # The values, as plain arrays. The kernel gets copies, laid out as `layouts` says.
    tensors: list[Array]
    # Which tensors hold data, as opposed to indices and masks.
    data: tuple[int, ...]
    layouts: dict[int, str] = field(default_factory=dict)
    validity: Validity = "valid"
    regime: Regime = "any"
    # Under `state`, other values of the same shapes, for the calls that follow the first.
    later: list[Array] | None = None

    def map_data(self, function: Callable[[Array], Any]) -> list[Any]:
        return [function(t) if i in self.data else t for i, t in enumerate(self.tensors)]

    def with_tensors(self, tensors: list[Array]) -> "Case":
        """The same call on other values, of which the judge may assume nothing."""
        return replace(self, tensors=tensors, regime="any")
