"""Losses."""

from typing import Any

import numpy as np

from opconform import reference
from opconform.dtypes import Array
from opconform.families.losses import classification, regression
from opconform.reference.probabilities import counted_labels
from opconform.spec import Op, gradient


def _open_rows(logits: Array, labels: Array, ignore_index: int | None) -> Array:
    counted = counted_labels(logits, labels, ignore_index)
    return np.asarray(np.isinf(logits.max(1)) | (~counted & ~np.isfinite(logits).all(1)))


def _open_losses(
    logits: Array, labels: Array, *, reduction: str = "mean", ignore_index: int | None = None, **_: Any
) -> Any:
    """Rows that are all -inf or hold +inf, ignored rows that are not finite, and a mean of no losses."""
    rows = _open_rows(logits, labels, ignore_index)
    uncounted = reduction == "mean" and not counted_labels(logits, labels, ignore_index).any()
    return rows if reduction == "none" else rows.any() | uncounted


def _open_gradients(
    dy: Array,
    logits: Array,
    labels: Array,
    *,
    reduction: str = "mean",
    ignore_index: int | None = None,
    **_: Any,
) -> Array:
    """The rows that the loss leaves open, and those with an infinite `dy`, or a NaN one and no label."""
    counted = counted_labels(logits, labels, ignore_index)
    rows = _open_rows(logits, labels, ignore_index) | np.isinf(dy) | (np.isnan(dy) & ~counted)
    return np.asarray(rows | (reduction == "mean" and not counted.any()))[:, None]


cross_entropy = Op(reference.cross_entropy, inputs=classification(), undefined=_open_losses)
mse_loss = Op(reference.mse_loss, inputs=regression())

cross_entropy_grad = gradient(cross_entropy, reference.cross_entropy_grad, undefined=_open_gradients)
mse_loss_grad = gradient(mse_loss, reference.mse_loss_grad)
