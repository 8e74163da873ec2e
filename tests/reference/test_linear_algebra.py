"""The references that float64 kernels are compared with are more accurate than float64, by mpmath."""

import mpmath
import numpy as np
import pytest

from opconform.reference import fft, linalg

pytestmark = pytest.mark.skipif(np.finfo(np.longdouble).nmant < 63, reason="longdouble is no wider here")
# An eighth of float64's roundoff, relative to the largest element of the result.
CLOSE = 2.0**-56


def exact(value):
    parts = (mpmath.fdiv(*part.as_integer_ratio()) for part in (value.real, value.imag))
    return mpmath.mpc(*parts)


def transform(a):
    row = a[0, :]
    return [
        sum(x * mpmath.expjpi(mpmath.mpf(-2 * j * k) / len(row)) for j, x in enumerate(row))
        for k in range(len(row))
    ]


CASES = {
    "det": (linalg.det, lambda a: [mpmath.det(a)]),
    "slogdet": (linalg.slogdet, lambda a: [mpmath.sign(mpmath.det(a)), mpmath.log(abs(mpmath.det(a)))]),
    "inv": (linalg.inv, lambda a: a**-1),
    "matrix_power": (lambda x: linalg.matrix_power(x, n=-3), lambda a: a**-3),
    "svdvals": (linalg.svdvals, lambda a: mpmath.svd(a, compute_uv=False)),
    "eigvalsh": (lambda x: linalg.eigvalsh(x + x.T.conj()), lambda a: mpmath.eigh(a + a.H)[0]),
    "vector_norm": (lambda x: linalg.vector_norm(x, ord=3), lambda a: [mpmath.norm(list(a), 3)]),
    "fft": (lambda x: fft.fft(x[0]), transform),
}


@pytest.mark.parametrize("dtype", [np.longdouble, np.clongdouble])
@pytest.mark.parametrize("name", CASES)
def test_in_longdouble(name, dtype):
    reference, truth = CASES[name]
    real, imaginary = np.random.default_rng(0).standard_normal((2, 7, 7))
    x = (real + 1j * imaginary if dtype == np.clongdouble else real).astype(dtype)
    with mpmath.workprec(200):
        expected = list(truth(mpmath.matrix([[exact(value) for value in row] for row in x])))
        errors = [abs(exact(got) - want) for got, want in zip(np.ravel(reference(x)), expected, strict=True)]
        assert max(errors) <= CLOSE * max(map(abs, expected))
