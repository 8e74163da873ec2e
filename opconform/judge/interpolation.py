"""The rule for resizing, whose weights come from coordinates that a kernel computes in floating point."""

from functools import cached_property
from math import prod
from typing import Any

import numpy as np

from opconform import dtypes as dt
from opconform.case import Case
from opconform.dtypes import Array
from opconform.judge.arithmetic import Arithmetic
from opconform.judge.expected import at_indices
from opconform.judge.rule import Outputs, Reference, Rule, evaluate, wide_expected, widen
from opconform.reference import resampling
from opconform.reference.resampling import Taps

# The scale, its product with the index, and the offsets of half a cell.
COORDINATE_ROUNDINGS = 4
# Two weights, two products and a sum on each axis.
BLEND_ROUNDINGS = 8


class _Axis:
    """The weights along one axis, and how far a kernel's may be from them."""

    def __init__(self, size: int, count: int, attrs: dict[str, Any], u: float) -> None:
        self.size, self.count, self.u = size, count, u
        self.mode, self.coordinates = attrs.get("mode", "nearest"), attrs.get("coordinates", "half_pixel")
        self.exact = resampling.taps(size, count, self.mode, self.coordinates, dt.FLOAT64)

    @cached_property
    def doubt(self) -> Taps:
        """Every cell that a kernel may read, with the most by which its weight may be off."""
        if self.mode == "nearest":
            cells, border = resampling.nearest(self.size, self.count, self.coordinates)
            ends = self.coordinates == "align_corners"
            small, large = sorted((max(self.size - ends, 1), max(self.count - ends, 1)))
            exact_scale = large % small == 0 and (large // small).bit_count() == 1
            weights = np.stack([border, border]) * (0.0 if exact_scale else 1.0)
            return Taps(self.size, np.stack([cells - border, cells]), weights)
        numerators, denominator = resampling.positions(self.size, self.count, self.coordinates)
        at = np.clip(numerators / denominator, 0, self.size - 1)
        error = self.u * (COORDINATE_ROUNDINGS * (at + 1) + 1)
        cells = np.rint(at).astype(np.intp) + np.array([[-1], [0], [1]])
        weights = np.where(abs(cells - at) <= 1 + error, error, 0)
        return Taps(self.size, np.clip(cells, 0, self.size - 1), weights)

    @cached_property
    def reach(self) -> Taps:
        """Weight 1 for each cell that a kernel may read."""
        taps = self.exact if self.mode == "nearest" else self.doubt
        return taps._replace(weights=1.0 * (taps.weights > 0))


def _expect(reference: Reference, case: Case, arithmetic: Arithmetic, backward: bool) -> Outputs:
    expected = wide_expected(evaluate(reference, case), case)
    attrs, source, v = case.form.attrs, widen(case.tensors[0]), expected.value
    # Coordinates are never held in a half type, which could not even count the cells.
    u = min(arithmetic.u, dt.format_of(dt.FLOAT32).u)
    down, across = (
        _Axis(n, m, attrs, u) for n, m in zip(case.tensors[-1].shape[2:], attrs["size"], strict=True)
    )

    def apply(rows: Taps, columns: Taps, values: Array) -> Array:
        return rows.spread(columns.spread(values)) if backward else rows.read(columns.read(values))

    nearest = down.mode == "nearest"
    if nearest and (down.doubt.weights.any() or across.doubt.weights.any()):
        plane = np.ones(source.shape[2:])
        expected.ignore(apply(down.doubt, across.exact, plane) + apply(down.exact, across.doubt, plane) > 0)
    if nearest and not backward:
        expected.signed_zero = True
        return Outputs([expected], False)
    size = abs(source)
    if (wild := ~(size <= arithmetic.max / 4 / (prod(source.shape[2:]) if backward else 1))).any():
        # `a + (b - a) * t` overflows, and makes NaN of an infinity, as a weight of zero does.
        weighty = (axis.exact._replace(weights=1.0 * (axis.exact.weights > 0.01)) for axis in (down, across))
        certain = apply(next(weighty), next(weighty), 1.0 * np.isnan(source)) > 0
        expected.ignore((apply(down.reach, across.reach, 1.0 * wild) > 0) & ~certain)
        size = np.where(wild, 0, size)

    def allowance(at: Array) -> Array:
        terms = apply(down.reach, across.reach, np.ones(source.shape[2:])) if backward else 0
        e = arithmetic.bound(terms, apply(down.exact, across.exact, size), products=False)
        if not nearest:
            e = e + BLEND_ROUNDINGS * arithmetic.u * apply(down.reach, across.reach, size)
            e = e + apply(down.doubt, across.reach, size) + apply(down.reach, across.doubt, size)
            e = e + (terms + BLEND_ROUNDINGS) * arithmetic.compute.s
        return at_indices(np.where(np.isfinite(v), e, 0), v.shape)(at)

    expected.allowance = allowance
    return Outputs([expected], False)


def interpolated(*, backward: bool = False) -> Rule:
    """For `resize`, or with `backward` for its gradient."""
    description = (
        "Nearest: exact, or for the gradient a sum in any order; a position on the border of two cells is "
        "judged only at scales that are powers of two. Bilinear: a few roundings of each coordinate and of "
        "the blend; a result beside an infinity is not judged."
    )
    return Rule(
        description, lambda reference, case, arithmetic: _expect(reference, case, arithmetic, backward)
    )
