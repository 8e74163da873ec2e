"""Fourier transforms: other right algorithms pass, and plausible wrong kernels fail."""

import numpy as np
import pytest
import scipy.fft
from numpy import fft

import opconform
from opconform.names import DEFAULT_ASPECTS


def exact(n):
    return np.exp(-2j * np.pi * np.arange(n // 2) / n).astype(np.complex64)


def in_half(n):
    return exact(n).view(np.float32).astype(np.float16).astype(np.float32).view(np.complex64)


def by_recurrence(n):
    steps = np.full(n // 2, np.exp(-2j * np.pi / n), np.complex64)
    steps[0] = 1
    return np.cumprod(steps)


def radix_two(twiddles):
    def transform(x):
        n = x.shape[-1]
        if n % 2:
            return fft.fft(x)
        even, odd = transform(np.stack([x[..., ::2], x[..., 1::2]]))
        return np.concatenate([even + twiddles(n) * odd, even - twiddles(n) * odd], axis=-1)

    return transform


def two_for_one(x):
    """Rows `i` and `i + 1` share one complex transform, and with it any NaN."""
    z = fft.fft(x + 1j * np.roll(x, 1, 0)) if x.ndim > 1 else fft.fft(x)
    return ((z + np.roll(z[..., ::-1], 1, -1).conj()) / 2)[..., : x.shape[-1] // 2 + 1]


def last_wrong(x):
    y = fft.fft(x)
    y[(-1,) * y.ndim] *= 1.01
    return y


def scaled_by_the_input(x, n, norm):
    y = fft.ifft(x, n, norm="forward")
    return y / x.shape[-1] ** {"backward": 1, "ortho": 0.5, "forward": 0}[norm]


def padded_in_front(x, n):
    return fft.fft(np.pad(x, [(0, 0)] * (x.ndim - 1) + [(max(0, (n or 0) - x.shape[-1]), 0)]), n)


def mirrored(x, n):
    """A complex transform of the whole spectrum, whose imaginary part is added and so has to vanish."""
    n = n or 2 * (x.shape[-1] - 1)
    half = np.pad(x, [(0, 0)] * (x.ndim - 1) + [(0, n)])[..., : n // 2 + 1]
    y = fft.ifft(np.concatenate([half, half[..., 1 : (n + 1) // 2][..., ::-1].conj()], axis=-1))
    return y.real + y.imag


def halved_axis_last(x, s, axes):
    """Right only for a real signal's spectrum, in which zero and Nyquist leave no imaginary part."""
    axes = list(range(x.ndim) if axes is None else axes)
    rest = fft.ifftn(x, s and s[:-1], axes[:-1]) if axes[:-1] else x
    return np.moveaxis(mirrored(np.moveaxis(rest, axes[-1], -1), s and s[-1]), -1, axes[-1])


RIGHT = {
    "radix two": ("fft.fft", radix_two(exact)),
    "SciPy's": ("fft.hfft", lambda x, n, axis, norm: scipy.fft.hfft(x, n, axis, norm)),
    "the whole spectrum": ("fft.irfft", mirrored),
    "the whole spectrum, on several axes": ("fft.irfftn", halved_axis_last),
    "a complex transform, cut": ("fft.rfft", lambda x: fft.fft(x)[..., : x.shape[-1] // 2 + 1]),
}

WRONG = {
    "zeros": ("fft.fft", "values", lambda x: np.zeros_like(x)),
    "NaN": ("fft.fft", "values", lambda x: np.full_like(x, np.nan)),
    "a last element wrong": ("fft.fft", "values", last_wrong),
    "the other sign": ("fft.fft", "values", lambda x: fft.ifft(x, norm="forward")),
    "half twiddles": ("fft.fft", "large", radix_two(in_half)),
    "twiddles by recurrence": ("fft.fft", "large", radix_two(by_recurrence)),
    "norm ignored": ("fft.fft", "values", lambda x, norm: fft.fft(x)),
    "padded in front": ("fft.fft", "values", padded_in_front),
    "NaN read as zero": ("fft.fft", "nan", lambda x: fft.fft(np.nan_to_num(x))),
    "subnormals flushed": ("fft.fft", "subnormal", lambda x: fft.fft(np.where(abs(x) < 2.0**-126, 0, x))),
    "scaled by the input's length": ("fft.ifft", "values", scaled_by_the_input),
    "NaN leaks between rows": ("fft.rfft", "nan", two_for_one),
    "no conjugate": ("fft.hfft", "values", lambda x: fft.irfft(x, norm="forward")),
    "axes sorted": (
        "fft.rfftn",
        "values",
        lambda x, axes: fft.rfftn(x, axes=axes and sorted(a % x.ndim for a in axes)),
    ),
    "the forward shift": ("fft.ifftshift", "values", lambda x, axes: fft.fftshift(x, axes)),
    "a positive Nyquist": (
        "fft.fftfreq",
        "values",
        lambda n, dtype: -fft.fftfreq(n)[-np.arange(n)].astype(dtype),
    ),
}


def dtypes(op):
    return ["float32" if op in ("fft.rfft", "fft.rfftn", "fft.fftfreq") else "complex64"]


@pytest.mark.parametrize("name", RIGHT)
def test_another_algorithm_passes(name):
    op, kernel = RIGHT[name]
    without = ["layout", *([] if name == "radix two" else ["large"])]
    (result,) = opconform.check(op, kernel, dtypes=dtypes(op), without=without)
    assert result.cases > 100


@pytest.mark.parametrize("name", WRONG)
def test_a_wrong_kernel_fails(name):
    op, aspect, kernel = WRONG[name]
    with pytest.raises(AssertionError) as caught:
        opconform.check(op, kernel, dtypes=dtypes(op), without=[a for a in DEFAULT_ASPECTS if a != aspect])
    (failure,) = caught.value.results[0].failures
    assert (failure.aspect, failure.kind) == (aspect, "mismatch")
    assert "dtype is" not in failure.message
