"""How errors pass through sums, products of matrices and maxima."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from opconform.dtypes import Array
from opconform.judge.err import RULES, Err, lifted, magnitude
from opconform.judge.propagation import rule
from opconform.masks import every, some
from opconform.reference.rows import count


class _Terms(NamedTuple):
    """An operand of a sum, in which non-finite and unbounded elements count as zero."""

    # The largest magnitudes that a kernel may hold, and the errors unless there are none.
    sizes: Array
    errors: Array | None
    # No error is infinite.
    bounded: bool


def _terms(a: Err) -> _Terms:
    sizes, errors = np.asarray(a.m if a.exact else a.m + a.e), None if a.exact else a.errors
    if a.tame or every(finite := np.isfinite(sizes)):
        return _Terms(sizes, errors, True)
    if errors is None or every(known := errors < np.inf):
        return _Terms(np.where(finite, sizes, 0), errors, True)
    return _Terms(np.where(finite, sizes, 0), np.where(known, errors, 0), False)


def _accumulated(
    a: Err, v: Array, carried: Any, n: Any, total: Array, squares: Callable[[], Array], *, products: bool
) -> Array:
    arithmetic = a.context.arithmetic
    e = arithmetic.bound(n, np.asarray(total), products=products)
    if a.context.typical:
        # Terms made from narrow inputs take few distinct values, and equal terms round alike. That bias
        # grows with n, not with its root.
        repeats = (1 + np.sqrt(n * arithmetic.io.u) / 4) ** 2
        e = np.fmin(e, arithmetic.typical(n * repeats, squares(), magnitude(v), products=products))
    e = np.asarray(e + carried)
    return e if every(fits := total <= arithmetic.max / 4) else np.where(fits, e, np.inf)


def _finished(a: Err, v: Array, e: Array, unbounded: Array, nan: Array) -> Err:
    """`unbounded` marks sums with a term that is not judged, and `nan` those with a certain NaN."""
    result = a.rounded(v, e, 1)
    certain = nan | (~np.isfinite(v) & ~unbounded & (e != np.inf))
    return Err(v, np.where(certain, 0, np.where(unbounded, np.inf, result.e)), a.context)


def _certain_nan(a: Err) -> Array:
    return np.asarray(np.isnan(a.v) if a.exact else np.isnan(a.v) & (a.e == 0))


def _summed(f: Callable[[Array], Array], a: Err, n: Any = None) -> Err:
    """`f` adds up elements of its argument."""
    values = a.v * 1.0 if a.v.dtype.kind == "b" else a.v
    v, terms = f(values), _terms(a)
    n = f(np.ones(a.shape)) if n is None else n
    total = f(terms.sizes)
    carried = 0.0 if terms.errors is None else f(terms.errors)
    e = _accumulated(a, v, carried, n, total, lambda: f(np.square(terms.sizes)), products=False)
    # A sum of exact zeros is exact.
    e = np.where(zero, 0, e) if some(zero := total == 0) else e
    if a.tame or (terms.bounded and every(np.isfinite(v))):
        return a.rounded(v, e, 1)

    def holds(marked: Array) -> Array:
        return np.asarray(f(1.0 * marked) > 0 if some(marked) else False)

    return _finished(a, v, e, holds(a.errors == np.inf), holds(_certain_nan(a)))


@rule("sum")
def _sum(a: Err, axis: Any = None, dtype: Any = None, keepdims: bool = False) -> Err:
    return _summed(partial(np.add.reduce, axis=axis, keepdims=keepdims), a, count(a.v, axis))


@rule("cumsum", "cumulative_sum")
def _cumsum(a: Err, axis: Any = None) -> Err:
    return _summed(lambda x: np.cumsum(x, axis=axis), a)


@rule("accumulate")
def _accumulate(a: Err, f: Callable[[Array], Array]) -> Err:
    return _summed(f, a)


@rule("gathered")
def _gathered(a: Err, parts: int) -> Err:
    lost = a.context.arithmetic.bound(parts, _terms(a).sizes, products=False)
    return a.rounded(a.v, a.e + lost, 1, a, size=a.m)


@rule("mean")
def _mean(a: Err, axis: Any = None, dtype: Any = None, keepdims: bool = False) -> Any:
    return _sum(a, axis, keepdims=keepdims) / count(a.v, axis)


@rule("var")
def _var(a: Err, axis: Any = None, dtype: Any = None, ddof: float = 0, keepdims: bool = False) -> Any:
    d = a - _mean(a, axis, keepdims=True)
    return _sum(d * d, axis, keepdims=keepdims) / (count(a.v, axis) - ddof)


RULES["std"] = lambda *args, **kwargs: np.sqrt(_var(*args, **kwargs))
RULES["norm"] = lambda a, *, axis=None, keepdims=False: np.sqrt(_sum(a * a, axis, keepdims=keepdims))


def _bilinear(f: Callable[[Array, Array], Array], left: Any, right: Any) -> Err:
    """`f` adds up products of its arguments' elements."""
    a, b = lifted(left, right)
    v, of_a, of_b = f(a.v, b.v), _terms(a), _terms(b)
    size_a, size_b = of_a.sizes, of_b.sizes
    n = a.v.shape[-1] if f is np.matmul else f(np.ones(a.shape), np.ones(b.shape))
    carried = n * a.context.arithmetic.compute.tiny
    if of_a.errors is not None:
        carried = f(of_a.errors, size_b) + carried
    if of_b.errors is not None:
        carried = f(size_a, of_b.errors) + carried
    e = _accumulated(a, v, carried, n, f(size_a, size_b), lambda: f(size_a**2, size_b**2), products=True)
    if of_a.bounded and of_b.bounded and every(np.isfinite(v)):
        return a.rounded(v, e, 1)

    def meet(in_a: Any, in_b: Any) -> Array:
        if not (some(in_a) and some(in_b)):
            return np.asarray(False)
        marks = (np.full(x.shape, marked, np.float32) for marked, x in ((in_a, a), (in_b, b)))
        return np.asarray(f(*marks) > 0)

    # A factor that may be zero may be skipped, and with it the NaN or the infinity that it meets.
    maybe_a, maybe_b = (np.False_ if x.exact else (x.m <= x.e) & (x.e > 0) for x in (a, b))
    skipped = meet(maybe_a, ~np.isfinite(b.v)) | meet(~np.isfinite(a.v), maybe_b)
    unbounded = skipped | meet(a.e == np.inf, np.True_) | meet(np.True_, b.e == np.inf)
    return _finished(a, v, e, unbounded, meet(_certain_nan(a), ~maybe_b) | meet(~maybe_a, _certain_nan(b)))


@rule("einsum")
def _einsum(subscripts: str, *operands: Any, **kwargs: Any) -> Err:
    if len(operands) == 1:
        return _summed(partial(np.einsum, subscripts), operands[0])
    return _bilinear(partial(np.einsum, subscripts), *operands)


for _name in ("matmul", "dot", "outer", "vecdot"):
    RULES[_name] = partial(_bilinear, getattr(np, _name))
RULES["tensordot"] = lambda a, b, axes=2: _bilinear(partial(np.tensordot, axes=axes), a, b)


def _extreme(f: Callable[..., Array], a: Err, axis: Any = None, keepdims: Any = False, **kwargs: Any) -> Err:
    e = np.max(a.errors, axis=axis, keepdims=keepdims, initial=0)
    v = f(a.v, axis=axis, keepdims=keepdims, **kwargs)
    return Err(v, np.where(np.isfinite(v) | (e == np.inf), e, 0), a.context)


RULES.update({name: partial(_extreme, getattr(np, name)) for name in ("max", "min", "amax", "amin")})


@rule("shift")
def _shift(a: Err, axis: Any) -> Err:
    """Any shift is neutral, so it has no error. An infinite one leaves the row undefined."""
    v = np.maximum.reduce(a.v, axis, keepdims=True, initial=-np.inf)
    if every(np.isfinite(v)):
        return Err(v, 0.0, a.context, tame=True)
    doubtful = np.any(np.isnan(a.v) & (a.e > 0), axis=axis, keepdims=True)
    return Err(v, np.where(np.isinf(v) | doubtful, np.inf, 0), a.context)
