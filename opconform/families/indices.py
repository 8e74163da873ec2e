"""A tensor and indices into one of its axes.

Index dtypes other than int64 and int32 belong to the `extremes` aspect, on axes that are longer than they
can count. Negative indices belong to `values` and `extremes`.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import prod

import numpy as np

from opconform.dtypes import Array
from opconform.families.axes import AXES, around, leading
from opconform.families.creation import only
from opconform.families.joining import resized
from opconform.inputs.draft import Draft, Shape, Tensor, call
from opconform.inputs.source import Source

COMMON = ("int64", "int32")
RARE = ("int8", "uint8", "int16", "uint16", "uint32", "uint64")
# Beside a long axis that an index dtype forces, the others stay this short.
_BESIDE_FORCED = 2
_LENGTH = "length of the indexed axis"

_PATTERNS: dict[str, Callable[[np.random.Generator, int, int], Array]] = {
    "random": lambda rng, count, n: rng.integers(0, n, count),
    "rising": lambda rng, count, n: np.arange(count) * n // max(count, 1),
    "all equal": lambda rng, count, n: np.full(count, rng.integers(0, n)),
}


def index_dtype(s: Source) -> str:
    # Every aspect offers as many options, since the enumerator counts them under one.
    return s.pick("index dtype", COMMON + (RARE if s.aspect == "extremes" else COMMON * (len(RARE) // 2)))


@dataclass(frozen=True)
class Indices:
    """How a call's indices look."""

    dtype: str
    pattern: str
    negative: bool

    @classmethod
    def choose(cls, s: Source, *, negative: bool) -> "Indices":
        extreme = s.aspect == "extremes"
        dtype = index_dtype(s)
        pattern = s.pick("order of the indices", tuple(_PATTERNS))
        if negative:
            negative = s.pick("negative indices", (extreme, extreme or s.aspect == "values"))
        return cls(dtype, pattern, negative and dtype.startswith("int"))

    @property
    def rare(self) -> bool:
        return self.dtype in RARE

    @property
    def least_length(self) -> int:
        info = np.iinfo(self.dtype)
        return int(info.max) + 4 if info.bits <= 16 else 1

    def tensor(self, shape: Shape, length: int) -> Tensor:
        """Indices into an axis of `length`. Random ones include the last and the first that they can name."""
        reach = min(length, int(np.iinfo(self.dtype).max) + 1)

        def make(rng: np.random.Generator) -> Array:
            count = prod(shape)
            if not count:
                return np.zeros(shape, self.dtype)
            values = _PATTERNS[self.pattern](rng, count, reach)
            ends = [reach - 1, 0]
            if self.negative:
                values -= reach * rng.integers(0, 2, 1 if self.pattern == "all equal" else count)
                ends = [-1, -reach, *ends]
            if self.pattern == "random":
                ends = ends[: (count + 1) // 2]
                values[rng.choice(count, len(ends), replace=False)] = ends
            return values.astype(self.dtype).reshape(shape)

        return Tensor(shape, make=make)


def _indexed(s: Source, axis: int, indices: Indices) -> Tensor:
    x = around(s, axis, _LENGTH, least=indices.least_length)
    if indices.least_length == 1:
        return x
    beside = tuple(min(n, _BESIDE_FORCED) if i < 2 else 1 for i, n in enumerate(x.shape))
    return x._replace(shape=resized(beside, axis, x.shape[axis]))


def _count(s: Source) -> int:
    return s.size("number of indices", long=True)


def scattered(s: Source) -> Draft:
    """`x`, 1-D `indices`, `updates` and `axis`."""
    axis, indices, count = s.attr("axis", AXES, usual=1), Indices.choose(s, negative=False), _count(s)
    x = _indexed(s, axis, indices)
    count *= x.shape[axis] > 0
    updates = x._replace(shape=resized(x.shape, axis, count))
    draft = call(x, indices.tensor((count,), x.shape[axis]), updates, axis=axis)
    return draft.set(optional=indices.rare, result=x.shape)


def taken(s: Source) -> Draft:
    """`x`, 1-D `indices` and `axis`, which is None only for a 1-D `x`."""
    axis, indices, count = s.attr("axis", (*AXES, None), usual=1), Indices.choose(s, negative=True), _count(s)
    if axis is None:
        x = Tensor((s.size(_LENGTH, least=indices.least_length, long=True),))
    else:
        x = _indexed(s, axis, indices)
    length = x.shape[x.axis]
    count *= length > 0
    return call(x, indices.tensor((count,), length), axis=axis).set(result=resized(x.shape, x.axis, count))


def taken_along(s: Source) -> Draft:
    """`x`, `indices` of the same rank, and `axis`."""
    axis, indices, count = s.attr("axis", AXES), Indices.choose(s, negative=True), _count(s)
    x = _indexed(s, axis, indices)
    length = x.shape[axis]
    shapes = {"x": x.shape, "indices": resized(x.shape, axis, count * (length > 0))}
    if smaller := s.pick("operand of size 1 on the other axes", ("", "indices", "x"), broadcasts=True):
        shapes[smaller] = resized((1,) * len(x.shape), axis, shapes[smaller][axis])
    return call(x._replace(shape=shapes["x"]), indices.tensor(shapes["indices"], length), axis=axis)


def _labels(s: Source, indices: Indices, ranks: Sequence[int], name: str) -> tuple[Tensor, int]:
    """Indices of any shape, and the size `name` that they count up to."""
    rank = s.rank(ranks)
    shape = (*leading(s, rank - 1), _count(s)) if rank else ()
    # Something must be there for an index to name.
    length = s.size(name, least=indices.least_length, long=True, empty=False)
    if indices.least_length > 1:
        shape = tuple(min(n, 2**3 if i == rank - 1 else 1) for i, n in enumerate(shape))
    return indices.tensor(shape, length), length


def looked_up(s: Source) -> Draft:
    """`indices` of any shape, and a 2-D table."""
    indices = Indices.choose(s, negative=False)
    labels, rows = _labels(s, indices, (1, 2, 3, 0), "number of rows")
    width = s.size("width of a row", most=_BESIDE_FORCED if indices.least_length > 1 else None)
    draft = call(labels, Tensor((rows, width)))
    return draft.set(optional=indices.rare, lead=None, result=(*labels.shape, width))


def classes(s: Source) -> Draft:
    """`indices` of any shape, `num_classes`, the place of the new axis, and the cell's dtype."""
    only(s, "extremes")
    axis, indices = s.attr("axis", AXES), Indices.choose(s, negative=False)
    ranks = [rank for rank in (1, 2, 3, 0) if -rank - 1 <= axis <= rank]
    labels, count = _labels(s, indices, ranks, "number of classes")
    if (fixed := s.derived("num_classes", lambda: count)) != count:
        labels = indices.tensor(labels.shape, fixed)
    return call(labels, num_classes=fixed, axis=axis, dtype=s.dtype.name).set(optional=indices.rare)
