"""Operands of one shape, or of shapes that broadcast."""

from collections.abc import Callable
from functools import cache

from opconform.dtypes import Array
from opconform.families.axes import any_shape
from opconform.inputs.draft import Draft, Shape, Tensor, call
from opconform.inputs.source import Family, Source

# The ways in which one operand can be the smaller one.
_SMALLER: dict[str, Callable[[Shape], Shape]] = {
    "0-d": lambda shape: (),
    "a single element": lambda shape: (1,) * len(shape),
    "a row": lambda shape: shape[-1:],
    "a column": lambda shape: (*shape[:-1], 1)[: len(shape)],
    "of size 1 on an outer axis": lambda shape: (*shape[:-2], 1, *shape[-1:]) if len(shape) > 1 else shape,
}


@cache
def _manners(count: int) -> dict[str, dict[int, str]]:
    """By description: how each smaller operand is smaller."""
    alone = {f"operand {i + 1} {how}": {i: how} for how in _SMALLER for i in range(count)}
    crossed = {
        f"{first} against {second}": dict.fromkeys(range(count), second) | {0: first}
        for first, second in (("a column", "a row"), ("a row", "a column"))
    }
    # Then one operand alone sets the shape.
    rest = {
        f"all but operand {i + 1} {how}": {j: how for j in range(count) if j != i}
        for how in ("0-d", "a row")
        for i in range(count if count > 2 else 0)
    }
    # Then one operand alone sets the rank.
    deeper = {
        f"operand {i + 1} a single element of higher rank": dict.fromkeys(range(count), "a row")
        | {i: "a single element"}
        for i in range(count)
    }
    return {"none": {}, **alone, **crossed, **rest, **deeper}


def broadcasting(s: Source, shape: Shape, count: int) -> list[Shape]:
    """`count` shapes. They equal `shape`, except under the `broadcast` aspect."""
    if count < 2:
        return [shape] * count
    manners = _manners(count)
    smaller = manners[s.pick("broadcast", tuple(manners), broadcasts=True)]
    shapes = [_SMALLER[smaller[i]](shape) if i in smaller else shape for i in range(count)]
    if not all(s.supports_rank(len(one)) for one in shapes):
        s.reject()
    return shapes


@cache
def elementwise(
    count: int = 1, *operands: Tensor | None, avoid: Callable[[list[Array]], None] | None = None
) -> Family:
    """`count` operands. `operands` gives the first ones a `domain` or an `adjust`; its shapes are ignored."""
    templates = [template or Tensor(()) for template in (*operands, *[None] * count)[:count]]

    def family(s: Source) -> Draft:
        shapes = broadcasting(s, any_shape(s), count)
        tensors = (template._replace(shape=shape) for template, shape in zip(templates, shapes, strict=True))
        return call(*tensors).set(elementwise=True, promotes=True, avoid=avoid)

    return family
