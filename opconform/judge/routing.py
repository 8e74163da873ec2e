"""The rule for a max pool's gradient, in which tied maxima may share a window's gradient in any way."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from opconform.case import Case
from opconform.dtypes import Array
from opconform.judge.arithmetic import Arithmetic
from opconform.judge.expected import at_indices
from opconform.judge.rule import Claim, Outputs, Reference, Rule, evaluate, wide_expected
from opconform.reference import geometry
from opconform.reference.pools import maxima


class _Routes:
    """One entry for each maximum of each window: the window, the cell, and the window's gradient."""

    def __init__(self, dy: Array, x: Array, *, kernel_size: Any, stride: Any, **attrs: Any) -> None:
        attrs = {"padding": "valid", "dilation": (1,) * len(stride)} | attrs
        at = geometry.windows(geometry.axes(x.shape[2:], kernel_size, stride, **attrs))
        taps, windows = at.cells.shape
        self.planes, self.cells = x.shape[0] * x.shape[1], x.size
        plane, place = np.divmod(np.flatnonzero(maxima(x, at)), taps * windows)
        self.plane, self.window = plane, plane * windows + place % windows
        self.cell = plane * (x.size // max(self.planes, 1)) + at.cells.ravel()[place]
        self.gradient = dy.ravel()[self.window]
        self.ties = np.bincount(self.window)[self.window]
        # A window of NaN or of -inf has no derivative, and a non-finite gradient cannot be shared out.
        lost = ~(x.ravel()[self.cell] > -np.inf) | ((self.ties > 1) & ~np.isfinite(self.gradient))
        self.unjudged = np.zeros(x.shape, bool)
        if lost.any():
            spoiled = np.bincount(self.window[lost], minlength=dy.size).reshape(dy.shape)
            self.unjudged = at.scatter(at.flat(spoiled)) > 0

    def at_cells(self, values: Array) -> Array:
        return _sums(self.cell, values, self.cells)


def _sums(index: Array, values: Array, length: int) -> Array:
    total = np.zeros(length, values.dtype)
    np.add.at(total, index, values)
    return total


def _rounding(arithmetic: Arithmetic, routes: _Routes) -> Array:
    """For each cell, the error of adding up its gradients, and of each share being rounded first."""
    size, tied = abs(routes.gradient), routes.ties > 1
    n, total = np.bincount(routes.cell, minlength=routes.cells), routes.at_cells(size)
    e = np.where(n > 1, arithmetic.bound(n, total, products=False), 0)
    if tied.any():
        e = e + routes.at_cells(np.where(tied, 4 * arithmetic.io.u * size / routes.ties + arithmetic.io.s, 0))
    return np.where((n > 1) & (total > arithmetic.max / 2), np.inf, np.where(np.isfinite(total), e, 0))


def _expect(reference: Reference, case: Case, arithmetic: Arithmetic) -> Outputs:
    expected = wide_expected(evaluate(reference, case), case)
    routes, shape = evaluate(_Routes, case), expected.value.shape
    e = _rounding(arithmetic, routes)
    expected.allowance = at_indices(e.reshape(shape), shape)
    expected.ignore(routes.unjudged | (e == np.inf).reshape(shape))

    def some_share(at: Array, y: Array) -> Array:
        g, tied = routes.gradient, routes.ties > 1
        low, high = (routes.at_cells(np.where(tied, end(g, 0), g))[at] for end in (np.minimum, np.maximum))
        slack = e[at] + arithmetic.io.u * np.maximum(abs(low), abs(high))
        # The end of the range may round to an infinity.
        y = np.clip(y, -arithmetic.io.max, arithmetic.io.max)
        return np.asarray((low < high) & (low - slack <= y) & (y <= high + slack))

    expected.admits.append(some_share)
    return Outputs([expected], False)


def _conserved(arithmetic: Arithmetic, dx: Array, dy: Array, x: Array, **attrs: Any) -> Iterator[Claim]:
    """The shares sum to the gradient: in each window that has its maxima to itself, and in each image."""
    routes = _Routes(dy, x, **attrs)
    if not (routes.ties > 1).any():
        return
    dx = dx.ravel()
    e = _rounding(arithmetic, routes) + arithmetic.io.u * abs(dx) + arithmetic.io.s
    e = np.where(routes.unjudged.ravel() | ~np.isfinite(dx), np.inf, e)
    crowded = np.bincount(routes.cell)[routes.cell] > 1
    got, allowance = (
        _sums(routes.window, values, dy.size).reshape(dy.shape)
        for values in (dx[routes.cell], np.where(crowded, np.inf, e[routes.cell]))
    )
    yield Claim("The sum of the gradient over a window's maxima", got, dy, allowance)
    got, whole, allowance = (t.reshape(*x.shape[:2], -1).sum(axis=-1) for t in (dx, dy, e))
    yield Claim("The sum of the gradient over an image", got, whole, allowance)


def routed() -> Rule:
    """For the gradient of a max pool."""
    description = (
        "Exact where maxima are distinct, and a sum in any order where windows overlap. Tied maxima take "
        "any share of their window's gradient. A window whose maximum is NaN or -inf is not judged."
    )
    return Rule(description, _expect, arithmetic=False).also(_conserved)
