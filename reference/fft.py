"""The array API's Fourier transforms, each defined by the complex transform along one axis."""

from collections.abc import Sequence
from math import prod

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from opconform.reference.steps import Array

__all__ = [
    "fft",
    "fftfreq",
    "fftn",
    "fftshift",
    "hfft",
    "ifft",
    "ifftn",
    "ifftshift",
    "ihfft",
    "irfft",
    "irfftn",
    "rfft",
    "rfftfreq",
    "rfftn",
]

Ints = Sequence[int] | None
# The power of the number of points that divides a forward transform. The inverse takes the rest.
_SHARES = {"backward": 0.0, "ortho": 0.5, "forward": 1.0}


def resized(x: Array, length: int, axis: int) -> Array:
    """A copy that is cut, or padded with zeros, at the end of `axis`."""
    axis %= x.ndim
    y = np.zeros((*x.shape[:axis], length, *x.shape[axis + 1 :]), x.dtype)
    kept = (*[slice(None)] * axis, slice(min(length, x.shape[axis])))
    y[kept] = x[kept]
    return y


def lengths(shape: tuple[int, ...], s: Ints, axes: Ints, *, halved: bool = False) -> dict[int, int]:
    """The number of points by axis. With `halved`, the input holds half of the last of those axes."""
    axes = normalize_axis_tuple(tuple(range(len(shape)) if axes is None else axes), len(shape))
    points = {a: shape[a] if n == -1 else n for a, n in zip(axes, s or [-1] * len(axes), strict=True)}
    if halved and axes and s is None:
        points[axes[-1]] = 2 * (shape[axes[-1]] - 1)
    if min(points.values(), default=0) < 1:
        raise NotImplementedError("The standard does not settle a transform of no points.")
    return points


def _transform(x: Array, points: dict[int, int], norm: str, *, inverse: bool) -> Array:
    """`sum(x[j] * exp(-2 pi i j k / n))` along each axis. The inverse has the other sign."""
    y = (x.conj() if inverse else x).astype(np.result_type(x, np.complex64), copy=False)
    for axis, n in points.items():
        y = np.fft.fft(y if y.shape[axis] == n else resized(y, n, axis), axis=axis)
    share = 1 - _SHARES[norm] if inverse else _SHARES[norm]
    if share:
        y = y / y.real.dtype.type(prod(points.values())) ** share
    return y.conj() if inverse else y


def fftn(x: Array, *, s: Ints = None, axes: Ints = None, norm: str = "backward") -> Array:
    """The discrete Fourier transform over `axes`, each cut or padded to its entry in `s`. -1 keeps one."""
    return _transform(x, lengths(x.shape, s, axes), norm, inverse=False)


def ifftn(x: Array, *, s: Ints = None, axes: Ints = None, norm: str = "backward") -> Array:
    """The inverse of `fftn`."""
    return _transform(x, lengths(x.shape, s, axes), norm, inverse=True)


def rfftn(x: Array, *, s: Ints = None, axes: Ints = None, norm: str = "backward") -> Array:
    """`fftn` of a real tensor, with only the frequencies from zero up along the last of `axes`."""
    points = lengths(x.shape, s, axes)
    axis, n = list(points.items())[-1]
    return resized(_transform(x, points, norm, inverse=False), n // 2 + 1, axis)


def irfftn(x: Array, *, s: Ints = None, axes: Ints = None, norm: str = "backward") -> Array:
    """The inverse of `rfftn`, for a spectrum that a real tensor could have. `s` is the output's size."""
    points = lengths(x.shape, s, axes, halved=True)
    axis, n = list(points.items())[-1]
    half = resized(x, n // 2 + 1, axis)
    # Each frequency stands for its mirror image too, but for zero and Nyquist, which are their own.
    mirrored = half.swapaxes(axis, 0)[1 : (n + 1) // 2]
    mirrored += mirrored
    return _transform(half, points, norm, inverse=True).real


def _one(n: int | None) -> Ints:
    return None if n is None else (n,)


def fft(x: Array, *, n: int | None = None, axis: int = -1, norm: str = "backward") -> Array:
    """The discrete Fourier transform along `axis`, which is first cut or padded with zeros to `n` points."""
    return fftn(x, s=_one(n), axes=(axis,), norm=norm)


def ifft(x: Array, *, n: int | None = None, axis: int = -1, norm: str = "backward") -> Array:
    """The inverse of `fft`."""
    return ifftn(x, s=_one(n), axes=(axis,), norm=norm)


def rfft(x: Array, *, n: int | None = None, axis: int = -1, norm: str = "backward") -> Array:
    """The first `n // 2 + 1` frequencies of a real tensor's `fft`."""
    return rfftn(x, s=_one(n), axes=(axis,), norm=norm)


def irfft(x: Array, *, n: int | None = None, axis: int = -1, norm: str = "backward") -> Array:
    """The inverse of `rfft`, of `n` points or `2 * (length - 1)`. The zero and Nyquist terms are real."""
    return irfftn(x, s=_one(n), axes=(axis,), norm=norm)


_OPPOSITE = {"backward": "forward", "ortho": "ortho", "forward": "backward"}


def hfft(x: Array, *, n: int | None = None, axis: int = -1, norm: str = "backward") -> Array:
    """The real `fft` of a Hermitian signal of `n` points, given its first half."""
    return irfft(x.conj(), n=n, axis=axis, norm=_OPPOSITE[norm])


def ihfft(x: Array, *, n: int | None = None, axis: int = -1, norm: str = "backward") -> Array:
    """The inverse of `hfft`: the first `n // 2 + 1` points of a real tensor's `ifft`."""
    return rfft(x, n=n, axis=axis, norm=_OPPOSITE[norm]).conj()


def _frequencies(cycles: Array, n: int, d: float, dtype: str | None) -> Array:
    return np.asarray(cycles / (n * np.longdouble(d)), dtype or "float64")


def fftfreq(*, n: int, d: float = 1.0, dtype: str | None = None) -> Array:
    """The frequencies of `fft` for samples `d` apart: from zero up, then the negative ones, Nyquist first."""
    return _frequencies((np.arange(n) + n // 2) % n - n // 2, n, d, dtype)


def rfftfreq(*, n: int, d: float = 1.0, dtype: str | None = None) -> Array:
    """The frequencies of `rfft` for samples `d` apart. Nyquist is positive."""
    return _frequencies(np.arange(n // 2 + 1), n, d, dtype)


def _rotated(x: Array, axes: int | Ints, direction: int) -> Array:
    for axis in normalize_axis_tuple(range(x.ndim) if axes is None else axes, x.ndim):
        n = x.shape[axis]
        x = x.take(np.arange(n) - direction * (n // 2), axis, mode="wrap")
    return x


def fftshift(x: Array, *, axes: int | Ints = None) -> Array:
    """Moves the first element of each of `axes` to index `length // 2`, and the others along with it."""
    return _rotated(x, axes, 1)


def ifftshift(x: Array, *, axes: int | Ints = None) -> Array:
    """The inverse of `fftshift`, from which it differs at odd lengths."""
    return _rotated(x, axes, -1)
