"""A tensor and indices into one of its axes.

Index dtypes other than int64 and int32 belong to the `extremes` aspect, on axes that are longer than they
can count. Negative indices belong to `values` and `extremes`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from math import prod

import numpy as np

from opconform.dtypes import Array
from opconform.families.axes import AXES, around
from opconform.families.joining import resized
from opconform.inputs.draft import Draft, Shape, Tensor, call
from opconform.inputs.source import Source

COMMON = ("int64", "int32")
RARE = ("int8", "uint8", "int16", "uint16", "uint32", "uint64")
# Beside a long axis that an index dtype forces, the others stay this short.
_BESIDE_FORCED = 2

_PATTERNS: dict[str, Callable[[np.random.Generator, int, int], Array]] = {
    "random": lambda rng, count, n: rng.integers(0, n, count),
    "rising": lambda rng, count, n: np.arange(count) * n // max(count, 1),
    "all equal": lambda rng, count, n: np.full(count, rng.integers(0, n)),
}


@dataclass(frozen=True)
class Indices:
    """How a call's indices look."""

    dtype: str
    pattern: str
    negative: bool

    @classmethod
    def choose(cls, s: Source, *, negative: bool) -> "Indices":
        extreme = s.aspect == "extremes"
        # Every aspect offers as many options, since the enumerator counts them under one.
        dtype = s.pick("index dtype", COMMON + (RARE if extreme else COMMON * (len(RARE) // 2)))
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
    x = around(s, axis, "length of the indexed axis", least=indices.least_length)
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
