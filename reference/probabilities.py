"""The softmax family, and losses."""

import numpy as np

from opconform.reference.rows import Axes, reduced_shape, spread
from opconform.reference.steps import Array, chain, fuzz, gathered, shift, store


def _same_shape(a: Array, shape: tuple[int, ...]) -> None:
    if a.shape != shape:
        raise ValueError(f"expected shape {shape}, not {a.shape}")


def softmax(x: Array, *, axis: int = -1) -> Array:
    """`exp(x) / sum(exp(x))` along `axis`. -inf is a mask, and a row with NaN is all NaN."""
    terms = np.exp(fuzz(x) - shift(x, axis))
    y: Array = terms / np.sum(terms, axis=axis, keepdims=True)
    return y


def log_softmax(x: Array, *, axis: int = -1) -> Array:
    """`x - log(sum(exp(x)))` along `axis`. -inf is a mask, and a row with NaN is all NaN."""
    z = fuzz(x) - shift(x, axis)
    y: Array = z - np.log(np.sum(np.exp(z), axis=axis, keepdims=True))
    return y


def logsumexp(x: Array, *, axis: Axes = None, keepdims: bool = False) -> Array:
    """`log(sum(exp(x)))`. A row that is empty or all -inf gives -inf, and one with +inf gives +inf."""
    peak = shift(x, axis)
    peak = np.where(np.isinf(peak), 0, peak)
    y: Array = np.log(np.sum(np.exp(fuzz(x) - peak), axis=axis, keepdims=True)) + peak
    return y.reshape(reduced_shape(x, axis, keepdims))


def softmax_grad(dy: Array, x: Array, *, axis: int = -1) -> Array:
    """`y * (dy - sum(dy * y))` for `y = softmax(x)`."""
    _same_shape(dy, x.shape)
    y = store(softmax(x, axis=axis))
    dx: Array = y * (dy - np.sum(dy * y, axis=axis, keepdims=True))
    return dx


def _probabilities(x: Array, axis: int) -> Array:
    """A backward pass may start from the saved probabilities, or from their saved logarithms."""
    return store(np.exp(store(log_softmax(x, axis=axis))))


def log_softmax_grad(dy: Array, x: Array, *, axis: int = -1) -> Array:
    """`dy - softmax(x) * sum(dy)`."""
    _same_shape(dy, x.shape)
    dx: Array = dy - _probabilities(x, axis) * np.sum(dy, axis=axis, keepdims=True)
    return dx


def logsumexp_grad(dy: Array, x: Array, *, axis: Axes = None, keepdims: bool = False) -> Array:
    """`dy * exp(x - logsumexp(x))`."""
    dx: Array = spread(dy, x, axis) * np.exp(fuzz(x) - store(logsumexp(x, axis=axis, keepdims=True)))
    return dx


def _reduced(losses: Array, reduction: str, count: int) -> Array:
    if reduction == "none":
        return losses
    total: Array = np.sum(losses)
    return total / _divisor(reduction, count)


def _divisor(reduction: str, count: int) -> int:
    if reduction not in ("mean", "sum", "none"):
        raise ValueError(f"no reduction is named {reduction!r}")
    return count if reduction == "mean" else 1


def counted_labels(logits: Array, labels: Array, ignore_index: int | None) -> Array:
    """Where a label is not ignored."""
    _same_shape(labels, reduced_shape(logits, 1, False))
    counted = np.full(labels.shape, True) if ignore_index is None else np.asarray(labels != ignore_index)
    if (counted & ((labels < 0) | (labels >= logits.shape[1]))).any():
        raise IndexError("a label is not a class")
    return counted


def cross_entropy(
    logits: Array,
    labels: Array,
    *,
    reduction: str = "mean",
    ignore_index: int | None = None,
    label_smoothing: float = 0.0,
) -> Array:
    """`-log_softmax(logits)[label]`, for logits `(batch, classes, ...)` and int64 labels `(batch, ...)`.

    `reduction` is "mean", "sum" or "none". A label equal to `ignore_index` has no loss, and the mean does
    not count it. `label_smoothing` is the share of the target that is spread evenly over all classes.
    """
    counted = counted_labels(logits, labels, ignore_index)
    surprise = -store(log_softmax(logits, axis=1))
    losses = np.take_along_axis(surprise, np.where(counted, labels, 0)[:, None], 1)[:, 0]
    if label_smoothing:
        losses = (1 - label_smoothing) * losses + label_smoothing * np.mean(surprise, axis=1)
    return _reduced(np.where(counted, losses, 0), reduction, int(counted.sum()))


def cross_entropy_grad(
    dy: Array,
    logits: Array,
    labels: Array,
    *,
    reduction: str = "mean",
    ignore_index: int | None = None,
    label_smoothing: float = 0.0,
) -> Array:
    """`dy * (softmax(logits) - target)`, over the count for a mean, and zero where the label is ignored."""
    counted = counted_labels(logits, labels, ignore_index)
    _same_shape(dy, labels.shape if reduction == "none" else ())
    share = np.broadcast_to(dy / _divisor(reduction, int(counted.sum())), labels.shape)[:, None]
    classes = logits.shape[1]
    chosen = labels[:, None] == np.arange(classes).reshape(-1, *[1] * (logits.ndim - 2))
    smoothing = logits.dtype.type(label_smoothing)
    target = chosen * (1 - smoothing) + smoothing / classes
    # The chain rule spreads the share over the smoothed target, and adds it up again.
    total = gathered(share, classes) if label_smoothing else share
    return np.where(counted[:, None], total * _probabilities(logits, 1) - share * target, 0)


def mse_loss(x: Array, target: Array, *, reduction: str = "mean") -> Array:
    """`(x - target) ** 2` for equal shapes. `reduction` is "mean", "sum" or "none"."""
    _same_shape(target, x.shape)
    return _reduced(np.square(x - target), reduction, x.size)


def mse_loss_grad(dy: Array, x: Array, target: Array, *, reduction: str = "mean") -> tuple[Array, Array]:
    """`2 * dy * (x - target)`, over the count for a mean, and its negative for `target`."""
    _same_shape(target, x.shape)
    _same_shape(dy, x.shape if reduction == "none" else ())
    dx = chain(dy, x - target, x.dtype.type(2) / max(_divisor(reduction, x.size), 1))
    return dx, -dx
