"""Tensors that are repeated to make larger ones."""

from collections.abc import Callable
from math import prod

import numpy as np

from opconform.dtypes import Array
from opconform.families.axes import AXES, any_shape, around
from opconform.families.indices import index_dtype
from opconform.inputs.draft import Draft, Shape, Tensor, call
from opconform.inputs.source import Source

# Broadcasting is all that these operators do, so every aspect gets these.
_SMALLER: dict[str, Callable[[Shape], Shape]] = {
    "no axis": lambda shape: shape,
    "a new first axis": lambda shape: shape[1:],
    "the first axis": lambda shape: (1, *shape[1:])[: len(shape)],
    "the last axis": lambda shape: (*shape[:-1], 1)[: len(shape)],
    "every other axis": lambda shape: tuple(1 if i % 2 else n for i, n in enumerate(shape)),
    "all axes": lambda shape: (1,) * len(shape),
    "all axes, which are new": lambda shape: (),
}


def _smaller(s: Source, name: str, shape: Shape, usual: int) -> Tensor:
    smaller = _SMALLER[s.pick(name, tuple(_SMALLER), usual=usual)](shape)
    return Tensor(smaller) if s.supports_rank(len(smaller)) else s.reject()


def broadcast_to_shape(s: Source) -> Draft:
    shape = s.derived("shape", lambda: any_shape(s))
    return call(_smaller(s, "repeated along", shape, usual=2), shape=shape)


def broadcast_together(s: Source) -> Draft:
    count, shape = s.pick("number of inputs", (1, 2, 3), usual=1), any_shape(s)
    return call(*(_smaller(s, f"input {i + 1} repeated along", shape, usual=2 + i) for i in range(count)))


def _times(s: Source) -> int:
    return s.size("number of repetitions")


_TILINGS: dict[str, Callable[[int, int], Shape]] = {
    "the last axis": lambda rank, n: (*[1] * (rank - 1), n),
    "the first axis": lambda rank, n: (n, *[1] * (rank - 1)),
    "the last two axes": lambda rank, n: (*[1] * (rank - 2), 2, n),
    "the last axis, the others left out": lambda rank, n: (n,),
    "a new axis and the last": lambda rank, n: (n, *[1] * (rank - 1), 2),
    "no axis": lambda rank, n: (),
}


def tiled(s: Source) -> Draft:
    shape = any_shape(s)
    repetitions = s.derived(
        "repetitions", lambda: _TILINGS[s.pick("tiled axes", tuple(_TILINGS), usual=2)](len(shape), _times(s))
    )
    return call(Tensor(shape), repetitions=repetitions)


def repeated(s: Source) -> Draft:
    """`repeats` and `axis`. An array of counts decides the result's shape, which makes it optional."""
    axis = s.attr("axis", (None, *AXES), usual=1)
    x = around(s, axis, "length of the axis")
    forms = ("an int", "a count for each", "one count in an array")
    form = s.pick("form of repeats", forms if s.derived("repeats", lambda: None) is None else forms[:1])
    if form == forms[0]:
        return call(x, repeats=s.derived("repeats", lambda: _times(s)), axis=axis)
    length = 1 if form == forms[2] else prod(x.shape) if axis is None else x.shape[axis]
    dtype = index_dtype(s)
    most = min(_times(s), np.iinfo(dtype).max)

    def counts(rng: np.random.Generator) -> Array:
        return rng.integers(most if length == 1 else 0, most + 1, length).astype(dtype)

    return call(x, repeats=Tensor((length,), make=counts), axis=axis).set(optional=True)
