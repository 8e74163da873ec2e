"""Convolutions."""

from collections.abc import Callable
from typing import Any

import numpy as np

from opconform import reference
from opconform.dtypes import NUMBERS, Array
from opconform.families.windows import convolution, transposed_convolution
from opconform.judge import linear
from opconform.spec import Op, gradient
from opconform.specs._window_examples import CONV1D, CONV2D


def _meets_padding(apply: Callable[[Array], Array], operand: Array, everywhere: Array | int) -> Any:
    """Where fewer of an operand's non-finite values reach a result than would without padding."""
    return apply(1.0 * ~np.isfinite(operand)) < everywhere


def _specials(operand: Array, axis: int, groups: int = 1) -> Array:
    """How many non-finite values feed each channel. Along axis 1 of a weight, channels are by group."""
    each = (~np.isfinite(operand)).sum(axis=tuple(range(2, operand.ndim)))
    counts = each.sum(axis=1) if axis == 0 else each.reshape(groups, -1, each.shape[1]).sum(axis=1)
    return np.asarray(counts.reshape(-1, *[1] * (operand.ndim - 2)))


def _in_forward(forward: Callable[..., Array], axis: int) -> Callable[..., Any]:
    def undefined(x: Array, weight: Array, *, bias: Array | None = None, **attrs: Any) -> Any:
        """A non-finite weight that meets padding, or the gaps of a transposed convolution's stride."""
        return not np.isfinite(weight).all() and _meets_padding(
            lambda w: forward(np.ones(x.shape), w, **attrs),
            weight,
            _specials(weight, axis, attrs.get("groups", 1)),
        )

    return undefined


def _in_gradient(backward: Callable[..., Any], transposed: bool) -> Callable[..., Any]:
    def undefined(dy: Array, x: Array, weight: Array, *, bias: Array | None = None, **attrs: Any) -> Any:
        """A non-finite value that meets padding or the gaps of a stride."""
        # A weight's gradient slides the smaller image over the padded larger one.
        slid = x if transposed else dy
        if np.isfinite(weight).all() and np.isfinite(slid).all():
            return False
        ones = [np.ones(t.shape) for t in (dy, x, weight)]
        dx = _meets_padding(
            lambda w: backward(*ones[:2], w, **attrs)[0],
            weight,
            _specials(weight, 0 if transposed else 1, attrs.get("groups", 1)),
        )
        dweight = _meets_padding(
            lambda t: backward(*((ones[0], t) if transposed else (t, ones[1])), ones[2], **attrs)[1],
            slid,
            _specials(slid, 1)[:, None],
        )
        return (dx, dweight) if bias is None else (dx, dweight, False)

    return undefined


def _declared(forward: Any, backward: Any, *, transposed: bool = False, **fields: Any) -> tuple[Op, Op]:
    op = Op(forward, accuracy=linear(), dtypes=NUMBERS, undefined=_in_forward(forward, transposed), **fields)
    return op, gradient(op, backward, accuracy=linear(), undefined=_in_gradient(backward, transposed))


conv1d, conv1d_grad = _declared(
    reference.conv1d, reference.conv1d_grad, inputs=convolution(1), examples=CONV1D
)
conv2d, conv2d_grad = _declared(
    reference.conv2d, reference.conv2d_grad, inputs=convolution(2), examples=CONV2D
)
conv3d, conv3d_grad = _declared(reference.conv3d, reference.conv3d_grad, inputs=convolution(3))
conv_transpose2d, conv_transpose2d_grad = _declared(
    reference.conv_transpose2d,
    reference.conv_transpose2d_grad,
    inputs=transposed_convolution(2),
    transposed=True,
)
