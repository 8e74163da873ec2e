"""Lists of tensors, to be joined."""

from math import prod

from opconform.families.axes import AXES, around
from opconform.inputs.draft import Draft, Shape, call
from opconform.inputs.source import Source

MOST_INPUTS = 2**9 + 1


def resized(shape: Shape, axis: int, length: int) -> Shape:
    axis %= len(shape)
    return (*shape[:axis], length, *shape[axis + 1 :])


def _count(s: Source) -> int:
    return s.size("number of inputs", most=MOST_INPUTS, empty=False)


def joined_on_axis(s: Source) -> Draft:
    """Tensors that differ in length on `axis` alone: one has a length of its own, unless all are equal."""
    axis = s.attr("axis", (*AXES, None))
    count = _count(s)
    x = around(s, axis, "length on the joined axis")
    arrays = [x] * count
    place = s.pick("input of that length", ("all", "the first", "the middle one", "the last"), usual=2)
    if place != "all" and x.shape:
        own = {"the first": 0, "the middle one": count // 2, "the last": count - 1}[place]
        others = s.size("length of the other inputs")
        arrays = [
            x if i == own else x._replace(shape=resized(x.shape, x.axis, others + i % 2))
            for i in range(count)
        ]
    if axis is None:
        result: Shape = (sum(prod(a.shape) for a in arrays),)
    else:
        result = resized(x.shape, axis, sum(a.shape[axis] for a in arrays))
    return call(arrays, axis=axis).set(optional=axis is None, promotes=True, result=result)
