"""Predictions beside their targets."""

from functools import cache, partial

import numpy as np

from opconform.dtypes import Array
from opconform.families.axes import any_shape, leading
from opconform.inputs.draft import Draft, Shape, Tensor, call
from opconform.inputs.source import Family, Source

REDUCTIONS = ("mean", "sum", "none")
TARGETS = {"independent": 0, "near x": 1, "near -x": -1}


def _approach(sign: int, tensors: list[Array]) -> None:
    """A good prediction is near its target, where a formula that does not subtract first cancels.

    Infinities meet their like there, too.
    """
    x, target = tensors
    near = (sign * x + target / 64).astype(x.dtype)
    np.copyto(target, near, where=np.isfinite(near) | np.isinf(x))


@cache
def regression() -> Family:
    """Two tensors of one shape, and `reduction`."""

    def family(s: Source) -> Draft:
        x, reduction = Tensor(any_shape(s)), s.attr("reduction", REDUCTIONS)
        sign = TARGETS[s.pick("target", tuple(TARGETS))]
        result = x.shape if reduction == "none" else ()
        return call(x, x, reduction=reduction).set(
            result=result, avoid=partial(_approach, sign) if sign else None
        )

    return family


def _labels(shape: Shape, classes: int, ignored: int | None, rng: np.random.Generator) -> Array:
    labels = rng.integers(0, classes, shape)
    if ignored is not None:
        labels = np.where(rng.random(shape) < 1 / 4, ignored, labels)
        labels.flat[1:2] = ignored
    labels.flat[:1] = 0
    labels.reshape(-1)[-1:] = classes - 1
    return labels


@cache
def classification() -> Family:
    """Logits `(batch, classes, ...)`, labels `(batch, ...)`, and the attributes of a loss."""

    def family(s: Source) -> Draft:
        rank = s.rank((2, 3, 4))
        classes = s.size("number of classes", long=True, empty=False)
        shape = (s.size("batch length", long=True), *leading(s, rank - 2, "spatial"))
        # One loss at a time has the tightest bound.
        reduction = s.attr("reduction", REDUCTIONS, usual=-1)
        ignored = s.attr("ignore_index", (None, -100, 1, 0))
        return call(
            Tensor((shape[0], classes, *shape[1:]), axis=1),
            Tensor(shape, make=partial(_labels, shape, classes, ignored)),
            reduction=reduction,
            ignore_index=ignored,
            label_smoothing=s.attr("label_smoothing", (0.0, 0.1)),
        ).set(result=shape if reduction == "none" else ())

    return family
