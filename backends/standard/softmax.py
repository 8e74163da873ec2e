"""The softmax family and losses, composed of the namespace's functions."""

import math
from typing import Any

from opconform.backends.standard.sums import peak, total
from opconform.backends.standard.table import FULL_FLOATS, extra, stepwise


def _sum_of(xp: Any, terms: Any, axis: Any, shape: tuple[int, ...]) -> tuple[Any, float]:
    """A sum of terms up to 1, in units of the least power of two that keeps it in range; and that unit."""
    count = math.prod(terms.shape) // max(math.prod(shape), 1)
    unit = 2.0 ** int(2 * count / float(xp.finfo(terms.dtype).max)).bit_length()
    return xp.reshape(total(xp, terms, axis, 1 / unit), shape), unit


def _log_sum_exp(xp: Any, z: Any, axis: Any, shape: tuple[int, ...]) -> Any:
    units, unit = _sum_of(xp, xp.exp(z), axis, shape)
    return xp.log(units) + math.log(unit)


@extra("softmax", claims=stepwise())
def softmax(xp: Any, x: Any, *, axis: int) -> Any:
    shift = peak(xp, x, axis)
    terms = xp.exp(x - shift)
    units, unit = _sum_of(xp, terms, axis, shift.shape)
    return terms / units / unit


@extra("log_softmax", claims=stepwise())
def log_softmax(xp: Any, x: Any, *, axis: int) -> Any:
    shift = peak(xp, x, axis)
    z = x - shift
    return z - _log_sum_exp(xp, z, axis, shift.shape)


@extra("logsumexp", claims=stepwise())
def logsumexp(xp: Any, x: Any, *, axis: Any, keepdims: bool) -> Any:
    shift = peak(xp, x, axis)
    shift = xp.where(xp.isinf(shift), xp.zeros_like(shift), shift)
    y = _log_sum_exp(xp, x - shift, axis, shift.shape) + shift
    return y if keepdims else xp.squeeze(y, axis=axis)


@extra("cross_entropy", claims=stepwise(reduction=["mean", "none"]))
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


@extra("mse_loss", claims=FULL_FLOATS)
def mse_loss(xp: Any, x: Any, target: Any, *, reduction: str) -> Any:
    losses = xp.square(x - target)
    return losses if reduction == "none" else getattr(xp, reduction)(losses)
