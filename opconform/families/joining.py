"""Several tensors that become one, and one that becomes several."""

from math import prod

from opconform.families.axes import AXES, RANKS, any_shape, around
from opconform.families.rearranging import shape_without
from opconform.inputs.draft import Draft, Shape, Tensor, call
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


def stacked(s: Source) -> Draft:
    """Tensors of one shape, and the place of a new axis."""
    axis, count = s.attr("axis", AXES), _count(s)
    shape = any_shape(s, [rank for rank in (*RANKS[:-1], 0) if -rank - 1 <= axis <= rank])
    return call([Tensor(shape)] * count, axis=axis).set(promotes=True)


def unstacked(s: Source) -> Draft:
    """One tensor, with a few hundred places on `axis` at most."""
    axis = s.attr("axis", AXES)
    count = s.size("number of outputs", most=MOST_INPUTS)
    shape = list(shape_without(s, (axis,)))
    shape.insert(axis % (len(shape) + 1), count)
    return call(Tensor(tuple(shape)), axis=axis)


def coordinates(s: Source) -> Draft:
    """1-D tensors of different lengths, and `indexing`."""
    count = s.pick("number of inputs", (1, 2, 3, 4), usual=1)
    lengths = [s.size(f"length of input {i + 1}", long=i == 0) for i in range(count)]
    return call(*(Tensor((n,)) for n in lengths), indexing=s.attr("indexing", ("xy", "ij")))
