"""The softmax family and losses, composed of the namespace's functions."""

import math
from typing import Any

from opconform.backends.standard.table import extra
from opconform.backends.standard.windows import widened


def _peak(xp: Any, x: Any, axis: Any) -> Any:
    """The maximum, which `max` does not give for no elements."""
    reduce = xp.max if math.prod(x.shape) else xp.sum
    return reduce(x, axis=axis, keepdims=True)


def _shifted(xp: Any, x: Any, axis: int) -> Any:
    return widened(xp, x) - _peak(xp, x, axis)


@extra("softmax")
def softmax(xp: Any, x: Any, *, axis: int) -> Any:
    terms = xp.exp(_shifted(xp, x, axis))
    return xp.astype(terms / xp.sum(terms, axis=axis, keepdims=True), x.dtype)


@extra("log_softmax")
def log_softmax(xp: Any, x: Any, *, axis: int) -> Any:
    z = _shifted(xp, x, axis)
    return xp.astype(z - xp.log(xp.sum(xp.exp(z), axis=axis, keepdims=True)), x.dtype)


@extra("logsumexp")
def logsumexp(xp: Any, x: Any, *, axis: Any, keepdims: bool) -> Any:
    peak = _peak(xp, x, axis)
    peak = xp.where(xp.isinf(peak), xp.zeros_like(peak), peak)
    y = xp.log(xp.sum(xp.exp(widened(xp, x) - peak), axis=axis, keepdims=keepdims))
    return xp.astype(y + xp.reshape(peak, y.shape), x.dtype)


@extra("cross_entropy")
def cross_entropy(
    xp: Any, logits: Any, labels: Any, *, reduction: str, ignore_index: int | None, label_smoothing: float
) -> Any:
    surprise = -log_softmax(xp, widened(xp, logits), axis=1)
    counted = xp.ones_like(labels, dtype=xp.bool) if ignore_index is None else labels != ignore_index
    places = xp.expand_dims(xp.where(counted, labels, xp.zeros_like(labels)), axis=1)
    losses = xp.squeeze(xp.take_along_axis(surprise, places, axis=1), axis=1)
    if label_smoothing:
        losses = (1 - label_smoothing) * losses + label_smoothing * xp.mean(surprise, axis=1)
    if reduction == "mean":
        return xp.astype(xp.mean(losses[counted]), logits.dtype)
    losses = xp.where(counted, losses, xp.zeros_like(losses))
    return xp.astype(xp.sum(losses) if reduction == "sum" else losses, logits.dtype)


@extra("mse_loss")
def mse_loss(xp: Any, x: Any, target: Any, *, reduction: str) -> Any:
    losses = xp.square(widened(xp, x) - target)
    return xp.astype(losses if reduction == "none" else getattr(xp, reduction)(losses), x.dtype)
