"""Sums of products: matrix products, their generalisations, and their gradients."""

from collections.abc import Sequence
from math import prod
from string import ascii_letters

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from opconform.reference.steps import Array, product

__all__ = [
    "dense",
    "dense_grad",
    "einsum",
    "einsum_grad",
    "matmul",
    "matmul_grad",
    "matrix_transpose",
    "tensordot",
    "vecdot",
]

Axes = int | tuple[Sequence[int], Sequence[int]]


def matrix_transpose(x: Array) -> Array:
    """Swaps the last two axes, and does not conjugate."""
    return np.swapaxes(x, -1, -2)


def _matrices(a: Array, b: Array, transpose_a: bool, transpose_b: bool) -> tuple[Array, Array]:
    """The operands as they are multiplied: a 1-D `a` is a row, and a 1-D `b` a column."""
    a, b = matrix_transpose(a) if transpose_a else a, matrix_transpose(b) if transpose_b else b
    if a.ndim == 0 or b.ndim == 0:
        raise ValueError("A matrix product has no 0-d operands.")
    a, b = a[None] if a.ndim == 1 else a, b[:, None] if b.ndim == 1 else b
    if a.shape[-1] != b.shape[-2]:
        raise ValueError(f"The inner lengths differ: {a.shape[-1]} and {b.shape[-2]}.")
    return a, b


def matmul(a: Array, b: Array, *, transpose_a: bool = False, transpose_b: bool = False) -> Array:
    """The matrix product, with broadcast batches. A 1-D operand is a vector, and is never transposed."""
    left, right = _matrices(a, b, transpose_a, transpose_b)
    # Integers cannot be widened, so they take another route than NumPy's own matmul.
    y = np.einsum("...ik,...kj->...ij", left, right) if a.dtype.kind in "iu" else product(left, right)
    rows, columns = left.shape[-2:-1] * (a.ndim > 1), right.shape[-1:] * (b.ndim > 1)
    return np.reshape(y, y.shape[:-2] + rows + columns)


def _summed_to(gradient: Array, shape: tuple[int, ...]) -> Array:
    """Undoes a broadcast."""
    padded = (1,) * (gradient.ndim - len(shape)) + shape
    spread = tuple(axis for axis, length in enumerate(padded) if length != gradient.shape[axis])
    return np.reshape(gradient.sum(spread), shape)


def matmul_grad(
    dy: Array, a: Array, b: Array, *, transpose_a: bool = False, transpose_b: bool = False
) -> tuple[Array, Array]:
    """`dy @ b.T` and `a.T @ dy`, each summed over the batch axes that its operand was broadcast along."""
    left, right = _matrices(a, b, transpose_a, transpose_b)
    dy = dy[..., None] if b.ndim == 1 else dy
    dy = dy[..., None, :] if a.ndim == 1 else dy
    if dy.shape != (*np.broadcast_shapes(left.shape[:-2], right.shape[:-2]), left.shape[-2], right.shape[-1]):
        raise ValueError("dy does not have the shape of the product.")
    da, db = _summed_to(dy @ right.mT, left.shape), _summed_to(left.mT @ dy, right.shape)
    return (da.mT if transpose_a else da).reshape(a.shape), (db.mT if transpose_b else db).reshape(b.shape)


def _check_layer(weight: Array, bias: Array | None) -> None:
    if weight.ndim != 2 or (bias is not None and bias.shape != weight.shape[:1]):
        raise ValueError("The weight is (out, in), and the bias (out,).")


def dense(x: Array, weight: Array, *, bias: Array | None = None) -> Array:
    """`x @ weight.T + bias` over any leading axes. The bias is one more term of each sum."""
    _check_layer(weight, bias)
    y = matmul(x, weight, transpose_b=True)
    return y if bias is None else y + bias


def dense_grad(dy: Array, x: Array, weight: Array, *, bias: Array | None = None) -> tuple[Array, ...]:
    """The gradients of `x`, `weight` and, if there is one, `bias`."""
    _check_layer(weight, bias)
    if (*x.shape[:-1], weight.shape[0]) != dy.shape or x.shape[-1] != weight.shape[1]:
        raise ValueError("The shapes of dy, x and weight do not fit.")
    dy_rows, x_rows = (one.reshape(prod(x.shape[:-1]), one.shape[-1]) for one in (dy, x))
    return dy @ weight, dy_rows.T @ x_rows, *([] if bias is None else [dy_rows.sum(0)])


def tensordot(x1: Array, x2: Array, *, axes: Axes = 2) -> Array:
    """Contracts the last `axes` axes of `x1` with the first of `x2`, or two lists of axes pair by pair."""
    pairs = (range(-axes, 0), range(axes)) if isinstance(axes, int) else axes
    first, second = (normalize_axis_tuple(tuple(p), x.ndim) for p, x in zip(pairs, (x1, x2), strict=True))
    inner = [x1.shape[axis] for axis in first]
    if inner != [x2.shape[axis] for axis in second]:
        raise ValueError("Contracted axes must have equal lengths.")
    x1, x2 = np.moveaxis(x1, first, range(-len(inner), 0)), np.moveaxis(x2, second, range(len(inner)))
    rows, columns = x1.shape[: x1.ndim - len(inner)], x2.shape[len(inner) :]
    y = matmul(x1.reshape(prod(rows), prod(inner)), x2.reshape(prod(inner), prod(columns)))
    return y.reshape(rows + columns)


def vecdot(x1: Array, x2: Array, *, axis: int = -1) -> Array:
    """The sum of `conj(x1) * x2` along `axis`, which counts from the end. The other axes broadcast."""
    if 0 <= axis < min(x1.ndim, x2.ndim):
        raise NotImplementedError("The standard settles only negative axes.")
    x1, x2 = np.moveaxis(x1, axis, -1), np.moveaxis(x2, axis, -1)
    if x1.shape[-1] != x2.shape[-1]:
        raise ValueError("The contracted axis does not broadcast.")
    return np.asarray(np.sum(np.conj(x1) * x2, axis=-1, dtype=np.result_type(x1, x2)))


def _spelled_out(equation: str, operands: Sequence[Array]) -> tuple[list[str], str]:
    """The labels of each operand and of the result, with letters in place of `...`."""
    left, arrow, result = equation.replace(" ", "").partition("->")
    terms = left.split(",")
    if not arrow:
        result = "..." + "".join(sorted(c for c in left if c.isalpha() and left.count(c) == 1))
    spans = [x.ndim - len(term.replace("...", "")) for term, x in zip(terms, operands, strict=True)]
    batch = "".join(c for c in ascii_letters if c not in equation)[: max(0, *spans)]
    terms = [term.replace("...", batch[len(batch) - span :]) for term, span in zip(terms, spans, strict=True)]
    if [len(term) for term in terms] != [x.ndim for x in operands]:
        raise ValueError(f"The operands' ranks do not fit {equation!r}.")
    return terms, result.replace("...", batch)


def _diagonals(x: Array, term: str) -> tuple[Array, str]:
    """A view in which each label has one axis."""
    while label := next((c for c in term if term.count(c) > 1), None):
        i, j = term.index(label), term.rindex(label)
        if x.shape[i] != x.shape[j]:
            raise ValueError(f"The axes labelled {label} differ in length.")
        x, term = np.diagonal(x, 0, i, j), term[:i] + term[i + 1 : j] + term[j + 1 :] + label
    return x, term


def _contract(operands: Sequence[Array], terms: Sequence[str], result: str) -> Array:
    """Lines the operands up on one axis for each label, multiplies, and sums the labels not in `result`."""
    labels = "".join(dict.fromkeys(result + "".join(terms)))
    product = np.ones((1,) * len(labels), operands[0].dtype)
    for place, (x, term) in enumerate(map(_diagonals, operands, terms)):
        absent = [c for c in labels if c not in term]
        x = x.reshape(x.shape + (1,) * len(absent)).transpose([[*term, *absent].index(c) for c in labels])
        product = product * x if place else x
    return np.asarray(np.sum(product, tuple(range(len(result), len(labels))), dtype=product.dtype))


def einsum(operands: Sequence[Array], *, equation: str) -> Array:
    """Einstein summation of a list of tensors, in NumPy's notation: diagonals, `...` and implicit results."""
    return _contract(operands, *_spelled_out(equation, operands))


def einsum_grad(dy: Array, operands: Sequence[Array], *, equation: str) -> Array | tuple[Array, ...]:
    """For each operand, the contraction of `dy` with the others. Off a diagonal that was taken it is zero."""
    terms, result = _spelled_out(equation, operands)
    gradients = []
    for place, (x, term) in enumerate(zip(operands, terms, strict=True)):
        own, labels = _diagonals(x, term)
        others = [i for i in range(len(operands)) if i != place]
        total = _contract([dy, *(operands[i] for i in others)], [result, *(terms[i] for i in others)], labels)
        total = np.broadcast_to(total, np.broadcast_shapes(total.shape, own.shape))
        gradient, index = np.zeros_like(x), np.indices(own.shape, sparse=True)
        gradient[tuple(index[labels.index(c)] for c in term)] = _summed_to(total, own.shape)
        gradients.append(gradient)
    return tuple(gradients) if len(gradients) > 1 else gradients[0]
