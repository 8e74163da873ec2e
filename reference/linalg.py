"""The array API's linear algebra extension. Each function takes a matrix or a stack of them.

Factors are LAPACK's, in float64 whatever the dtype: they are not unique, so a kernel's are judged by their
residuals and never compared with these. Determinants, solutions, singular values and Hermitian eigenvalues
have the accuracy of the dtype given, longdouble included.
"""

from math import prod
from typing import Any

import numpy as np

from opconform.reference.steps import Array, product, remembered

__all__ = [
    "cholesky",
    "cross",
    "det",
    "diagonal",
    "eig",
    "eigh",
    "eigvals",
    "eigvalsh",
    "inv",
    "matrix_norm",
    "matrix_power",
    "matrix_rank",
    "outer",
    "pinv",
    "qr",
    "slogdet",
    "solve",
    "svd",
    "svdvals",
    "trace",
    "vector_norm",
]


_thin_svd = remembered(lambda x: np.linalg.svd(x, full_matrices=False))
_eigh, _eig = remembered(np.linalg.eigh), remembered(np.linalg.eig)


def double(x: Array) -> Array:
    """`x` in the widest type that LAPACK has."""
    return x.astype(np.complex128 if x.dtype.kind == "c" else np.float64, copy=False)


def adjoint(x: Array) -> Array:
    return np.asarray(x.mT.conj())


def _order(x: Array) -> int:
    if x.ndim < 2 or x.shape[-1] != x.shape[-2]:
        raise ValueError(f"Matrices must be square, and the shape is {x.shape}.")
    return int(x.shape[-1])


def _identity(x: Array) -> Array:
    return np.broadcast_to(np.eye(_order(x), dtype=x.dtype), x.shape).copy()


def cross(x1: Array, x2: Array, *, axis: int = -1) -> Array:
    """The cross product of 3-vectors along `axis`, which counts from the end. The other axes broadcast."""
    if 0 <= axis < min(x1.ndim, x2.ndim):
        raise NotImplementedError("The standard settles only negative axes.")
    (a, b, c), (x, y, z) = np.moveaxis(x1, axis, 0), np.moveaxis(x2, axis, 0)
    return np.stack([b * z - c * y, c * x - a * z, a * y - b * x], axis)


def outer(x1: Array, x2: Array) -> Array:
    """Every element of one vector times every element of another, with no conjugation."""
    if x1.ndim != 1 or x2.ndim != 1:
        raise ValueError("Both operands must be 1-D.")
    return np.asarray(x1[:, None] * x2)


def diagonal(x: Array, *, offset: int = 0) -> Array:
    """The elements `[..., i, i + offset]`. There are none if `offset` lies outside the matrix."""
    rows = np.arange(max(-offset, 0), min(x.shape[-2], x.shape[-1] - offset))
    return x[..., rows, rows + offset]


def trace(x: Array, *, offset: int = 0, dtype: str | None = None) -> Array:
    """The sum of a diagonal, cast to `dtype` first. By default integers widen to 64 bits."""
    return np.asarray(np.sum(diagonal(x, offset=offset), axis=-1, dtype=dtype))


def _pivots(x: Array) -> tuple[Array, Array]:
    """Gaussian elimination with row exchanges: the pivots, and the sign of the permutation."""
    order, batch = _order(x), x.shape[:-2]
    a = x.reshape(prod(batch), order, order).copy()
    each, exchanges = np.arange(len(a)), np.zeros(len(a), int)
    for j in range(order - 1):
        best = j + abs(a[:, j:, j]).argmax(axis=-1)
        row = a[each, best, j:]
        a[each, best, j:] = a[:, j, j:]
        a[:, j, j], exchanges = row[:, 0], exchanges + (best != j)
        multipliers = a[:, j + 1 :, j] / (row[:, :1] + (row[:, :1] == 0))
        a[:, j + 1 :, j + 1 :] -= multipliers[..., None] * row[:, None, 1:]
    return diagonal(a).reshape(*batch, order), (1 - exchanges % 2 * 2).astype(x.dtype).reshape(batch)


def det(x: Array) -> Array:
    """The determinant. That of a 0 x 0 matrix is 1."""
    pivots, sign = _pivots(x)
    return np.asarray(sign * pivots.prod(axis=-1))


def slogdet(x: Array) -> tuple[Array, Array]:
    """`det / abs(det)` and `log(abs(det))`, which are 0 and -inf for a singular matrix."""
    pivots, sign = _pivots(x)
    with np.errstate(divide="ignore"):
        return np.asarray(sign * np.sign(pivots).prod(axis=-1)), np.asarray(np.log(abs(pivots)).sum(axis=-1))


def solve(x1: Array, x2: Array) -> Array:
    """Solves `x1 @ x = x2` for an invertible `x1`. Only a 1-D `x2` is a vector; batches broadcast."""
    columns = x2[:, None] if x2.ndim == 1 else x2
    x = np.linalg.solve(double(x1), double(columns)).astype(np.result_type(x1, x2))
    if np.finfo(x.dtype).eps < np.finfo(np.float64).eps:
        x += np.linalg.solve(double(x1), double(columns - product(x1, x)))
    return x[..., 0] if x2.ndim == 1 else x


def inv(x: Array) -> Array:
    """The inverse of an invertible matrix."""
    return solve(x, _identity(x))


def matrix_power(x: Array, *, n: int) -> Array:
    """The product of `n` copies of `x`: the identity for 0, and a power of the inverse below that."""
    if n < 0:
        return matrix_power(inv(x), n=-n)
    if n < 2:
        identity = _identity(x)
        return x.copy() if n else identity
    half = matrix_power(x, n=n // 2)
    square: Array = product(half, half)
    return product(square, x) if n % 2 else square


def cholesky(x: Array, *, upper: bool = False) -> Array:
    """The lower triangular `L` with `x = L @ L.H`, or with `upper` its adjoint. `x` is positive definite."""
    lower = np.linalg.cholesky(double(x)).astype(x.dtype)
    return adjoint(lower) if upper else lower


def qr(x: Array, *, mode: str = "reduced") -> tuple[Array, Array]:
    """Orthonormal columns `Q` and upper triangular `R`, for `x` of full rank. A complete `Q` is square."""
    q, r = np.linalg.qr(double(x), "complete" if mode == "complete" else "reduced")
    return q.astype(x.dtype), r.astype(x.dtype)


def svd(x: Array, *, full_matrices: bool = True) -> tuple[Array, Array, Array]:
    """`U`, descending singular values and `Vh`. With `full_matrices` both factors are square."""
    u, s, vh = np.linalg.svd(double(x)) if full_matrices else _thin_svd(double(x))
    return u.astype(x.dtype), s.astype(x.real.dtype), vh.astype(x.dtype)


def _quotients(left: Array, x: Array, right: Array) -> Array:
    """Rayleigh quotients of pairs of columns. Their error is the square of that in the columns."""
    lengths = vector_norm(left, axis=-2) * vector_norm(right, axis=-2)
    return np.asarray((left.conj() * product(x, right)).sum(axis=-2).real / lengths)


def svdvals(x: Array) -> Array:
    """The singular values, in descending order."""
    u, _, vh = svd(x, full_matrices=False)
    return np.sort(abs(_quotients(u, x, adjoint(vh))))[..., ::-1]


def eigh(x: Array) -> tuple[Array, Array]:
    """Real eigenvalues, in any order, and orthonormal eigenvectors in columns. `x` is Hermitian."""
    values, vectors = _eigh(double(x))
    return values.astype(x.real.dtype), vectors.astype(x.dtype)


def eigvalsh(x: Array) -> Array:
    """The real eigenvalues of a Hermitian matrix, in any order."""
    _, vectors = eigh(x)
    return np.sort(_quotients(vectors, x, vectors))


def eig(x: Array) -> tuple[Array, Array]:
    """Eigenvalues, in any order, and eigenvectors in columns. Both are complex, even where `x` is real."""
    values, vectors = _eig(double(x))
    dtype = np.result_type(x, np.complex64)
    return values.astype(dtype), vectors.astype(dtype)


def eigvals(x: Array) -> Array:
    """The eigenvalues, in any order. They are complex, even where `x` is real."""
    return eig(x)[0]


def _kept(values: Array, x: Array, rtol: float | None) -> Array:
    rtol = max(x.shape[-2:]) * float(np.finfo(x.dtype).eps) if rtol is None else rtol
    return np.asarray(values > rtol * values[..., :1])


def matrix_rank(x: Array, *, rtol: float | None = None) -> Array:
    """The number of singular values above `rtol` times the largest. By default it is `max(M, N) * eps`."""
    return np.asarray(_kept(svdvals(x), x, rtol).sum(axis=-1))


def pinv(x: Array, *, rtol: float | None = None) -> Array:
    """The pseudo-inverse, in which singular values that `matrix_rank` would not count are zero."""
    u, s, vh = svd(double(x), full_matrices=False)
    reciprocals = 1 / np.where(_kept(s, x, rtol), s, np.inf)
    return np.asarray((adjoint(vh) * reciprocals[..., None, :]) @ adjoint(u), x.dtype)


def vector_norm(
    x: Array, *, axis: int | tuple[int, ...] | None = None, keepdims: bool = False, ord: float = 2
) -> Array:
    """`sum(abs(x) ** ord) ** (1 / ord)`. 0 counts non-zeros; inf and -inf are the extreme magnitudes."""
    size = abs(x)
    along: dict[str, Any] = {"axis": axis, "keepdims": keepdims}
    if ord == 0:
        return np.asarray(np.sum(size != 0, dtype=size.dtype, **along))
    if ord == np.inf:
        return np.asarray(np.max(size, initial=0, **along))
    if ord == -np.inf:
        return np.asarray(np.min(size, **along))
    with np.errstate(divide="ignore"):
        return np.asarray(np.sum(size**ord, **along) ** (1 / size.dtype.type(ord)))


def matrix_norm(x: Array, *, keepdims: bool = False, ord: float | str = "fro") -> Array:
    """Frobenius or nuclear norm; the largest column sum (1), row sum (inf) or singular value (2).

    A negative `ord` takes the smallest in place of the largest.
    """
    if ord == "fro":
        norm = vector_norm(x, axis=(-2, -1))
    elif isinstance(ord, str):
        norm = svdvals(x).sum(axis=-1)
    else:
        candidates = svdvals(x) if abs(ord) == 2 else abs(x).sum(axis=-2 if abs(ord) == 1 else -1)
        norm = vector_norm(candidates, axis=-1, ord=np.inf if ord > 0 else -np.inf)
    return np.asarray(norm)[..., None, None] if keepdims else np.asarray(norm)
