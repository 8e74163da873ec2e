"""The softmax family and losses, composed of the namespace's functions."""

import math
from typing import Any

from opconform.backends.standard.statistics import STEPWISE
from opconform.backends.standard.table import extra


def _peak(xp: Any, x: Any, axis: Any) -> Any:
    """The maximum, which `max` does not give for no elements."""
    reduce = xp.max if math.prod(x.shape) else xp.sum
    return reduce(x, axis=axis, keepdims=True)


@extra("softmax", claims=STEPWISE)
def softmax(xp: Any, x: Any, *, axis: int) -> Any:
    terms = xp.exp(x - _peak(xp, x, axis))
    return terms / xp.sum(terms, axis=axis, keepdims=True)


@extra("log_softmax", claims=STEPWISE)
def log_softmax(xp: Any, x: Any, *, axis: int) -> Any:
    z = x - _peak(xp, x, axis)
    return z - xp.log(xp.sum(xp.exp(z), axis=axis, keepdims=True))


@extra("logsumexp", claims=STEPWISE)
def logsumexp(xp: Any, x: Any, *, axis: Any, keepdims: bool) -> Any:
    peak = _peak(xp, x, axis)
    peak = xp.where(xp.isinf(peak), xp.zeros_like(peak), peak)
    y = xp.log(xp.sum(xp.exp(x - peak), axis=axis, keepdims=keepdims))
    return y + xp.reshape(peak, y.shape)


@extra("cross_entropy", claims=STEPWISE)
def cross_entropy(
    xp: Any, logits: Any, labels: Any, *, reduction: str, ignore_index: int | None, label_smoothing: float
) -> Any:
    surprise = -log_softmax(xp, logits, axis=1)
    counted = xp.ones_like(labels, dtype=xp.bool) if ignore_index is None else labels != ignore_index
    places = xp.expand_dims(xp.where(counted, labels, xp.zeros_like(labels)), axis=1)
    losses = xp.squeeze(xp.take_along_axis(surprise, places, axis=1), axis=1)
    if label_smoothing:
        losses = (1 - label_smoothing) * losses + label_smoothing * xp.mean(surprise, axis=1)
    if reduction == "mean":
        return xp.mean(losses[counted])
    losses = xp.where(counted, losses, xp.zeros_like(losses))
    return xp.sum(losses) if reduction == "sum" else losses


@extra("mse_loss", claims=STEPWISE)
def mse_loss(xp: Any, x: Any, target: Any, *, reduction: str) -> Any:
    losses = xp.square(x - target)
    return losses if reduction == "none" else getattr(xp, reduction)(losses)
