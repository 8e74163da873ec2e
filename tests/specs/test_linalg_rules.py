"""Products, factorisations and norms: other right methods pass, and plausible wrong kernels fail."""

from itertools import permutations

import numpy as np
import pytest
from numpy import linalg as la

import opconform
from opconform import catalogue
from opconform.case import Case, Form
from opconform.judge.verdict import Expectation
from opconform.names import DEFAULT_ASPECTS

F32 = np.float32


def half(x):
    """With the precision of float16, and its own range."""
    fraction, exponent = np.frexp(x)
    return np.ldexp(fraction.astype(np.float16), exponent, dtype=x.dtype)


def last_wrong(y):
    y = np.array(y)
    if y.size:
        y[(-1,) * y.ndim] *= 1.01
    return y


def gram_schmidt(x, passes):
    if x.shape[-2] < x.shape[-1]:
        raise NotImplementedError
    q, r = np.array(x), np.zeros((*x.shape[:-2], x.shape[-1], x.shape[-1]), x.dtype)
    for j in range(x.shape[-1]):
        column, done = q[..., j : j + 1], q[..., :j]
        for _ in range(passes):
            along = done.mT @ column
            column -= done @ along
            r[..., :j, j] += along[..., 0]
        r[..., j, j] = la.norm(column[..., 0], axis=-1)
        column /= r[..., j, j, None, None]
    return q, r


def eliminate(a, b, pivoting):
    """The solution, the pivots and the number of exchanges, all in the dtype given."""
    if a.ndim != 2 or b.ndim != 2:
        raise NotImplementedError
    n, rows, exchanges = len(a), np.concatenate([a, b], axis=1), 0
    for j in range(n):
        best = j + abs(rows[j:, j]).argmax() * pivoting
        rows[[j, best]], exchanges = rows[[best, j]], exchanges + (best != j)
        rows[j + 1 :] -= np.outer(rows[j + 1 :, j] / (rows[j, j] or 1), rows[j])
    x = rows[:, n:]
    for j in reversed(range(n)):
        x[j] = (x[j] - rows[j, j + 1 : n] @ x[j + 1 :]) / rows[j, j]
    return x, rows.diagonal(), int(exchanges)


def each(function):
    return np.vectorize(function, [F32], signature="(n,n)->()")


def pivot_product(x, sign=-1):
    _, pivots, exchanges = eliminate(x, x[:, :0], True)
    return pivots.prod() * sign**exchanges


def by_permutations(x):
    if (n := x.shape[-1]) > 4:
        raise NotImplementedError
    terms = (F32(la.det(np.eye(n)[[*p]])) * x[..., range(n), p].prod(-1) for p in permutations(range(n)))
    return sum(terms)


def gram_values(x):
    gram = x.mT @ x if x.shape[-2] >= x.shape[-1] else x @ x.mT
    return np.sqrt(abs(la.eigvalsh(gram)))[..., ::-1]


def complex_eig(x):
    return tuple(one.astype(np.complex64) for one in la.eig(x))


def repeated_pair(x):
    index = np.arange(x.shape[-1]).clip(1, max(x.shape[-1] - 1, 0))
    return tuple(one[..., index] for one in complex_eig(x))


def scaled_norm(x):
    peak = abs(x).max(initial=0)
    return peak * np.sqrt(np.square(x / peak).sum()) if 0 < peak < np.inf else abs(x).sum()


def in_turn(x, n):
    y = np.zeros_like(x) + np.eye(x.shape[-1], dtype=x.dtype)
    for _ in range(abs(n)):
        y = y @ x if n > 0 else la.solve(x, y)
    return y


def square_untransposed(a, b, transpose_b):
    return a @ (b.mT if transpose_b and b.shape[-1] != b.shape[-2] else b)


RIGHT = {
    "Gram-Schmidt twice": ("linalg.qr", lambda x: gram_schmidt(x, 2)),
    "factors of the other sign": ("linalg.qr", lambda x: tuple(-one for one in la.qr(x))),
    "by the transpose": ("linalg.svdvals", lambda x: la.svdvals(x.mT)),
    "descending eigenvalues": ("linalg.eigh", lambda x: tuple(one[..., ::-1] for one in la.eigh(x))),
    "eigenvalues from the upper triangle": ("linalg.eigvalsh", lambda x: la.eigvalsh(x, "U")[..., ::-1]),
    "long eigenvectors": ("linalg.eig", lambda x: (complex_eig(x)[0], 2j * complex_eig(x)[1])),
    "eigenvalues of the transpose": ("linalg.eigvals", lambda x: complex_eig(x.mT)[0][..., ::-1]),
    "elimination in float32": ("linalg.solve", lambda a, b: eliminate(a, b, True)[0]),
    "a left inverse": ("linalg.inv", lambda x: eliminate(x.mT, np.eye(x.shape[-1], dtype=F32), True)[0].T),
    "a product of pivots": ("linalg.det", lambda x: each(pivot_product)(x)),
    "a sum over permutations": ("linalg.det", by_permutations),
    "one factor at a time": ("linalg.matrix_power", in_turn),
    "a scaled norm": ("linalg.vector_norm", scaled_norm),
    "a 32-bit rank": ("linalg.matrix_rank", lambda x, rtol: np.int32(la.matrix_rank(x, rtol=rtol))),
    "rounded once": ("linalg.cross", lambda a, b: F32(np.cross(np.float64(a), np.float64(b)))),
    "contracted in pairs": ("einsum", lambda xs, equation: np.einsum(equation, *xs, optimize=True)),
}

WRONG = {
    "classical Gram-Schmidt": ("linalg.qr", lambda x: gram_schmidt(x, 1)),
    "R not triangular": ("linalg.qr", lambda x: (la.qr(x).Q, la.qr(x).Q.mT @ x)),
    "mode ignored": ("linalg.qr", lambda x, mode: la.qr(x)),
    "upper ignored": ("linalg.cholesky", lambda x, upper: la.cholesky(x)),
    "a negative factor": ("linalg.cholesky", lambda x: -la.cholesky(x)),
    "the other triangle left in": ("linalg.cholesky", lambda x: la.cholesky(x) + np.triu(x, 1)),
    "jitter on the diagonal": (
        "linalg.cholesky",
        lambda x: la.cholesky(x + F32(1e-6) * np.eye(x.shape[-1], dtype=F32)),
    ),
    "V for Vh": ("linalg.svd", lambda x: (*la.svd(x)[:2], la.svd(x).Vh.mT)),
    "a last singular value wrong": (
        "linalg.svd",
        lambda x: (la.svd(x).U, last_wrong(la.svd(x).S), la.svd(x).Vh),
    ),
    "through the Gram matrix": ("linalg.svdvals", gram_values),
    "ascending singular values": ("linalg.svdvals", lambda x: la.svdvals(x)[..., ::-1]),
    "eigenvectors in rows": ("linalg.eigh", lambda x: (la.eigh(x)[0], la.eigh(x)[1].mT)),
    "zero eigenvectors": ("linalg.eigh", lambda x: (la.eigh(x)[0], np.zeros_like(x))),
    "eigenvalues without signs": ("linalg.eigvalsh", lambda x: la.svdvals(x)),
    "one pair twice": ("linalg.eig", repeated_pair),
    "left eigenvectors": ("linalg.eig", lambda x: complex_eig(x.mT)),
    "no eigenvectors": ("linalg.eig", lambda x: (complex_eig(x)[0], np.zeros_like(x, np.complex64))),
    "real parts only": ("linalg.eigvals", lambda x: la.eigvals(x).real.astype(np.complex64)),
    "a last eigenvalue wrong": ("linalg.eigvals", lambda x: last_wrong(complex_eig(x)[0])),
    "no pivoting": ("linalg.solve", lambda a, b: eliminate(a, b, False)[0]),
    "an infinite solution": ("linalg.solve", lambda a, b: np.full_like(la.solve(a, b), np.inf)),
    "a zero solution": ("linalg.solve", lambda a, b: 0 * la.solve(a, b)),
    "a half inverse": ("linalg.inv", lambda x: half(la.inv(x))),
    "a transposed inverse": ("linalg.inv", lambda x: la.inv(x).mT),
    "exchanges keep the sign": ("linalg.det", lambda x: each(lambda one: pivot_product(one, 1))(x)),
    "a half determinant": ("linalg.det", lambda x: half(la.det(x))),
    "the logarithm of det": ("linalg.slogdet", lambda x: (np.sign(la.det(x)), np.log(abs(la.det(x))))),
    "a clamped logarithm": ("linalg.slogdet", lambda x: (la.slogdet(x)[0], la.slogdet(x)[1].clip(-3e38))),
    "the exponent's sign ignored": ("linalg.matrix_power", lambda x, n: la.matrix_power(x, abs(n))),
    "half powers": ("linalg.matrix_power", lambda x, n: la.matrix_power(half(x) if n > 1 else x, n)),
    "rtol ignored in the rank": ("linalg.matrix_rank", lambda x, rtol: la.matrix_rank(x)),
    "an absolute cutoff": ("linalg.matrix_rank", lambda x: la.matrix_rank(x, tol=1e-5)),
    "no cutoff in the rank": ("linalg.matrix_rank", lambda x: la.matrix_rank(x, tol=0)),
    "rtol ignored in the inverse": ("linalg.pinv", lambda x, rtol: la.pinv(x, rtol=None)),
    "the cutoff of float64": ("linalg.pinv", lambda x: la.pinv(x, rtol=1e-15)),
    "a last element of pinv wrong": ("linalg.pinv", lambda x: last_wrong(la.pinv(x, rtol=None))),
    "an epsilon under the root": ("linalg.vector_norm", lambda x: np.sqrt((x * x).sum() + F32(1e-12))),
    "half squares": ("linalg.vector_norm", lambda x: np.sqrt(half(x * x).sum())),
    "ord ignored": ("linalg.vector_norm", lambda x, ord: la.vector_norm(x)),
    "rows for columns": ("linalg.matrix_norm", lambda x, ord: la.matrix_norm(x.mT, ord=ord)),
    "a left-handed product": ("linalg.cross", lambda a, b: np.cross(b, a)),
    "the offset's sign": ("linalg.trace", lambda x, offset: la.trace(x, offset=-offset)),
    "a transpose guessed from shapes": ("matmul", square_untransposed),
    "half operands": ("matmul", lambda a, b: half(a) @ half(b)),
    "the bias ignored": ("dense", lambda x, weight, bias: x @ weight.T),
}

ELSEWHERE = {
    "a lost tail": ("linalg.vector_norm", "large", "float32", lambda x: la.vector_norm(x.ravel()[: 2**17])),
    "NaN dropped": ("linalg.vector_norm", "nan", "float32", lambda x: np.sqrt(np.nansum(x * x))),
    "scaled by infinity": (
        "linalg.vector_norm",
        "inf",
        "float32",
        lambda x: abs(x).max() * la.vector_norm(x / abs(x).max()),
    ),
    "squares without conjugates": (
        "linalg.vector_norm",
        "values",
        "complex64",
        lambda x: abs(np.sqrt((x * x).sum())),
    ),
    "no conjugate": ("vecdot", "values", "complex64", lambda a, b: (a * b).sum(-1)),
    "a plain transpose": (
        "linalg.cholesky",
        "values",
        "complex64",
        lambda x, upper: la.cholesky(x).mT if upper else la.cholesky(x),
    ),
    "in float32": ("linalg.svdvals", "values", "float64", lambda x: np.float64(F32(la.svdvals(x)))),
}
# Only other scales tell these from right ones.
NEED_RANGE = (
    "an absolute cutoff",
    "jitter on the diagonal",
    "an epsilon under the root",
    "the logarithm of det",
)


def others(*aspects):
    return [aspect for aspect in DEFAULT_ASPECTS if aspect not in aspects]


def assert_wrong(op, kernel, aspect, **keywords):
    with pytest.raises(AssertionError) as caught:
        opconform.check(op, kernel, without=others(aspect), **keywords)
    (result,) = caught.value.results
    assert {failure.kind for failure in result.failures} == {"mismatch"}
    assert "dtype" not in result.failures[0].message.partition("\n")[0]


@pytest.mark.parametrize("name", RIGHT)
def test_another_method_passes(name):
    (result,) = opconform.check(*RIGHT[name], max_length=9, without=["large", "layout", "empty"])
    assert result.cases > 20


@pytest.mark.parametrize("name", WRONG)
def test_a_wrong_kernel_fails(name):
    assert_wrong(*WRONG[name], "precision" if name in NEED_RANGE else "values", max_length=9)


@pytest.mark.parametrize("name", ELSEWHERE)
def test_a_fault_of_one_aspect_or_dtype_fails(name):
    op, aspect, dtype, kernel = ELSEWHERE[name]
    assert_wrong(op, kernel, aspect, dtypes=[dtype])


def test_a_factorisation_meets_only_finite_values():
    (result,) = opconform.check("linalg.svdvals", lambda x: la.svdvals(np.asarray_chkfinite(x)), max_length=9)
    assert not {"nan", "inf", "subnormal"} & set(result.aspects)


def test_an_svd_may_stop_where_lapack_does():
    x = np.diag([2.0, 1.0])
    case = Case("values", x.dtype, Form((0,), {}, {}), [x], (0,))
    factors = [np.eye(2), np.array([2.0, 1.0]), np.eye(2)]
    for units, passes in ((98, True), (400, False)):
        x[0, 1] = units * 2.0**-53 * 2
        expectation = Expectation(catalogue.resolve("linalg.svd"), case, frozenset())
        assert (expectation.judge(factors, True).mismatch is None) == passes
