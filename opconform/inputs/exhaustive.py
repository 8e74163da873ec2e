"""Every input of an elementwise operator, as recipes: runs of consecutive bit patterns."""

from collections.abc import Iterator
from functools import lru_cache, partial
from math import prod
from typing import NamedTuple

import numpy as np

from opconform import dtypes as dt
from opconform.dtypes import Array, DType
from opconform.inputs.fills import Canvas, Fill
from opconform.inputs.recipe import Recipe
from opconform.inputs.shapes import Shapes
from opconform.inputs.sketch import Sketch, Sketcher

# Large enough to hide the cost of a case, and small enough for its temporaries to stay in cache.
CHUNK = 2**16
# A kernel that takes only short arrays would need too many calls for 32 bits.
MOST_CHUNKS = 2**20
# Without it a chunk's copy lies 16 bytes past a whole number of pages from it, where some AMD CPUs copy
# ten times as slowly.
_SLACK = 64


class Span(NamedTuple):
    """Bit patterns from `start` up to `stop`, all of one aspect."""

    aspect: str
    start: int
    stop: int


def _spans(dtype: DType, operands: int) -> Iterator[Span]:
    if not dt.is_inexact(dtype):
        yield Span("extremes", 0, (2 if dtype.kind == "b" else 256**dtype.itemsize) ** operands)
        return
    f, sign = dt.format_of(dtype), 2 ** (8 * dtype.itemsize - 1)
    binade = 2 ** (f.p - 1)
    infinity = sign - binade
    # Half of the exponents, in the middle, are those of ordinary magnitudes.
    quarter = (sign // binade // 4) * binade
    edges = (0, 1, binade, quarter, sign - quarter, infinity, infinity + 1, sign)
    aspects = ("zeros", "subnormal", "extremes", "precision", "extremes", "inf", "nan")
    for base in (0, sign):
        yield from (Span(aspect, base + edges[i], base + edges[i + 1]) for i, aspect in enumerate(aspects))


def _paint(start: int, stop: int, c: Canvas) -> Array:
    count, width = prod(c.tensor.shape), c.dtype.itemsize
    codes = np.arange(start, min(stop, start + count + _SLACK), dtype=np.uint32)[:count]
    if c.operands > 1:
        codes = np.divmod(codes, 2 if c.dtype.kind == "b" else 256)[c.operand]
    values = codes.astype(f"u{width}", copy=False).view(c.dtype)
    return values.reshape(c.tensor.shape) if len(values) == count else np.resize(values, c.tensor.shape)


@lru_cache(maxsize=1)
def chunks(sketcher: Sketcher) -> list[tuple[Sketch, Span]]:
    """With each attribute value in turn. It is empty where there are too many inputs to try."""
    shapes, dtype = Shapes(sketcher, thorough=False), sketcher.dtype
    if not shapes.elementwise or dtype.kind == "c":
        return []
    options = [{}, *(option for option in shapes.options() if "rank" not in option)]
    length = CHUNK if dtype.itemsize > 2 else CHUNK // 16
    found = []
    for option in options:
        choices = shapes.sized(option | {"rank": 0}, length, 1)
        sketch = shapes.sketch("values", choices) if choices else None
        if sketch is None or not sketch.draft.data:
            continue
        operands, size = len(sketch.draft.data), prod(sketch.draft.tensors[sketch.draft.data[0]].shape)
        if (operands, dtype.itemsize) in ((1, 1), (1, 2), (1, 4), (2, 1)):
            spans = list(_spans(dtype, operands))
            if spans[-1].stop <= size * MOST_CHUNKS:
                found += [
                    (sketch, Span(a, at, stop)) for a, start, stop in spans for at in range(start, stop, size)
                ]
    return found


def recipes(sketcher: Sketcher, part: tuple[int, int] = (0, 1)) -> Iterator[Recipe]:
    """Part `i` of `n`, counting from 0. The parts take chunks in turn, so they cost about the same."""
    for sketch, (aspect, start, stop) in chunks(sketcher)[part[0] :: part[1]]:
        yield Recipe(aspect, sketch, Fill(aspect, "this value", partial(_paint, start, stop)))
