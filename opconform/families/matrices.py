"""Stacks of matrices for factorisations, solvers and norms."""

from functools import cache
from math import inf, prod

import numpy as np

from opconform import dtypes as dt
from opconform.families import spectra
from opconform.families.axes import AXES, SEVERAL_AXES, around, leading
from opconform.families.contractions import batches, paired
from opconform.families.spectra import Need
from opconform.inputs.draft import Draft, Shape, Tensor, call
from opconform.inputs.source import Family, Source

# No standard says what a factorisation makes of these values.
UNSETTLED = ("nan", "inf", "subnormal")
RANKS = (2, 3, 4)


def _longest(s: Source) -> int:
    """The work is cubic, and 64-bit types are judged without BLAS. LAPACK goes over to blocks past 128."""
    ordinary, large = (33, 67) if dt.real_part(s.dtype).itemsize > 4 else (67, 131)
    return {"large": large, "values": ordinary}.get(s.aspect, 19)


def _stack(s: Source, core: Shape) -> Shape:
    """Batch axes: many small matrices, or a few large ones."""
    batch: Shape = ()
    for i in range(s.rank(RANKS, usual=3) - 2):
        most = max(2, 2**14 // max(1, prod(batch) * max(core) ** 3))
        batch = (s.size("batch length" + (f" {i + 1}" if i else ""), most=most), *batch)
    return batch


def _core(s: Source, square: bool, *, empty: bool = True, slow: bool = False) -> Shape:
    most = _longest(s) * 3 // 5 if slow else _longest(s)
    if square:
        return (s.size("order", most=most, long=True, empty=empty),) * 2
    shape = s.pick("shape", ("any", "square", "tall", "wide"))
    columns = s.size("number of columns", most=most, long=shape != "any", empty=empty)
    if shape == "any":
        return s.size("number of rows", most=most, long=True, empty=empty), columns
    longer = min(2 * columns + 1, most + 1)
    return {"square": (columns, columns), "tall": (longer, columns), "wide": (columns, longer)}[shape]


def _matrix(s: Source, shape: Shape, need: Need, *, determinant: bool = False) -> Tensor:
    if s.aspect in UNSETTLED:
        s.reject()
    kind = s.pick("kind of matrix", spectra.kinds(need))
    return Tensor(shape, adjust=spectra.shaping(need, kind, determinant=determinant))


@cache
def matrices(need: Need = "any", *, square: bool = True, determinant: bool = False) -> Family:
    """One stack of finite matrices. With `determinant`, large ones are scaled so that it stays in range."""

    def family(s: Source) -> Draft:
        # The general eigenproblem costs several times what the others do, and changes method at 75.
        core = _core(s, square, slow=need == "balanced")
        return call(_matrix(s, _stack(s, core) + core, need, determinant=determinant))

    return family


def ranked_matrices(s: Source) -> Draft:
    """Any matrices, usually of ranks that differ along the stack, so that none can stand for another."""
    draft = matrices(square=False)(s)
    if s.pick("ranks", ("as they come", "differing"), usual=1) == "as they come":
        return draft
    (x,) = draft.tensors
    shaped = x.adjust or np.asarray
    return call(x._replace(adjust=lambda values: spectra.thinned(shaped(values))))


def linear_systems(s: Source) -> Draft:
    """Invertible matrices, and their right-hand sides: matrices, or one vector for all."""
    core = _core(s, True)
    if s.pick("right-hand side", ("matrices", "a vector")) == "a vector":
        left, right = _stack(s, core) + core, core[:1]
        sides = Tensor(right, adjust=lambda values: spectra.shaping()(values[None])[0])
    else:
        first, second = batches(s, 2, RANKS, usual=3)
        left, right = first + core, (*second, core[0], s.size("number of right-hand sides", most=_longest(s)))
        sides = Tensor(right, -2, adjust=spectra.shaping())
    if max(prod(left[:-2]), prod(right[:-2])) * core[0] ** 3 > 2**22:
        s.reject()
    return paired(s, _matrix(s, left, "invertible"), sides).set(promotes=False)


def powers(s: Source) -> Draft:
    """Square matrices and an exponent `n`. They are invertible where it is negative."""
    n = s.attr("n", (2, 0, 1, 3, -1, 4, 5, -2, 7, -3, 10), usual=3)
    return call(*matrices("invertible" if n < 0 else "any")(s).tensors, n=n)


def _plain(s: Source, *, empty: bool = True, square: bool = False) -> Tensor:
    batch = leading(s, s.rank(RANKS, usual=3) - 2)
    names = ("order", "order") if square else ("number of rows", "number of columns")
    return Tensor((*batch, *(s.size(name, empty=empty) for name in names)))


def normed_matrices(s: Source) -> Draft:
    """Matrices, `ord` and `keepdims`. Only the norms that are sums meet empty matrices."""
    order = s.attr("ord", ("fro", 1, inf, 2, "nuc", -1, -inf, -2))
    if order in (2, -2, "nuc"):
        core = _core(s, False, empty=order == "nuc")
        x = _matrix(s, _stack(s, core) + core, "any")
    else:
        x = _plain(s, empty=order == "fro")
    return call(x, ord=order, keepdims=s.attr("keepdims", (False, True)))


def normed_vectors(s: Source) -> Draft:
    """One tensor, `axis`, `keepdims` and `ord`. Only the norms that are plain sums meet an empty axis."""
    order = s.attr("ord", (2, 1, inf, -inf, 0, 3, -1, -2, 0.5, 2.5))
    axis = s.attr("axis", (None, *AXES, *SEVERAL_AXES), usual=1)
    x = around(s, axis, "reduced length", empty=0 <= order < inf)
    return call(x, axis=axis, keepdims=s.attr("keepdims", (False, True)), ord=order)


def diagonals(s: Source) -> Draft:
    """Matrices and an `offset`, which may lie outside them."""
    x = _plain(s, square=s.pick("shape", ("any", "square")) == "square")
    return call(x, offset=s.attr("offset", (0, 1, -1, 2, -3, 40, -40)))


_WIDER = {
    "i": ("int32", "int64"),
    "u": ("uint32", "uint64"),
    "f": ("float32", "float64"),
    "c": ("complex64", "complex128"),
}


def summed_diagonals(s: Source) -> Draft:
    """The same, and the `dtype` to sum in: the input's own or a wider one."""
    wider = [name for name in _WIDER[dt.kind(s.dtype)] if np.dtype(name).itemsize > s.dtype.itemsize]
    draft = diagonals(s)
    return call(*draft.tensors, **draft.form.attrs, dtype=s.attr("dtype", (None, s.dtype.name, *wider)))
