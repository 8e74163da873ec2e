"""ONNX's array operators as ours.

A translation takes the node's outputs, then its inputs and attributes under ONNX's names and defaults. It may
move elements about, but computes no value that the reference is to give.
"""

from functools import partial
from math import prod

import numpy as np

from opconform import dtypes as dt

from .onnx_calls import DTYPE, UNJUDGED, ints, needs, ours, pairs


def alike(name, ys, *xs):
    needs(len({x.dtype for x in xs}) == 1, DTYPE)
    return ours(name, ys[0], *xs)


def variadic(binary, reduction, ys, *xs):
    if binary and len(xs) == 2:
        return ours(binary, ys[0], *xs)
    return ours(reduction, ys[0], np.stack(xs), axis=0)


def divide(ys, a, b):
    if dt.is_inexact(a.dtype):
        return ours("divide", ys[0], a, b)
    # Truncation is the floor only where no quotient is negative.
    needs((a >= 0).all() and (b > 0).all())
    return ours("floor_divide", ys[0], a, b)


def bit_shift(ys, x, counts, *, direction):
    needs(((counts >= 0) & (counts < 8 * x.itemsize)).all(), UNJUDGED)
    return ours(f"bitwise_{direction.lower()}_shift", ys[0], x, counts)


def is_inf(ys, x, *, detect_negative=1, detect_positive=1):
    needs(detect_negative and detect_positive)
    return ours("isinf", ys[0], x)


def cast(ys, x, like=None, **_):
    """The attributes name the result's dtype, or apply to 8-bit floats alone."""
    needs(ys[0].dtype.name in dt.ALL, DTYPE)
    return ours("astype", ys[0], x, dtype=ys[0].dtype.name)


def reduce(name, ys, x, axes=(), *, keepdims=1, noop_with_empty_axes=0, **fixed):
    axis = ints(axes) or (() if noop_with_empty_axes else None)
    if x.dtype == bool:
        name = {"max": "any", "min": "all"}[name]
    needs(ys[0].size == 0 or x.size or name not in ("max", "min"), UNJUDGED)
    return ours(name, ys[0], x, axis=axis, keepdims=bool(keepdims), **fixed)


def arg_reduce(name, ys, x, *, axis=0, keepdims=1, select_last_index=0):
    needs(not select_last_index)
    return ours(name, ys[0], x, axis=axis, keepdims=bool(keepdims))


def scan(name, ys, x, axis, *, exclusive=0, reverse=0):
    axis, y = axis.item(), ys[0]
    if reverse:
        x, y = np.flip(x, axis), np.flip(y, axis)
    if exclusive:
        x = np.delete(x, -1, axis)
    return ours(name, y, x, axis=axis, dtype=x.dtype.name, include_initial=bool(exclusive))


def top_k(ys, x, k, *, axis=-1, largest=1, sorted=1):
    return ours("top_k", tuple(ys), x, k=k.item(), axis=axis, largest=bool(largest), sorted=bool(sorted))


def unique(ys, x, *, axis=None, sorted=1):
    needs(axis is None)
    if len(ys) == 1:
        return ours("unique_values", ys[0], x)
    values, indices, inverse, counts = ys
    return ours("unique_all", (values, indices, inverse.reshape(x.shape), counts), x)


def reshape(ys, x, shape, *, allowzero=0):
    lengths = tuple(n if n or allowzero else x.shape[i] for i, n in enumerate(ints(shape)))
    return ours("reshape", ys[0], x, shape=lengths)


def pad(ys, x, pads, value=None, axes=None, *, mode="constant"):
    needs((pads >= 0).all(), UNJUDGED)
    paddings = [(0, 0)] * x.ndim
    for axis, pair in zip(range(x.ndim) if axes is None else axes, pairs(pads), strict=True):
        paddings[axis] = pair
    fill = 0 if value is None else value.item()
    return ours("pad", ys[0], x, paddings=tuple(paddings), mode=mode, value=fill)


def depth_to_space(ys, x, *, blocksize, mode="DCR"):
    needs(mode == "CRD")
    return ours("pixel_shuffle", ys[0], x, upscale_factor=blocksize)


def split_to_sequence(ys, x, split=None, *, axis=0, keepdims=1):
    needs(split is None and not keepdims)
    return ours("unstack", tuple(ys[0]), x, axis=axis)


def gather(ys, x, indices, *, axis=0):
    shape = list(x.shape)
    shape[axis] = indices.size
    return ours("take", ys[0].reshape(shape), x, indices.ravel(), axis=axis)


def scatter_elements(ys, x, indices, updates, *, axis=0, reduction="none"):
    needs(reduction == "add" and indices.size == indices.shape[axis])
    return ours("scatter_add", ys[0], x, indices.ravel(), updates, axis=axis)


def scatter_nd(ys, x, indices, updates, *, reduction="none"):
    needs(reduction == "add" and indices.shape[1:] == (1,))
    return ours("scatter_add", ys[0], x, indices.ravel(), updates)


def one_hot(ys, indices, depth, values, *, axis=-1):
    needs(((indices >= 0) & (indices < depth)).all(), UNJUDGED)
    hot = (ys[0] == values[1]).astype(values.dtype)
    return ours(
        "one_hot", hot, indices.astype(np.int64), num_classes=int(depth), axis=axis, dtype=values.dtype.name
    )


def gemm(ys, a, b, c=None, *, alpha=1.0, beta=1.0, transA=0, transB=0):
    needs(alpha == beta == 1)
    if c is None:
        return ours("matmul", ys[0], a, b, transpose_a=bool(transA), transpose_b=bool(transB))
    weight = b if transB else b.T
    needs(prod(c.shape[:-1]) == 1)
    bias = np.broadcast_to(c.ravel(), len(weight))
    return ours("dense", ys[0], a.mT if transA else a, weight, bias=bias)


def _complex(x):
    """ONNX keeps the parts on a last axis, of length 1 for a real tensor."""
    return x[..., 0] if x.shape[-1] == 1 else x[..., 0] + 1j * x[..., 1]


def dft(ys, x, length=None, at=None, *, axis=1, inverse=0, onesided=0):
    name, x = f"fft.{'i' * inverse}{'r' * onesided}fft", _complex(x)
    x = x if onesided else x + 0j
    n = None if length is None else length.item()
    return ours(name, _complex(ys[0]), x, n=n, axis=axis if at is None else at.item())


_SAME = "Abs Acos Acosh Add Asin Asinh Atan Atanh Ceil Cos Cosh Equal Erf Exp Expm1 Floor Greater IsNaN Less "
_SAME += "Log Log1p MatMul Pow Reciprocal Round Sign Sin Sinh Sqrt Tan Tanh"
_RENAMED = {
    "And": "logical_and",
    "BitwiseAnd": "bitwise_and",
    "BitwiseNot": "bitwise_invert",
    "BitwiseOr": "bitwise_or",
    "BitwiseXor": "bitwise_xor",
    "Det": "linalg.det",
    "GreaterOrEqual": "greater_equal",
    "LessOrEqual": "less_equal",
    "Mul": "multiply",
    "Neg": "negative",
    "Not": "logical_not",
    "Or": "logical_or",
    "Sub": "subtract",
    "Xor": "logical_xor",
}

TRANSLATIONS = {
    **{kind: partial(alike, kind.lower()) for kind in _SAME.split()},
    **{kind: partial(alike, name) for kind, name in _RENAMED.items()},
    **{f"Reduce{kind}": partial(reduce, kind.lower()) for kind in ("LogSumExp", "Max", "Mean", "Min")},
    **{f"Reduce{kind}": partial(reduce, kind.lower()) for kind in ("Prod", "Sum")},
    **{f"ReduceL{order}": partial(reduce, "linalg.vector_norm", ord=order) for order in (1, 2)},
    "ArgMax": partial(arg_reduce, "argmax"),
    "ArgMin": partial(arg_reduce, "argmin"),
    "BitShift": bit_shift,
    "Cast": cast,
    "CastLike": cast,
    "Clip": lambda ys, x, low=None, high=None: ours("clip", ys[0], x, min=low, max=high),
    "Concat": lambda ys, *xs, axis: ours("concat", ys[0], list(xs), axis=axis),
    "ConstantOfShape": lambda ys, shape, *, value: ours(
        "full", ys[0], shape=ints(shape), fill_value=value.item(), dtype=value.dtype.name
    ),
    "CumProd": partial(scan, "cumulative_prod"),
    "CumSum": partial(scan, "cumulative_sum"),
    "DFT": dft,
    "DepthToSpace": depth_to_space,
    "Div": divide,
    "Einsum": lambda ys, *xs, equation: ours("einsum", ys[0], list(xs), equation=equation),
    "Expand": lambda ys, x, shape: ours(
        "broadcast_to", ys[0], x, shape=np.broadcast_shapes(x.shape, ints(shape))
    ),
    "EyeLike": lambda ys, x, *, k=0, dtype=None: ours(
        "eye", ys[0], n_rows=x.shape[0], n_cols=x.shape[1], k=k, dtype=ys[0].dtype.name
    ),
    "Flatten": lambda ys, x, *, axis=1: ours("reshape", ys[0], x, shape=(prod(x.shape[:axis]), -1)),
    "Gather": gather,
    "GatherElements": lambda ys, x, indices, *, axis=0: ours("take_along_axis", ys[0], x, indices, axis=axis),
    "Gemm": gemm,
    "IsInf": is_inf,
    "Max": partial(variadic, "maximum", "max"),
    "Mean": partial(variadic, None, "mean"),
    "Min": partial(variadic, "minimum", "min"),
    "Mod": lambda ys, a, b, *, fmod=0: ours("fmod" if fmod else "remainder", ys[0], a, b),
    "NonZero": lambda ys, x: ours("nonzero", tuple(ys[0]), x),
    "OneHot": one_hot,
    "Pad": pad,
    "Range": lambda ys, start, stop, step: ours(
        "arange", ys[0], start=start.item(), stop=stop.item(), step=step.item(), dtype=start.dtype.name
    ),
    "Reshape": reshape,
    "ScatterElements": scatter_elements,
    "ScatterND": scatter_nd,
    "SplitToSequence": split_to_sequence,
    "Squeeze": lambda ys, x, axes: ours("squeeze", ys[0], x, axis=ints(axes)),
    "Sum": partial(variadic, "add", "sum"),
    "Tile": lambda ys, x, repeats: ours("tile", ys[0], x, repetitions=ints(repeats)),
    "TopK": top_k,
    "Transpose": lambda ys, x, *, perm=None: ours(
        "permute_dims", ys[0], x, axes=tuple(perm or range(x.ndim)[::-1])
    ),
    "Trilu": lambda ys, x, k=0, *, upper=1: ours("triu" if upper else "tril", ys[0], x, k=int(k)),
    "Unique": unique,
    "Unsqueeze": lambda ys, x, axes: ours("expand_dims", ys[0], x, axis=ints(axes)),
    "Where": lambda ys, *xs: ours("where", ys[0], *xs),
}
