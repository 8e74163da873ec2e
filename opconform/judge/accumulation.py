"""The rule for sums of terms: a worst-case bound, exactness on small integers, and a typical error."""

from collections.abc import Callable
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from opconform import dtypes as dt
from opconform.case import Case
from opconform.dtypes import Array
from opconform.errors import UsageError
from opconform.judge.arithmetic import Arithmetic
from opconform.judge.expected import Expected, at_indices
from opconform.judge.rule import Outputs, Reference, Rule, evaluate, nth, outputs, wide_expected, widen
from opconform.masks import every, some

# Between these magnitudes float64 holds the squares of products, and is far quicker than longdouble.
MODERATE = 2.0**200
# Random signs in inputs up to this size show whether the rule suits the operator.
CHECKED = 64


def _finite(x: Array) -> Array:
    return x if every(finite := np.isfinite(x)) else np.where(finite, x, 0)


def _size(x: Array) -> Array:
    """In float64 wherever that holds them and the squares of their products."""
    size = abs(_finite(x.astype(np.complex128 if x.dtype.kind == "c" else np.float64, copy=False)))
    if dt.real_part(x.dtype).itemsize <= 4 or every(
        (size < MODERATE) & ((size > 1 / MODERATE) | (size == 0))
    ):
        return np.asarray(size)
    return np.asarray(abs(_finite(widen(x))))


def _is_whole(x: Array) -> bool:
    # Most arrays give themselves away at once.
    return all(every(np.rint(part) == part) for part in (x.flat[:8], x))


@lru_cache(maxsize=8)
def _counts(reference: Reference, shapes: tuple[tuple[int, ...], ...], form: str) -> list[Any]:
    """Room for the reference's result on ones, which is the same for every case of this geometry."""
    return []


class _Terms:
    """Sums over the terms of each output element, found by running the reference on changed inputs."""

    def __init__(
        self, reference: Reference, case: Case, arithmetic: Arithmetic, count: Reference | None
    ) -> None:
        self.reference, self.case, self.arithmetic, self.count = reference, case, arithmetic, count

    @cached_property
    def _sizes(self) -> list[Array]:
        """The tensors with each data element replaced by its magnitude, or by zero if it is not finite."""
        sizes = self.case.map_data(_size)
        dtype = np.result_type(np.float64, *(sizes[i] for i in self.case.data))
        return [x.astype(dtype, copy=False) if i in self.case.data else x for i, x in enumerate(sizes)]

    def _over(self, function: Callable[[Array], Array]) -> Any:
        form = self.case.form
        if form.attrs.get("dtype") is not None:
            form = form._replace(attrs=form.attrs | {"dtype": None})
        return form.call(
            self.reference, [function(x) if i in self.case.data else x for i, x in enumerate(self._sizes)]
        )

    @cached_property
    def _magnitudes(self) -> Any:
        return self._over(lambda x: x)

    @cached_property
    def _ones(self) -> Any:
        case = self.case
        # Indices and masks are a part of the geometry that shapes do not tell.
        plain = len(case.data) == len(case.tensors)
        kept = _counts(self.reference, tuple(x.shape for x in case.tensors), repr(case.form)) if plain else []
        if not kept:
            kept.append(self._over(lambda x: np.ones(x.shape)))
        return kept[0]

    @cached_property
    def _squares(self) -> Any:
        return self._over(np.square)

    @cached_property
    def _whole(self) -> bool:
        return all(_is_whole(self.case.tensors[i]) for i in self.case.data)

    def total(self, output: int) -> Array:
        return abs(nth(self._magnitudes, output))

    def n(self, output: int) -> Array:
        n = (
            abs(nth(self._ones, output))
            if self.count is None
            else np.asarray(evaluate(self.count, self.case))
        )
        return np.asarray(n * 2.0 if self.case.dtype.kind == "c" else n, np.result_type(n, np.float64))

    def _products(self, output: int) -> bool:
        """Whether the terms are products of inputs. Only the `tf32` profile cares."""
        if "tf32" not in self.arithmetic.profile:
            return False
        doubled = nth(self._over(lambda x: np.full(x.shape, 2.0)), output)
        return some(abs(doubled) > 3 * abs(nth(self._ones, output)))

    def check_fit(self, output: int, v: Array) -> None:
        """On another kind of operator this rule would fail right kernels."""
        fraction = self.count is None and self._whole and not _is_whole(v)
        if fraction or some(abs(v) > self.total(output) * (1 + 1e-9)):
            raise UsageError(
                "The accuracy rule takes the operator for a plain sum of inputs or of their products, but "
                "its reference scales or subtracts terms. Use composite()."
            )

    def allowance(self, output: int, v: Array) -> Array:
        arithmetic, regime = self.arithmetic, self.case.regime
        n, total = self.n(output), self.total(output)
        e = arithmetic.bound(n, total, products=self._products(output))
        if "transform_conv" in arithmetic.profile and "conv" in getattr(self.reference, "__name__", ""):
            x, w = (self._sizes[i] for i in self.case.data[:2])
            norms = np.sqrt(np.square(x).sum() * np.square(w).sum())
            return np.asarray(e + 4 * arithmetic.u * np.log2(2 * (x.size + w.size + 1)) * norms)
        if regime == "typical":
            squares = abs(nth(self._squares, output)) / (1 if self.count is None else n)
            e = np.fmin(e, arithmetic.typical(n, squares, v, products=self._products(output)))
        elif self.count is not None:
            # One lost term moves an average of random signs by 1/n.
            if regime == "signs":
                e = np.where((n < 2**20) & (2 * n <= 1 / arithmetic.ua), np.fmin(e, 0.25 / n), e)
        elif self._whole:
            e = np.where(total <= 2.0**arithmetic.accumulator.p, 0, e)
        return e if every(finite := np.isfinite(v)) else np.where(finite, e, 0)

    def overflows(self, output: int, v: Array, at: Array, y: Array) -> Array:
        """Whether some order of summation overflows to the infinity or NaN in `y`."""
        limit = self.arithmetic.max
        n, total = self.n(output), self.total(output)
        scale = 1 if self.count is None else n
        total, bound = total * scale, self.arithmetic.bound(n, total, products=self._products(output)) * scale
        if self.case.dtype.kind == "c":
            return at_indices(total + bound > limit / 2, v.shape)(at) & ~np.isfinite(y)
        signed = nth(evaluate(self.reference, self.case, lambda x: _finite(widen(x))), output) * scale
        up, down = (at_indices((total + side * signed) / 2 + bound > limit, v.shape)(at) for side in (1, -1))
        value = v.ravel()[at]
        rises, falls = up | (value == np.inf), down | (value == -np.inf)
        return np.asarray(
            ((y == np.inf) & up & np.isfinite(value))
            | ((y == -np.inf) & down & np.isfinite(value))
            | (np.isnan(y) & rises & falls)
        )

    def aspect(self, output: int) -> str | None:
        """A half accumulator that overflows is a failure of range, wherever it shows."""
        if self.arithmetic.accumulator.p >= 24:
            return None
        total = self.total(output) * (1 if self.count is None else self.n(output))
        return "extremes" if some(total > self.arithmetic.accumulator.max / 2) else None


def _rule(description: str, count: Reference | None) -> Rule:
    def expect(reference: Reference, case: Case, arithmetic: Arithmetic) -> Outputs:
        terms = _Terms(reference, case, arithmetic, count)

        def one(value: Any, output: int) -> Expected:
            expected = wide_expected(value, case)
            if dt.is_inexact(case.dtype):
                v = expected.value
                if case.regime == "signs" and case.tensors[0].size <= CHECKED:
                    terms.check_fit(output, v)
                expected.allowance = lambda at: at_indices(terms.allowance(output, v), v.shape)(at)
                expected.admits.append(lambda at, y: terms.overflows(output, v, at, y))
                expected.aspect = lambda: terms.aspect(output)
            return expected

        return outputs(evaluate(reference, case), one)

    return Rule(description, expect, accumulates=True)


def linear() -> Rule:
    """For operators whose outputs are sums of inputs, or of products of inputs, with no negative weight."""
    return _rule("A sum in any order: the worst-case, exact and typical tests. Integers wrap.", None)


def average(count: Reference) -> Rule:
    """For such sums divided by their number of terms, which `count` gives from the reference's arguments."""
    return _rule("An average in any order: the worst-case, exact and typical tests.", count)
