"""The softmax family."""

from typing import Any

import numpy as np

from opconform import reference
from opconform.dtypes import Array
from opconform.families.axes import along, reduction
from opconform.judge.probabilities import normalised
from opconform.reference.rows import Axes
from opconform.spec import Op, gradient


def _infinite_rows(*tensors: Array, axis: Axes = -1, **_: Any) -> Array:
    """Rows that are all -inf or hold +inf."""
    return np.asarray(np.isinf(np.max(tensors[-1], axis=axis, keepdims=True, initial=-np.inf)))


softmax = Op(reference.softmax, inputs=along(), accuracy=normalised(), undefined=_infinite_rows)
log_softmax = Op(
    reference.log_softmax, inputs=along(), accuracy=normalised(logarithms=True), undefined=_infinite_rows
)
logsumexp = Op(reference.logsumexp, inputs=reduction())

softmax_grad = gradient(softmax, reference.softmax_grad, undefined=_infinite_rows)
log_softmax_grad = gradient(log_softmax, reference.log_softmax_grad, undefined=_infinite_rows)
logsumexp_grad = gradient(logsumexp, reference.logsumexp_grad, undefined=_infinite_rows)
