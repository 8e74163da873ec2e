"""MindSpore's linear algebra and Fourier transforms."""

from typing import Any

from opconform.backends.lazy import Lazy
from opconform.backends.mindspore.table import direct, dtype_named, kernel, some_axes, total_dtype

mnp = Lazy("mindspore.numpy")
ops = Lazy("mindspore.ops")

direct("linalg.outer:outer linalg.det:det linalg.slogdet:slogdet linalg.inv:inverse")
direct("linalg.eig:eig linalg.eigvals:eigvals")


def _along_axis(name: str) -> Any:
    def transform(x: Any, *, n: int | None, axis: int, norm: str) -> Any:
        return getattr(ops, name)(x, n, axis, norm)

    return transform


def _over_axes(name: str) -> Any:
    def transform(x: Any, *, s: Any, axes: Any, norm: str) -> Any:
        if s is not None and -1 in s:
            raise NotImplementedError("Each length is positive.")
        return getattr(ops, name)(x, s, axes, norm)

    return transform


def _frequencies(name: str) -> Any:
    def frequencies(*, n: int, d: float, dtype: str | None) -> Any:
        return getattr(ops, name)(n, d, dtype_named(dtype))

    return frequencies


def _shifting(name: str) -> Any:
    def shift(x: Any, *, axes: Any) -> Any:
        return getattr(ops, name)(x, some_axes(axes))

    return shift


for _make, _names in (
    (_along_axis, "fft ifft rfft irfft hfft ihfft"),
    (_over_axes, "fftn ifftn rfftn irfftn"),
    (_frequencies, "fftfreq rfftfreq"),
    (_shifting, "fftshift ifftshift"),
):
    for _name in _names.split():
        kernel(f"fft.{_name}")(_make(_name))


@kernel("linalg.cross")
def cross(x1: Any, x2: Any, *, axis: int) -> Any:
    if x1.shape != x2.shape:
        raise NotImplementedError("ops.cross does not broadcast.")
    return ops.cross(x1, x2, axis)


@kernel("linalg.diagonal")
def diagonal(x: Any, *, offset: int) -> Any:
    return ops.diagonal(x, offset, -2, -1)


@kernel("linalg.trace")
def trace(x: Any, *, offset: int, dtype: str | None) -> Any:
    return mnp.trace(x, offset, -2, -1, total_dtype(x, dtype))


@kernel("linalg.vector_norm")
def vector_norm(x: Any, *, axis: Any, keepdims: bool, ord: Any) -> Any:
    return ops.vector_norm(x, ord, some_axes(axis), keepdims)


@kernel("linalg.matrix_norm")
def matrix_norm(x: Any, *, keepdims: bool, ord: Any) -> Any:
    return ops.matrix_norm(x, ord, (-2, -1), keepdims)


@kernel("linalg.matrix_power")
def matrix_power(x: Any, *, n: int) -> Any:
    return ops.matrix_power(x, n)


@kernel("linalg.pinv")
def pinv(x: Any, *, rtol: Any) -> Any:
    return ops.pinv(x, rtol=rtol)


@kernel("linalg.solve")
def solve(x1: Any, x2: Any) -> Any:
    if x2.ndim > 1 and x1.shape[:-2] == x2.shape[:-2]:
        return ops.matrix_solve(x1, x2)
    if x1.ndim > 2 or x2.ndim > 1:
        raise NotImplementedError("ops.matrix_solve does not broadcast.")
    return ops.matrix_solve(x1, x2.expand_dims(1)).squeeze(1)


@kernel("linalg.cholesky")
def cholesky(x: Any, *, upper: bool) -> Any:
    return ops.cholesky(x, upper)


@kernel("linalg.qr")
def qr(x: Any, *, mode: str) -> Any:
    return ops.qr(x, mode)


@kernel("linalg.svd")
def svd(x: Any, *, full_matrices: bool) -> Any:
    s, u, v = ops.svd(x, full_matrices)
    return u, s, (ops.conj(v) if ops.is_complex(v) else v).swapaxes(-1, -2)


@kernel("linalg.svdvals")
def svdvals(x: Any) -> Any:
    return ops.svd(x, compute_uv=False)
