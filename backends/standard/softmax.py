"""The softmax family and losses, composed of the namespace's functions."""

import math
from typing import Any

from opconform.backends.standard.table import Claims, extra

# Each step of a formula rounds to float16, and so does each partial sum along an axis that is not the last.
STEPWISE: Claims = [{"dtypes": ["float16"], "profile": ["stepwise_half", "half_accumulator"]}, {}]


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
