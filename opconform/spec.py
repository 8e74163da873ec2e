"""A spec: what an operator computes, which inputs to try, and how close is right."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from typing import Any

from opconform import dtypes as dt
from opconform.errors import UsageError
from opconform.families.elementwise import elementwise
from opconform.families.patterns import for_signature
from opconform.families.upstream import with_upstream
from opconform.inputs.source import Family, with_attrs
from opconform.judge import Rule, composite
from opconform.names import match_all
from opconform.signature import Signature


@dataclass(frozen=True)
class Example:
    """Inputs with a known answer. They run in every dtype that holds them exactly."""

    args: tuple[Any, ...]
    expected: Any
    kwargs: Mapping[str, Any] = field(default_factory=dict)
    dtype: str = "float32"


@dataclass(frozen=True, eq=False)
class Op:
    """One operator.

    `inputs` is an input family or a shape pattern such as `"b n d, d"`. `attrs` lists the values to try
    for attributes that do not affect shapes, simplest first; a boolean one tries both by itself.
    `undefined` takes the reference's arguments and marks the output elements that are not judged; its
    docstring says which.
    """

    reference: Callable[..., Any]
    _: KW_ONLY
    inputs: Family | str
    accuracy: Rule = field(default_factory=composite)
    dtypes: Sequence[str] = dt.FLOATS
    attrs: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    examples: Sequence[Example] = ()
    undefined: Callable[..., Any] | None = None
    name: str = ""
    # The catalogue sets it to the name of the spec's file.
    family: str = "custom"
    # For a gradient, the operator that it differentiates.
    forward: "Op | None" = None
    # For an entry that is not one call on arrays: the module whose `run_cell` and `replay` take its cells.
    # It has no input family or rule, and `attrs` only lists what a known failure can name.
    driver: str | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "name", self.name or getattr(self.reference, "__name__", "custom"))
        object.__setattr__(self, "dtypes", dt.parse(self.dtypes))
        if not isinstance(self.accuracy, Rule):
            raise UsageError(f"`accuracy` must be a rule such as opconform.ulp(8), not {self.accuracy!r}.")
        inputs: object = self.inputs
        if inputs is elementwise or not (callable(inputs) or isinstance(inputs, str)):
            raise UsageError(
                f'`inputs` takes a pattern like "n d, d" or opconform.elementwise(1), not {inputs!r}.'
            )
        if isinstance(self.inputs, str) and not self.driver:
            for_signature(self.inputs, self.signature)
        if self.attrs and not self.attributes:
            raise UsageError(
                f"`attrs` names {next(iter(self.attrs))!r}, but {self.name} has no keyword parameter."
            )
        match_all(f"attribute of {self.name}", self.attrs, self.attributes)

    @cached_property
    def signature(self) -> Signature:
        return Signature.of(self.reference)

    @property
    def attributes(self) -> tuple[str, ...]:
        return tuple(self.attrs) if self.driver else self.signature.keywords

    @cached_property
    def generator(self) -> Family:
        """The input family, with `attrs` added."""
        family, attrs = self.inputs, dict(self.attrs)
        if isinstance(family, str):
            family = for_signature(family, self.signature)
            flags = {name: (v, not v) for name, v in self.signature.defaults.items() if isinstance(v, bool)}
            attrs = flags | attrs
        return with_attrs(family, attrs) if attrs else family

    @property
    def lead_dtype(self) -> str:
        return dt.lead(self.dtypes)

    def own_dtypes(self, dtypes: Sequence[str]) -> tuple[str, ...]:
        if not dtypes:
            raise UsageError(f"No dtype was given for {self.name}, so nothing would be tested.")
        if lacking := [dtype for dtype in dtypes if dtype not in self.dtypes]:
            raise UsageError(f"{self.name} is not defined for {lacking[0]}; it has {', '.join(self.dtypes)}.")
        return tuple(dtypes)

    def describe_call(self) -> str:
        s = self.signature
        keywords = [f"{name}={s.defaults[name]!r}" if name in s.defaults else name for name in s.keywords]
        star = ["*arrays"] if s.variadic else ["*"] if keywords else []
        return f"{self.name}({', '.join([*s.tensors, *star, *keywords])})"


def gradient(forward: Op, reference: Callable[..., Any], **fields: Any) -> Op:
    """`NAME.grad`: the forward's inputs behind an upstream gradient `dy`."""
    inputs = with_upstream(
        fields.pop("inputs", forward.generator), forward.reference, Signature.of(reference)
    )
    fields.setdefault("dtypes", [dtype for dtype in forward.dtypes if dtype in dt.FLOATS])
    return Op(reference, inputs=inputs, name=f"{forward.name}.grad", forward=forward, **fields)
