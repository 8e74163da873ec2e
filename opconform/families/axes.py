"""Tensors of any rank, and operators that work along some of their axes."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from opconform.inputs.draft import Draft, Shape, Tensor, call
from opconform.inputs.source import Family, Source

RANKS = (1, 2, 3, 4, 5)
# The last axis, the first, and inner ones counted from either end.
AXES = (-1, 0, 1, -2, 2)
SEVERAL_AXES = ((0, 2), (-1, 0), (1,), ())


def leading(s: Source, count: int, name: str = "batch") -> Shape:
    """`count` sizes. They are numbered from the last, so that each keeps its name at a lower rank."""
    return tuple(s.size(f"{name} length" + (f" {i}" if i > 1 else "")) for i in range(count, 0, -1))


def any_shape(s: Source, ranks: Sequence[int] = (*RANKS, 0)) -> Shape:
    """A shape whose last axis is the long one."""
    rank = s.rank(ranks)
    return (*leading(s, rank - 1, "outer"), s.size("length", long=True)) if rank else ()


def around(s: Source, axis: Any, name: str, *, empty: bool = True, least: int = 1) -> Tensor:
    """A tensor that has `axis`: one, a tuple, or None for all. The last of those is the long size `name`."""
    axes = () if axis is None else (axis,) if isinstance(axis, int) else tuple(axis)
    needed = max((a + 1 if a >= 0 else -a for a in axes), default=0)
    ranks = [r for r in (*RANKS, 0) if r >= needed and len({a % r for a in axes}) == len(axes)]
    # An axis named from the far end is most telling with others on both sides of it.
    rank = s.rank(ranks, usual=max(2, needed + (len(axes) == 1 and needed > 1)))
    if rank < needed or len({a % rank for a in axes}) < len(axes):
        s.reject()
    working = list(range(rank)) if axis is None else sorted(a % rank for a in axes)
    shape = list(leading(s, rank - len(working), "other"))
    for place, a in enumerate(working):
        further = len(working) - place
        size_name = name if further == 1 else f"{name} {further}"
        shape.insert(a, s.size(size_name, long=further == 1, empty=empty, least=least if further == 1 else 1))
    return Tensor(tuple(shape), axis=working[-1] if working else -1)


@cache
def along(*, empty: bool = True) -> Family:
    """One tensor and one `axis`. `empty` says whether that axis may have length 0."""

    def family(s: Source) -> Draft:
        axis = s.attr("axis", AXES)
        return call(around(s, axis, "length of the axis", empty=empty), axis=axis)

    return family


@cache
def reduction(*, empty: bool = True, several: bool = True) -> Family:
    """One tensor, `axis` and `keepdims`. `several` says whether `axis` may be a tuple."""
    axes = (None, *AXES, *(SEVERAL_AXES if several else ()))

    def family(s: Source) -> Draft:
        axis = s.attr("axis", axes, usual=1)
        x = around(s, axis, "reduced length", empty=empty)
        return call(x, axis=axis, keepdims=s.attr("keepdims", (False, True)))

    return family
