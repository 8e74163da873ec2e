"""MindSpore's products, normalisations and losses."""

from typing import Any

from opconform.backends.lazy import Lazy
from opconform.backends.mindspore.table import kernel
from opconform.backends.mindspore.windows import with_weights

ms = Lazy("mindspore")
mnp = Lazy("mindspore.numpy")
nn = Lazy("mindspore.nn")
ops = Lazy("mindspore.ops")


@kernel("matmul")
def matmul(a: Any, b: Any, *, transpose_a: bool, transpose_b: bool) -> Any:
    if a.ndim == 2 and b.ndim == 2:
        return ops.MatMul(transpose_a, transpose_b)(a, b)
    return ops.matmul(a.swapaxes(-1, -2) if transpose_a else a, b.swapaxes(-1, -2) if transpose_b else b)


def _dense_layer(shape: Any, own: Any) -> Any:
    return nn.Dense(shape[1], shape[0], "zeros", "zeros", **own)


@kernel("dense", layer=lambda finish: with_weights(_dense_layer, finish))
def dense(x: Any, weight: Any, *, bias: Any) -> Any:
    return ops.dense(x, weight, bias)


@kernel("tensordot")
def tensordot(x1: Any, x2: Any, *, axes: Any) -> Any:
    return ops.tensor_dot(x1, x2, axes)


@kernel("vecdot")
def vecdot(x1: Any, x2: Any, *, axis: int) -> Any:
    return ops.vecdot(x1, x2, axis=axis)


def _affine(x: Any, axis: int, weight: Any, bias: Any) -> Any:
    """These operators always take both, and their layers fill in ones and zeros like this."""
    length = (x.shape[axis],)
    return (
        ops.ones(length, x.dtype) if weight is None else weight,
        ops.zeros(length, x.dtype) if bias is None else bias,
    )


@kernel("layer_norm")
def layer_norm(x: Any, *, weight: Any, bias: Any, epsilon: float) -> Any:
    return ops.LayerNorm(-1, -1, epsilon)(x, *_affine(x, -1, weight, bias))[0]


@kernel("group_norm")
def group_norm(x: Any, *, groups: int, weight: Any, bias: Any, epsilon: float) -> Any:
    return ops.group_norm(x, groups, weight, bias, epsilon)


@kernel("batch_norm", ranks=[2, 4])
def batch_norm(
    x: Any, *, weight: Any, bias: Any, epsilon: float, mean: Any = None, variance: Any = None
) -> Any:
    training = mean is None
    variance, mean = _affine(x, 1, variance, mean)
    return ops.batch_norm(x, mean, variance, *_affine(x, 1, weight, bias), training, 0.1, epsilon)


@kernel("l2_normalize")
def l2_normalize(x: Any, *, axis: int, epsilon: float) -> Any:
    # Its epsilon bounds the square of the norm.
    return ops.L2Normalize(axis, epsilon * epsilon)(x)


@kernel("cross_entropy")
def cross_entropy(
    logits: Any, labels: Any, *, reduction: str, ignore_index: int | None, label_smoothing: float
) -> Any:
    ignored = -100 if ignore_index is None else ignore_index
    return ops.cross_entropy(logits, labels, None, ignored, reduction, label_smoothing)


@kernel("mse_loss")
def mse_loss(x: Any, target: Any, *, reduction: str) -> Any:
    return ops.mse_loss(x, target, reduction)
