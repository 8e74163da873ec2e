"""One tensor, and attributes that say where its elements go."""

from collections.abc import Callable, Sequence
from math import prod
from typing import Any

from opconform.families.axes import AXES, RANKS, SEVERAL_AXES, any_shape, around, leading
from opconform.inputs.draft import Draft, Shape, Tensor, call
from opconform.inputs.source import Source


def _listed(axis: Any) -> tuple[int, ...]:
    return () if axis is None else axis if isinstance(axis, tuple) else (axis,)


def _has(rank: int, axes: Sequence[int]) -> bool:
    return all(-rank <= axis < rank for axis in axes) and len({axis % rank for axis in axes}) == len(axes)


def _rank(s: Source, fits: Callable[[int], bool], usual: int) -> int:
    ranks = [rank for rank in (*RANKS, 0) if fits(rank)]
    rank = s.rank(ranks, usual=usual) if ranks else s.reject()
    return rank if fits(rank) else s.reject()


def _shape(s: Source, rank: int) -> Shape:
    return (*leading(s, rank - 1, "outer"), s.size("length", long=True)) if rank else ()


def shape_without(s: Source, axes: Sequence[int]) -> Shape:
    """What is left of a tensor that has `axes` once they are gone."""
    return _shape(s, _rank(s, lambda rank: _has(rank, axes), len(axes) + 2) - len(axes))


def new_axes(s: Source) -> Draft:
    """`axis` names places in the result."""
    axis = s.attr("axis", (*AXES, *SEVERAL_AXES))
    axes = _listed(axis)
    return call(Tensor(_shape(s, _rank(s, lambda rank: _has(rank + len(axes), axes), 2))), axis=axis)


def unit_axes(s: Source) -> Draft:
    """`axis` names axes of length 1."""
    axis = s.attr("axis", (*AXES, *SEVERAL_AXES))
    axes = _listed(axis)
    shape = list(shape_without(s, axes))
    for place in sorted(a % (len(shape) + len(axes)) for a in axes):
        shape.insert(place, 1)
    return call(Tensor(tuple(shape)), axis=axis)


def some_axes(s: Source) -> Draft:
    """`axis` is one axis, several, or None for all."""
    axis = s.attr("axis", (None, *AXES, *SEVERAL_AXES), usual=1)
    return call(around(s, axis, "length of the axis"), axis=axis)


def moved_axes(s: Source) -> Draft:
    source = s.attr("source", (0, -1, 1, -2, (0, 1), (-1, 0), (2, 0, 1)))
    places: Sequence[Any] = (-1, 0, 1, 2)
    if isinstance(source, tuple):
        places = [axes[: len(source)] for axes in ((-1, -2, 0), (1, 2, 0), (2, 0, 1))]
    destination = s.attr("destination", places)
    ends = _listed(source), _listed(destination)
    rank = _rank(s, lambda rank: len(ends[0]) == len(ends[1]) and all(_has(rank, axes) for axes in ends), 3)
    return call(Tensor(_shape(s, rank)), source=source, destination=destination)


_ORDERS: dict[str, Callable[[list[int]], list[int]]] = {
    "unchanged": lambda axes: axes,
    "the first last": lambda axes: axes[1:] + axes[:1],
    "the last first": lambda axes: axes[-1:] + axes[:-1],
    "reversed": lambda axes: axes[::-1],
    "the last two swapped": lambda axes: axes[:-2] + axes[-2:][::-1],
    "the first two swapped": lambda axes: axes[:2][::-1] + axes[2:],
    "the second last": lambda axes: axes[:1] + axes[2:] + axes[1:2],
    "the odd ones first": lambda axes: axes[1::2] + axes[::2],
}


def permutation(s: Source) -> Draft:
    def chosen() -> tuple[int, ...]:
        rank = s.rank((*RANKS, 0), usual=3)
        order = _ORDERS[s.pick("order of the axes", tuple(_ORDERS), usual=1)](list(range(rank)))
        return tuple(axis - rank * s.pick("negative axes", (False, True)) for axis in order)

    axes = s.derived("axes", chosen)
    return call(Tensor(_shape(s, len(axes))), axes=axes)


_RESHAPES: dict[str, Callable[[Shape], tuple[Shape, Shape]]] = {
    "unchanged": lambda shape: (shape, shape),
    "the lengths reversed": lambda shape: (shape, shape[::-1]),
    "flat": lambda shape: (shape, (prod(shape),)),
    "the first two merged": lambda shape: (shape, (prod(shape[:2]), *shape[2:])),
    "the last split": lambda shape: ((*shape[:-1], 2 * shape[-1]), (*shape, 2)) if shape else ((), ()),
    "with axes of length 1": lambda shape: (shape, (1, *shape, 1)),
    "without axes of length 1": lambda shape: (shape, tuple(n for n in shape if n != 1)),
}


def reshaped(s: Source) -> Draft:
    """`shape` and `copy`. A view of an unusual layout may not exist, so there `copy=False` is optional."""
    shape: Shape | None = s.derived("shape", lambda: None)
    if shape is not None:
        source = tuple(s.size("inferred length", long=True) if n == -1 else n for n in shape[::-1])
    else:
        source, shape = _RESHAPES[s.pick("new shape", tuple(_RESHAPES), usual=1)](any_shape(s))
        inferred = s.pick("inferred axis", (None, 0, -1))
        if inferred is not None and shape:
            marked = list(shape)
            marked[inferred] = -1
            # Beside a length of 0, any length would fit.
            shape = shape if 0 in marked else tuple(marked)
    copy = s.attr("copy", (None, True, False))
    return call(Tensor(source), shape=shape, copy=copy).set(optional=copy is False and s.aspect == "layout")


def offset(s: Source, name: str, length: int) -> int:
    """A shift or a diagonal: near 0, near `length` and past it. An extreme one needs 33 bits."""
    far = 2**32 + 1 if s.aspect == "extremes" else 2 * length + 1
    return s.pick(
        name, (0, 1, -1, 2, length // 2, -(length // 2) - 1, length - 1, length, -length, far, -far), usual=1
    )


def rolled(s: Source) -> Draft:
    axis = s.attr("axis", (None, *AXES, *SEVERAL_AXES[:-1]), usual=1)
    x = around(s, axis, "length of the axis")

    def chosen() -> int | tuple[int, ...]:
        shift = offset(s, "shift", prod(x.shape) if axis is None else x.shape[x.axis])
        if isinstance(axis, tuple) and s.pick("a shift for each axis", (False, True), usual=1):
            return (shift, *(-1 - i for i in range(len(axis) - 1)))
        return shift

    shift = s.derived("shift", chosen)
    if isinstance(shift, tuple) and not (isinstance(axis, tuple) and len(axis) == len(shift)):
        s.reject()
    return call(x, shift=shift, axis=axis)
