"""Factorisations and solvers, judged by the equations that define them.

A stable method gives the exact answer for a matrix within `16 n u norm(A)` of the input, where `n` is the
larger dimension and norms are Frobenius. Residuals take that bound with no condition factor.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from opconform.dtypes import Array
from opconform.judge.arithmetic import Arithmetic
from opconform.judge.rule import Claim
from opconform.reference import linalg
from opconform.reference.linalg import adjoint, double
from opconform.reference.steps import product

Claims = Iterator[Claim]


def norm(x: Array, axis: int | tuple[int, ...] = (-2, -1)) -> Array:
    squares = x.real**2 + x.imag**2 if x.dtype.kind == "c" else x * x
    return np.asarray(np.sqrt(squares.sum(axis)))


def roundoff(arithmetic: Arithmetic, x: Array) -> float:
    return 16 * int(max(x.shape[-2:])) * arithmetic.u


def backward_error(arithmetic: Arithmetic, x: Array) -> Array:
    """How far from each matrix the one may lie that a stable method really works on."""
    return roundoff(arithmetic, x) * norm(x)


def _small(label: str, residual: Array, allowance: Array | float) -> Claim:
    """An allowance may grow with the output, but an output that is not finite earns none."""
    return Claim(label, residual, 0.0, np.where(np.isfinite(allowance), allowance, 0))


def _orthonormal(name: str, arithmetic: Arithmetic, x: Array, q: Array) -> Claim:
    defect = norm(product(adjoint(q), q) - np.eye(q.shape[-1]))
    return _small(f"Orthonormality, norm({name}.H {name} - I),", defect, roundoff(arithmetic, x))


def qr(arithmetic: Arithmetic, factors: tuple[Array, Array], x: Array, **_: Any) -> Claims:
    """`norm(QR - A) <= 16 n u norm(A)` and `norm(Q.H Q - I) <= 16 n u`, with `n` the larger dimension and
    Frobenius norms. `R` is exactly triangular, with a real diagonal of any signs."""
    q, r = factors
    yield Claim("The check that R is zero below its diagonal", np.tril(r, -1), 0)
    yield Claim("The check that the diagonal of R is real", linalg.diagonal(r).imag, 0)
    yield _small("The residual norm(QR - A)", norm(product(q, r) - x), backward_error(arithmetic, x))
    yield _orthonormal("Q", arithmetic, x, q)


def cholesky(arithmetic: Arithmetic, factor: Array, x: Array, *, upper: bool = False) -> Claims:
    """`norm(L L.H - A) <= 16 n u norm(A)`. The factor is exactly triangular, with a positive diagonal."""
    lower = adjoint(factor) if upper else factor
    diagonal = linalg.diagonal(lower)
    yield Claim(
        "The check that the other triangle is zero", np.tril(factor, -1) if upper else np.triu(factor, 1), 0
    )
    yield Claim(
        "The check that the diagonal is real and positive", (diagonal.real > 0) & (diagonal.imag == 0), True
    )
    yield _small(
        "The residual norm(L L.H - A)",
        norm(product(lower, adjoint(lower)) - x),
        backward_error(arithmetic, x),
    )


def _descending(values: Array) -> Claim:
    following = np.concatenate([values[..., 1:], np.zeros_like(values[..., :1])], axis=-1)
    return Claim("The check that singular values descend and are not negative", values >= following, True)


def svdvals(arithmetic: Arithmetic, values: Array, x: Array) -> Claims:
    """Each singular value is within `16 n u norm(A)`. They descend exactly, and none is negative."""
    yield Claim("A singular value", values, linalg.svdvals(x), backward_error(arithmetic, x)[..., None])
    yield _descending(values)


def svd(arithmetic: Arithmetic, factors: tuple[Array, Array, Array], x: Array, **_: Any) -> Claims:
    """`norm(U S Vh - A) <= (16 n + t) u norm(A)`, where LAPACK's iteration stops at `t`, which is 10 in
    float32 and 99 in float64. `norm(Q.H Q - I) <= 16 n u` for both factors, which bounds each singular value
    too. These descend exactly, and none is negative."""
    u, values, vh = factors
    count = values.shape[-1]
    rebuilt = product(u[..., :count] * values[..., None, :], vh[..., :count, :])
    yield _descending(values)
    # xBDSQR takes an off-diagonal element of this relative size for zero, however small the matrix.
    stop = np.clip(arithmetic.u**-0.125, 10, 100) * arithmetic.u * norm(x)
    yield _small("The residual norm(U S Vh - A)", norm(rebuilt - x), backward_error(arithmetic, x) + stop)
    yield _orthonormal("U", arithmetic, x, u)
    yield _orthonormal("V", arithmetic, x, adjoint(vh))


def eigvalsh(arithmetic: Arithmetic, values: Array, x: Array) -> Claims:
    """Once sorted, each eigenvalue is within `16 n u norm(A)`. The standard leaves their order open."""
    allowance = backward_error(arithmetic, x)[..., None]
    yield Claim("An eigenvalue, in ascending order,", np.sort(values), linalg.eigvalsh(x), allowance)


def eigh(arithmetic: Arithmetic, pairs: tuple[Array, Array], x: Array) -> Claims:
    """`norm(AV - VL) <= 16 n u norm(A)` and `norm(V.H V - I) <= 16 n u`, which bounds each eigenvalue too.
    The standard leaves their order open."""
    values, vectors = pairs
    residual = norm(product(x, vectors) - vectors * values[..., None, :])
    yield _small("The residual norm(AV - VL)", residual, backward_error(arithmetic, x))
    yield _orthonormal("V", arithmetic, x, vectors)


def _discs(x: Array, error: Array) -> tuple[Array, Array]:
    """The eigenvalues, and how far a change of `error` in the matrix may move each."""
    centres, vectors = linalg.eig(double(x))
    _, s, vh = np.linalg.svd(vectors)
    # An eigenvalue's condition is the length of its row in the inverse, which a defective matrix lacks.
    conditions = norm(adjoint(vh) / np.maximum(s, 1e-100)[..., None, :], -1)
    return centres, 2 * np.minimum(conditions * error[..., None], norm(x)[..., None])


def eigvals(arithmetic: Arithmetic, values: Array, x: Array) -> Claims:
    """With `d = 16 n u norm(A)`: each eigenvalue lies in a disc round a true one, of radius `2 d` times its
    condition number, and every disc that touches no other holds one. Their first three power sums are the
    traces for a matrix within `d`. The order is open."""
    if not x.size:
        return
    error, size = backward_error(arithmetic, x), norm(x)
    square = product(x, x)
    for power, matrix in enumerate((x, square, square * x.mT), 1):
        trace = matrix.sum((-2, -1)) if power == 3 else linalg.trace(matrix)
        allowance = error * (np.sqrt(x.shape[-1]) if power == 1 else power * (size + error) ** (power - 1))
        yield Claim(
            f"The check that the eigenvalues to the power {power} sum to the trace",
            (values**power).sum(-1),
            trace,
            allowance,
        )
    centres, radii = _discs(x, error)
    outside = np.maximum(abs(double(values)[..., None] - centres[..., None, :]) - radii[..., None, :], 0)
    yield Claim("The check that each eigenvalue is near a true one", outside.min(-1), 0)
    touching = abs(centres[..., None] - centres[..., None, :]) <= radii[..., None] + radii[..., None, :]
    yield Claim(
        "The check that no eigenvalue is missing", np.where(touching.sum(-1) == 1, outside.min(-2), 0), 0
    )


def eig(arithmetic: Arithmetic, pairs: tuple[Array, Array], x: Array) -> Claims:
    """`norm(Av - lv) <= 16 n u norm(A) norm(v)` for each pair, with `v` of any length but zero. The
    eigenvalues are judged as those of `linalg.eigvals`. Badly scaled matrices, which solvers balance at a
    cost to the residual, are not generated."""
    values, vectors = pairs
    lengths = norm(vectors, -2)
    residuals = norm(product(x, vectors) - vectors * values[..., None, :], -2)
    yield Claim("The check that no eigenvector is zero", lengths > 0, True)
    yield _small("The residual norm(Av - lv)", residuals, backward_error(arithmetic, x)[..., None] * lengths)
    yield from eigvals(arithmetic, values, x)


def solve(arithmetic: Arithmetic, solution: Array, x1: Array, x2: Array) -> Claims:
    """`norm(Ax - b) <= 16 n u norm(A) norm(x)` for each right-hand side, whatever the condition number."""
    x, b = (solution[..., None], x2[:, None]) if x2.ndim == 1 else (solution, x2)
    allowance = backward_error(arithmetic, x1)[..., None] * norm(x, -2)
    yield _small("The residual norm(Ax - b)", norm(product(x1, x) - b, -2), allowance)


def inv(arithmetic: Arithmetic, inverse: Array, x: Array) -> Claims:
    """`norm(AX - I)` or `norm(XA - I)` is at most `16 n u norm(A) norm(X)`: a stable method ensures one."""
    identity, allowance = np.eye(x.shape[-1]), backward_error(arithmetic, x) * norm(inverse)
    residual = norm(product(x, inverse) - identity)
    if not (residual <= allowance).all():
        residual = np.minimum(residual, norm(product(inverse, x) - identity))
    yield _small("The lesser of norm(AX - I) and norm(XA - I)", residual, allowance)
