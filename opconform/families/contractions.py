"""Operands that are multiplied together and summed over the axes that they share."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np

from opconform import dtypes as dt
from opconform.families.axes import leading
from opconform.inputs.draft import Draft, Shape, Tensor, call
from opconform.inputs.source import Family, Source

INNER = "inner length"
# The aspects whose values are ordinary ones.
ORDINARY_ASPECTS = ("values", "precision", "zeros", "empty", "broadcast", "layout", "large", "state")

# How two batches differ, and the number of batch axes that it takes.
_BATCHES: dict[str, tuple[int, Callable[[Shape], tuple[Shape, Shape]]]] = {
    "none": (0, lambda b: (b, b)),
    "operand 2 has no batch": (1, lambda b: (b, ())),
    "operand 1 has no batch": (1, lambda b: ((), b)),
    "operand 2 has a batch of 1": (1, lambda b: (b, (1,) * len(b))),
    "operand 1 has a batch of 1": (1, lambda b: ((1,) * len(b), b)),
    "operand 2 has fewer batch axes": (2, lambda b: (b, b[1:])),
    "operand 1 has fewer batch axes": (2, lambda b: (b[1:], b)),
    "each has size 1 on another batch axis": (2, lambda b: ((*b[:-1], 1), (1, *b[1:]))),
}


def batches(s: Source, core: int, ranks: Sequence[int], *, usual: int = 2) -> tuple[Shape, Shape]:
    """The batch axes of two operands, ahead of `core` others. They differ under the `broadcast` aspect."""
    needed, differing = _BATCHES[s.pick("broadcast", tuple(_BATCHES), broadcasts=True)]
    rank = s.rank([r for r in ranks if r >= core + needed], usual=max(usual, core + needed))
    if rank < core + needed:
        s.reject()
    return differing(leading(s, rank - core))


def paired(s: Source, first: Tensor, second: Tensor, **attrs: object) -> Draft:
    """Two operands, both of a rank that the kernel supports."""
    if not (s.supports_rank(len(first.shape)) and s.supports_rank(len(second.shape))):
        s.reject()
    return call(first, second, **attrs).set(promotes=True)


_VECTORS = {
    "neither": (False, False),
    "the second": (False, True),
    "the first": (True, False),
    "both": (True, True),
}


@cache
def matrix_product(*, transposes: bool = True) -> Family:
    """Two stacks of matrices, or vectors. With `transposes`, a matrix may be stored transposed."""

    def family(s: Source) -> Draft:
        choices = tuple(_VECTORS) if s.supports_rank(1) else ("neither",)
        vectors = _VECTORS[s.pick("1-D operands", choices)]
        if all(vectors):
            stacks: tuple[Shape, Shape] = (), ()
        elif any(vectors):
            stacks = (leading(s, s.rank((2, 3, 4)) - 2),) * 2
        else:
            stacks = batches(s, 2, (2, 3, 4, 5))
        inner, tensors = s.size(INNER, long=True), []
        attrs: dict[str, Any] = {}
        outer: list[int] = []
        for name, size, stack, vector in zip("ab", ("rows", "columns"), stacks, vectors, strict=True):
            flipped = transposes and s.attr(f"transpose_{name}", (False,) if vector else (False, True))
            if vector and flipped:
                s.reject()
            attrs[f"transpose_{name}"] = flipped
            own = () if vector else (s.size(f"number of {size}"),)
            last = vector or flipped == (name == "b")
            core = (*own, inner) if last else (inner, *own)
            tensors.append(Tensor(core if vector else stack + core, -1 if last else -2))
            outer += own
        draft = paired(s, *tensors, **(attrs if transposes else {}))
        return draft.set(result=(*np.broadcast_shapes(*stacks), *outer))

    return family


def dense_layer(s: Source) -> Draft:
    """Rows of features, a weight, and perhaps a bias."""
    rows = leading(s, s.rank((1, 2, 3, 4)) - 1)
    inputs, outputs = s.size("number of input features", long=True), s.size("number of output features")
    bias = {"bias": Tensor((outputs,))} if s.given("bias") else {}
    return call(Tensor((*rows, inputs)), Tensor((outputs, inputs)), **bias).set(result=(*rows, outputs))


@cache
def vector_pairs(length: int | None = None) -> Family:
    """Two stacks of vectors that lie along `axis`, of any length unless one is given."""

    def family(s: Source) -> Draft:
        axis = s.attr("axis", (-1, -2, -3))
        if axis >= 0:
            s.reject()
        stacks = batches(s, -axis, (1, 2, 3, 4, 5))
        core = (length or s.size(INNER, long=True), *leading(s, -axis - 1, "trailing"))
        return paired(s, Tensor(stacks[0] + core, axis), Tensor(stacks[1] + core, axis), axis=axis)

    return family


_CONTRACTED = (1, 2, 0, ((0,), (0,)), ((-1,), (-1,)), ((1, 0), (0, 2)), ((-1, 0), (-2, -1)), 3, ((), ()))


def contracted_axes(s: Source) -> Draft:
    """Two tensors and the `axes` along which they meet: a count, or two lists."""
    axes: Any = s.attr("axes", _CONTRACTED)
    pairs = (range(-axes, 0), range(axes)) if isinstance(axes, int) else axes
    count = len(pairs[0])
    inner = [*leading(s, count - 1, "further inner"), s.size(INNER, long=True)] if count else []
    tensors = []
    for name, own in zip(("first", "second"), pairs, strict=True):
        ranks = [r for r in (1, 2, 3, 4, 0) if len({a % r for a in own if -r <= a < r}) == count]
        ranks = [r for r in ranks if r <= count + 2]
        rank = s.rank(ranks, name="rank" if name == "first" else "second rank", usual=count + 1)
        if rank not in ranks:
            s.reject()
        shape = list(leading(s, rank - count, f"{name} operand's free"))
        for axis, length in sorted((a % rank, n) for a, n in zip(own, inner, strict=True)):
            shape.insert(axis, length)
        tensors.append(Tensor(tuple(shape), own[-1] if count else -1))
    return paired(s, *tensors, axes=axes)


_EQUATIONS = (
    *("ik,kj->ij", "k,k->", "ik,k->i", "ki,jk->ji", "i,j->ij", "ij,ij->ij", "ik,ik->i", "bik,bkj->bij"),
    *("bhik,bhjk->bhij", "ilk,kjl->ij", "...ik,...kj->...ij", "jk,ki", "i...k,k", ",i->i"),
    *("ij->ji", "ik->i", "kij->ji", "ii->i", "ii", "iji->ij", "iik,k->i"),
    *("ik,kl,lj->ij", "bi,jik,bk->bj", "ik,kj->j"),
)


def _staged(equation: str) -> bool:
    """Whether a kernel may sum or multiply some operands first, and store that before it goes on."""
    left, arrow, result = equation.partition("->")
    terms = left.split(",")
    private = any(c.isalpha() and c not in result and sum(c in term for term in terms) == 1 for c in left)
    return len(terms) > 2 or (len(terms) == 2 and bool(arrow) and private)


def equations(s: Source) -> Draft:
    """An `equation` and its operands. The label `k` is the long one.

    How a staged contraction rounds a half-precision intermediate, or where it overflows, depends on an order
    that nothing settles. So those equations meet only ordinary values of 32 bits or more.
    """
    equation = s.attr("equation", _EQUATIONS)
    if _staged(equation) and (s.dtype.name in dt.HALVES or s.aspect not in ORDINARY_ASPECTS):
        s.reject()
    terms = equation.replace(" ", "").partition("->")[0].split(",")
    stacks: Sequence[Shape] = ()
    if sum("..." in term for term in terms) == len(terms) == 2:
        stacks = batches(s, len(terms[0]) - 3, (2, 3, 4), usual=3)
    elif "..." in equation:
        stacks = [leading(s, s.pick("number of batch axes", (0, 1, 2), usual=1))] * len(terms)

    def tensor(place: int, term: str) -> Tensor:
        shape: list[int] = []
        for label in term.replace("...", "."):
            shape += stacks[place] if label == "." else [s.size(f"length {label}", long=label == "k")]
        return Tensor(tuple(shape), term.index("k") - len(term) if "k" in term.rpartition(".")[2] else -1)

    return call([tensor(place, term) for place, term in enumerate(terms)], equation=equation)
