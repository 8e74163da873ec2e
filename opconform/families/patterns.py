"""Shapes written as a pattern, such as "b n d, d"."""

import re
from functools import cache

from opconform.errors import UsageError
from opconform.families.axes import leading
from opconform.inputs.draft import Draft, Tensor, call
from opconform.inputs.source import Family, Source
from opconform.names import match
from opconform.signature import Signature

_AXIS = re.compile(r"(?:([1-9]\d{0,5})\*?)?([^\W\d]\w*)|(\d{1,6})")
MAX_AXES = 16
BATCH = "..."


def _axes(text: str, part: str) -> list[str]:
    axes = re.sub(r"\s*\*\s*", "*", part.replace(BATCH, f" {BATCH} ")).split()
    for axis in axes:
        if axis != BATCH and not _AXIS.fullmatch(axis):
            raise UsageError(
                f"In the shape pattern {text!r}, {axis!r} is not a name, a number, "
                "a multiple such as 2*d, or '...'."
            )
    if axes.count(BATCH) > 1 or len(axes) > MAX_AXES:
        raise UsageError(
            f"In the shape pattern {text!r}, a tensor may have one '...' and {MAX_AXES} axes at most."
        )
    return axes


def for_signature(text: str, signature: Signature) -> Family:
    """The family of a pattern, after checking that it fits a reference."""
    labels = [part.partition("=")[0].strip() for part in text.split(",") if "=" in part]
    shapes = text.count(",") + 1 - len(labels)
    if shapes != len(signature.tensors) and not signature.variadic:
        raise UsageError(
            f"The shape pattern {text!r} has {shapes} comma-separated shapes, but the reference takes "
            f"{len(signature.tensors)} tensors ({', '.join(signature.tensors)})."
        )
    for label in labels:
        if (spelled := match("optional tensor", label, signature.keywords)) != label:
            raise UsageError(f"The shape pattern {text!r} has {label!r} where the reference has {spelled!r}.")
    return pattern(text)


@cache
def pattern(text: str) -> Family:
    """One shape for each tensor. Equal names are equal lengths, and `name=shape` is an optional tensor.

    `...` is any number of axes, the same wherever it stands. The first tensor's last axis is the long one.
    """
    parts = [part.rpartition("=") for part in text.split(",")]
    tensors = [(label.strip(), _axes(text, shape)) for label, _, shape in parts]
    first = tensors[0][1]
    fixed = len(first) - (BATCH in first)
    last = _AXIS.fullmatch(first[-1]) if first else None
    batched = any(BATCH in axes for _, axes in tensors)

    def family(s: Source) -> Draft:
        batch: tuple[int, ...] = ()
        if BATCH in first:
            count = (
                s.rank([fixed + extra for extra in (0, 1, 2, 3) if fixed + extra], usual=fixed + 1) - fixed
            )
            ends = first[-1] == BATCH and count > 0
            batch = (*leading(s, count - ends), *([s.size("length", long=True)] if ends else []))
        elif batched:
            batch = leading(s, s.pick("number of batch axes", (0, 1, 2), usual=1))

        def lengths(axis: str) -> tuple[int, ...]:
            if not (found := _AXIS.fullmatch(axis)):
                return batch
            factor, name, number = found.groups()
            if number:
                return (int(number),)
            return (int(factor or 1) * s.size(f"length {name}", long=bool(last and last[2] == name)),)

        def tensor(axes: list[str]) -> Tensor:
            return Tensor(tuple(length for axis in axes for length in lengths(axis)))

        required = [tensor(axes) for label, axes in tensors if not label]
        return call(*required, **{label: tensor(axes) for label, axes in tensors if label and s.given(label)})

    return family
