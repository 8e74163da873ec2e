"""Elementwise operators, reductions, linear algebra and new arrays, as ONNX's nodes."""

from functools import partial
from typing import Any

import numpy as np

from opconform.backend import Function
from opconform.backends.framework import needs
from opconform.backends.onnxruntime.base import adapter
from opconform.backends.onnxruntime.nodes import element_type, ints, node, onnx


def plain(kind: str, fixed: dict[str, Any], /, *tensors: Any) -> Any:
    return node(kind, *tensors, **fixed)


def direct(op: str, kind: str, **fixed: Any) -> None:
    """A node that takes the operator's tensors as they come."""
    adapter.native(op)(partial(plain, kind, fixed))


_SAME = """Abs Acos Acosh Add Asin Asinh Atan Atanh Ceil Cos Cosh Equal Erf Exp Floor Greater IsInf IsNaN
Less Log Mish Pow Reciprocal Relu Round Selu Sigmoid Sign Sin Sinh Softplus Sqrt Tan Tanh Where"""
_RENAMED = {
    "divide": "Div",
    "greater_equal": "GreaterOrEqual",
    "hard_swish": "HardSwish",
    "less_equal": "LessOrEqual",
    "linalg.det": "Det",
    "logical_and": "And",
    "logical_not": "Not",
    "logical_or": "Or",
    "logical_xor": "Xor",
    "maximum": "Max",
    "minimum": "Min",
    "multiply": "Mul",
    "negative": "Neg",
    "positive": "Identity",
    "remainder": "Mod",
    "silu": "Swish",
    "subtract": "Sub",
}
for _op, _kind in ({kind.lower(): kind for kind in _SAME.split()} | _RENAMED).items():
    direct(_op, _kind)
direct("fmod", "Mod", fmod=1)
direct("bitwise_left_shift", "BitShift", direction="LEFT")
direct("bitwise_right_shift", "BitShift", direction="RIGHT")
direct("hard_sigmoid", "HardSigmoid", alpha=1 / 6)
direct("linalg.inv", "Inverse", domain="com.microsoft")


def bitwise(kind: str, /, *tensors: Any) -> Any:
    return node(kind if tensors[0].dtype == bool else f"Bitwise{kind}", *tensors)


for _op, _kind in {"and": "And", "or": "Or", "xor": "Xor", "invert": "Not"}.items():
    adapter.native(f"bitwise_{_op}")(partial(bitwise, _kind))


@adapter.composed("not_equal")
def not_equal(x1: Any, x2: Any) -> Any:
    return node("Not", node("Equal", x1, x2))


@adapter.composed("isfinite")
def isfinite(x: Any) -> Any:
    return node("Not", node("Or", node("IsInf", x), node("IsNaN", x)))


@adapter.composed("square")
def square(x: Any) -> Any:
    return node("Mul", x, x)


@adapter.composed("rsqrt")
def rsqrt(x: Any) -> Any:
    return node("Reciprocal", node("Sqrt", x))


@adapter.native("clip")
def clip(x: Any, *, min: Any, max: Any) -> Any:
    needs(np.ndim(min) == np.ndim(max) == 0, "Clip's bounds are scalars")
    return node("Clip", x, min, max)


@adapter.native("astype")
def astype(x: Any, *, dtype: str) -> Any:
    return node("Cast", x, to=element_type(dtype))


def reduce(kind: str, x: Any, *, axis: Any, keepdims: bool) -> Any:
    axes = None if axis is None else ints(axis)
    return node(f"Reduce{kind}", x, axes, keepdims=keepdims, noop_with_empty_axes=axis is not None)


def in_result_dtype(x: Any, dtype: str | None) -> Any:
    """ONNX's reductions keep their dtype. Casting first would test another dtype's kernel."""
    default = x.dtype if x.dtype.kind not in "iu" else f"{x.dtype.kind}8"
    needs(np.dtype(dtype or default) == x.dtype, "a reduction has the dtype of its input")
    return x


def accumulate(kind: str, x: Any, *, axis: Any, dtype: str | None, keepdims: bool) -> Any:
    return reduce(kind, in_result_dtype(x, dtype), axis=axis, keepdims=keepdims)


def scan(kind: str, x: Any, *, axis: int | None, dtype: str | None) -> Any:
    return node(kind, in_result_dtype(x, dtype), np.array(axis or 0))


def arg_reduce(kind: str, x: Any, *, axis: int | None, keepdims: bool) -> Any:
    if axis is None:
        return node(kind, x.reshape(-1)).reshape((1,) * x.ndim if keepdims else ())
    return node(kind, x, axis=axis, keepdims=keepdims)


_ALONG_AXES: list[tuple[Function, dict[str, str]]] = [
    (reduce, {"max": "Max", "min": "Min", "any": "Max", "all": "Min", "mean": "Mean"}),
    (reduce, {"logsumexp": "LogSumExp"}),
    (accumulate, {"sum": "Sum", "prod": "Prod"}),
    (scan, {"cumulative_sum": "CumSum", "cumulative_prod": "CumProd"}),
    (arg_reduce, {"argmax": "ArgMax", "argmin": "ArgMin"}),
]
for _kernel, _kinds in _ALONG_AXES:
    for _op, _kind in _kinds.items():
        adapter.native(_op)(partial(_kernel, _kind))


@adapter.native("linalg.vector_norm")
def vector_norm(x: Any, *, axis: Any, keepdims: bool, ord: int) -> Any:
    return reduce(f"L{ord:g}", x, axis=axis, keepdims=keepdims)


@adapter.native("top_k")
def top_k(x: Any, *, k: int, axis: int, largest: bool, sorted: bool) -> Any:
    return node("TopK", x, ints(k), outputs=2, axis=axis, largest=largest, sorted=sorted)


def ordered(output: int, x: Any, *, axis: int, descending: bool) -> Any:
    """TopK puts the lower index first among equals, so it is stable."""
    return top_k(x, k=x.shape[axis], axis=axis, largest=descending, sorted=True)[output]


adapter.native("sort")(partial(ordered, 0))
adapter.native("argsort")(partial(ordered, 1))


@adapter.native("nonzero")
def nonzero(x: Any) -> Any:
    return tuple(node("NonZero", x))


def unique(wanted: tuple[int, ...], x: Any) -> Any:
    values, indices, inverse, counts = node("Unique", x, outputs=4)
    results = values, indices, inverse.reshape(x.shape), counts
    return (values, *(results[i] for i in wanted)) if wanted else values


for _op, _wanted in {"values": (), "counts": (3,), "inverse": (2,), "all": (1, 2, 3)}.items():
    adapter.native(f"unique_{_op}")(partial(unique, _wanted))


@adapter.native("matrix_transpose")
def matrix_transpose(x: Any) -> Any:
    return node("Transpose", x, perm=[*range(x.ndim - 2), x.ndim - 1, x.ndim - 2])


@adapter.native("matmul")
def matmul(a: Any, b: Any, *, transpose_a: bool, transpose_b: bool) -> Any:
    return node(
        "MatMul", matrix_transpose(a) if transpose_a else a, matrix_transpose(b) if transpose_b else b
    )


@adapter.native("einsum")
def einsum(operands: Any, *, equation: str) -> Any:
    terms = equation.partition("->")[0].replace(" ", "").split(",")
    spans = {x.ndim - len(term) for term, x in zip(terms, operands, strict=False) if "..." in term}
    needs(len(spans) <= 1, "every ellipsis stands for the same number of axes")
    return node("Einsum", *operands, equation=equation)


def dft(inverse: bool, onesided: bool, x: Any, *, n: int | None, axis: int) -> Any:
    """ONNX keeps the parts of a complex number on a last axis, which has length 1 for a real one."""
    parts = np.stack([x.real, x.imag], -1) if x.dtype.kind == "c" else x[..., None]
    length, at = None if n is None else np.array(n), np.array(range(x.ndim)[axis])
    y = node("DFT", parts, length, at, inverse=inverse, onesided=onesided)
    return (y if y.shape[-1] == 1 else y.view(np.result_type(y, np.complex64)))[..., 0]


for _op in ("fft", "ifft", "rfft", "irfft"):
    adapter.native(f"fft.{_op}")(partial(dft, "i" in _op, "r" in _op))


@adapter.native("arange")
def arange(*, start: Any, stop: Any, step: Any, dtype: str) -> Any:
    given = (0, start, step) if stop is None else (start, stop, step)
    held = [np.array(number).astype(dtype) for number in given]
    needs(
        [one.item() for one in held] == list(given), "Range's start, limit and step have the result's dtype"
    )
    return node("Range", *held)


@adapter.native("full")
def full(*, shape: Any, fill_value: Any, dtype: str) -> Any:
    return node(
        "ConstantOfShape", ints(shape), value=onnx.numpy_helper.from_array(np.array([fill_value], dtype))
    )


@adapter.native("eye")
def eye(*, n_rows: int, n_cols: int | None, k: int, dtype: str) -> Any:
    return node("EyeLike", np.zeros((n_rows, n_rows if n_cols is None else n_cols), dtype), k=k)


def triangle(upper: bool, x: Any, *, k: int) -> Any:
    return node("Trilu", x, np.array(k), upper=upper)


adapter.native("tril")(partial(triangle, False))
adapter.native("triu")(partial(triangle, True))
