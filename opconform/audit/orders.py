"""Orders of summation that honest kernels use. Each adds along the last axis, in float32.

Terms may be wider than float32. They are rounded first, except in `fused`.
"""

from collections.abc import Callable

import numpy as np

from opconform.dtypes import Array

Order = Callable[[Array], Array]
# The most steps that a loop in Python takes. Longer rows get more lanes.
STEPS = 128


def split(terms: Array, width: int) -> Array:
    """The last axis as blocks of `width`, filled up with zeros."""
    blocks = max(1, -(-terms.shape[-1] // width))
    padded = np.zeros((*terms.shape[:-1], blocks * width), terms.dtype)
    padded[..., : terms.shape[-1]] = terms
    return padded.reshape(*terms.shape[:-1], blocks, width)


def sequential(terms: Array) -> Array:
    if not terms.shape[-1]:
        return np.zeros(terms.shape[:-1], np.float32)
    return np.add.accumulate(terms.astype(np.float32, copy=False), axis=-1)[..., -1]


def backwards(terms: Array) -> Array:
    return sequential(terms[..., ::-1])


def pairwise(terms: Array) -> Array:
    terms = terms.astype(np.float32, copy=False)
    while terms.shape[-1] != 1:
        pairs = split(terms, 2)
        terms = pairs[..., 0] + pairs[..., 1]
    return terms[..., 0]


def lanes(terms: Array) -> Array:
    """Eight running sums, as in a vector register."""
    return pairwise(sequential(split(terms, 8).swapaxes(-1, -2)))


def blocked(terms: Array) -> Array:
    """A split reduction: four parts, each summed on its own."""
    return sequential(sequential(split(terms, max(1, -(-terms.shape[-1] // 4)))))


def fused(terms: Array) -> Array:
    """Fused multiply-add: each exact product joins the running sum with one rounding."""
    steps = np.moveaxis(split(terms, max(1, -(-terms.shape[-1] // STEPS))), -2, 0)
    total = np.zeros(steps.shape[1:], np.float32)
    for step in steps:
        total = (total + step).astype(np.float32)
    return pairwise(total)


ORDERS: dict[str, Order] = {
    "sequential": sequential,
    "reversed": backwards,
    "pairwise": pairwise,
    "lanes": lanes,
    "blocked": blocked,
}
