"""Plausible wrong reductions must fail, and other honest ways to compute them must pass."""

from itertools import permutations

import numpy as np
import pytest

import opconform
from opconform import catalogue
from opconform.case import Case, Form
from opconform.judge.verdict import Expectation
from opconform.names import DEFAULT_ASPECTS


def lanes(operation, x):
    """Folds halves of the last axis onto each other, as a vectorised reduction does."""
    x = np.concatenate([x, np.full((*x.shape[:-1], 1), operation.identity, x.dtype)], -1)
    while (n := x.shape[-1]) > 1:
        x = np.concatenate(
            [operation(x[..., : n // 2], x[..., n // 2 : n // 2 * 2]), x[..., n // 2 * 2 :]], -1
        )
    return x[..., 0]


def doubling_scan(x, *, axis):
    x, step = x.copy(), 1
    while step < x.shape[-1]:
        x[..., step:] = x[..., step:] * x[..., :-step]
        step *= 2
    return x


def middle_two(x):
    ordered = np.sort(x)
    ordered = np.where(np.isnan(ordered[..., -1:]), ordered[..., -1:], ordered)
    return ordered[..., (x.shape[-1] - 1) // 2], ordered[..., x.shape[-1] // 2]


def halves_median(x, *, axis):
    low, high = middle_two(x)
    return np.where(low == high, low, low / 2 + high / 2)


def fused_diff(x, *, n):
    return np.diff(x.astype(np.float32), n).astype(x.dtype)


def freedom(x, correction):
    return x.shape[-1] - correction if x.shape[-1] > correction else np.nan


def two_pass(x, *, axis, correction):
    return np.square(x - x.mean(-1, keepdims=True)).sum(-1) / freedom(x, correction)


def one_pass(x, *, axis):
    return np.square(x).mean(-1) - np.square(x.mean(-1))


def quotient_rule(dy, x, *, axis):
    return dy[..., None] * x.prod(-1, keepdims=True) / x


def guarded_quotient_rule(dy, x, *, axis):
    zeros = (x == 0).sum(-1, keepdims=True)
    safe = np.where(x == 0, 1, x)
    others = safe.prod(-1, keepdims=True) / safe
    return dy[..., None] * np.where(zeros > (x == 0), others * 0, others)


def shared_max(dy, x, *, axis):
    mask = (x == x.max(-1, keepdims=True)).astype(x.dtype)
    return (mask * (dy[..., None] / mask.sum(-1, keepdims=True, dtype=np.float32))).astype(x.dtype)


def copied_max(dy, x, *, axis):
    return np.where(x == x.max(-1, keepdims=True), dy[..., None], 0)


def last_max(dy, x, *, axis):
    place = x.shape[-1] - 1 - x[..., ::-1].argmax(-1, keepdims=True)
    return np.where(np.arange(x.shape[-1]) == place, dy[..., None], 0)


def overshooting_max(dy, x, *, axis):
    """The shares add up, but one of them has the wrong sign."""
    return 2 * last_max(dy, x, axis=axis) - shared_max(dy, x, axis=axis)


def shared_median(dy, x, *, axis, weights=(0.5, 0.5)):
    masks = [(x == end[..., None]).astype(x.dtype) for end in middle_two(x)]
    return dy[..., None] * sum(w * m / m.sum(-1, keepdims=True) for w, m in zip(weights, masks, strict=True))


def top_k_grad(dy, x, *, k, shuffle=np.asarray):
    dx = np.zeros_like(x)
    np.put_along_axis(dx, np.argsort(-x, kind="stable")[..., :k], shuffle(dy), -1)
    return dx


def narrowed(x):
    return x.astype(np.float16).astype(x.dtype)


RIGHT = {
    "product by lanes": ("prod", "float32", lambda x, *, axis: lanes(np.multiply, x)),
    "complex product by lanes": ("prod", "complex64", lambda x, *, axis: lanes(np.multiply, x)),
    "half product in float32": ("prod", "float16", lambda x, *, axis: x.prod(-1, "f").astype(x.dtype)),
    "scan by doubling": ("cumulative_prod", "float64", doubling_scan),
    "sum of halves": ("median", "float64", halves_median),
    "wide intermediates": ("diff", "float16", fused_diff),
    "two passes": ("var", "float64", two_pass),
    "quotient away from zeros": ("prod.grad", "float64", guarded_quotient_rule),
    "ties share equally": ("max.grad", "float16", shared_max),
    "last tie takes all": ("max.grad", "float64", last_max),
    "middle ties share equally": (
        "median.grad",
        "float64",
        lambda dy, x, *, axis: shared_median(dy, x, axis=axis),
    ),
    "first ties are taken": ("top_k.grad", "float64", lambda dy, x, *, k: top_k_grad(dy, x, k=k)),
}

# With an aspect that must fail.
WRONG = {
    "factors past 4096 lost": ("prod", "float64", "large", lambda x, *, axis: x[..., :4096].prod(-1)),
    "integer factors past 4096 lost": ("prod", "int64", "large", lambda x, *, axis: x[..., :4096].prod(-1)),
    "float32 product": ("prod", "float64", "values", lambda x, *, axis: x.prod(-1, "f").astype(x.dtype)),
    "zero ends the product": (
        "prod",
        "float64",
        "nan",
        lambda x, *, axis: np.where(x.all(-1), x.prod(-1), 0),
    ),
    "empty product is zero": ("prod", "float64", "empty", lambda x, *, axis: x.prod(-1) * (x.size > 0)),
    "sum through a double": ("sum", "int64", "extremes", lambda x, *, axis: x.sum(-1, "d").astype(x.dtype)),
    "cast after the sum": (
        "sum",
        "float16",
        "values",
        lambda x, *, axis, dtype: x.sum(-1).astype(dtype or x.dtype),
    ),
    "maximum from zero": ("max", "int8", "values", lambda x, *, axis: x.max(-1, initial=0)),
    "NaN dropped": ("max", "float64", "nan", lambda x, *, axis: np.fmax.reduce(x, -1)),
    "lower median": ("median", "float64", "values", lambda x, *, axis: middle_two(x)[0]),
    "NaN sorted away": ("median", "float64", "nan", lambda x, *, axis: np.nanmedian(x, -1)),
    "one element doubled": ("median", "float64", "extremes", lambda x, *, axis: sum(middle_two(x)) / 2),
    "float32 differences": ("diff", "float64", "values", fused_diff),
    "one pass": ("var", "float64", "precision", one_pass),
    "no degree of freedom": (
        "var",
        "float64",
        "values",
        lambda x, *, axis, correction: x.var(-1, ddof=correction),
    ),
    "quotient at zeros": ("prod.grad", "float64", "values", quotient_rule),
    "every tie takes all": ("max.grad", "float64", "values", copied_max),
    "negative share": ("max.grad", "float64", "values", overshooting_max),
    "half-precision gradient": (
        "max.grad",
        "float64",
        "values",
        lambda dy, x, *, axis: narrowed(shared_max(dy, x, axis=axis)),
    ),
    "NaN gradient dropped": (
        "max.grad",
        "float64",
        "nan",
        lambda dy, x, *, axis: np.nan_to_num(last_max(dy, x, axis=axis)),
    ),
    "lower middle takes all": (
        "median.grad",
        "float64",
        "values",
        lambda dy, x, *, axis: shared_median(dy, x, axis=axis, weights=(1, 0)),
    ),
    "gradients reversed": (
        "top_k.grad",
        "float64",
        "values",
        lambda dy, x, *, k: top_k_grad(dy, x, k=k, shuffle=lambda g: g[..., ::-1]),
    ),
}


def check(op, dtype, kernel, **options):
    return opconform.check(op, kernel, dtypes=[dtype], attrs={"axis": -1}, **options)


@pytest.mark.parametrize("name", RIGHT)
def test_right_variant_passes(name):
    assert check(*RIGHT[name])[0].cases > 100


@pytest.mark.parametrize("name", WRONG)
def test_wrong_kernel_fails(name):
    op, dtype, aspect, kernel = WRONG[name]
    with pytest.raises(AssertionError) as raised:
        check(op, dtype, kernel, without=[other for other in DEFAULT_ASPECTS if other != aspect])
    assert [(f.aspect, f.kind) for f in raised.value.results[0].failures] == [(aspect, "mismatch")]


def accepted(op, dy, x, dx, **attrs):
    dy, x, dx = (np.array(values, np.float16) for values in (dy, x, dx))
    case = Case("values", x.dtype, Form((0, 1), {}, {"axis": -1, **attrs}), [dy, x], (0, 1))
    with np.errstate(all="ignore"):
        return Expectation(catalogue.resolve(op), case, frozenset()).judge([dx], False).mismatch is None


def test_any_tie_may_take_a_nan_gradient():
    for dx in permutations([0, 1, np.nan]):
        assert accepted("top_k.grad", [1, np.nan], [5, 5, 5], dx, k=2)
    assert not accepted("top_k.grad", [1, np.nan], [5, 5, 5], [0, 1, 0], k=2)


def test_each_share_of_a_subnormal_gradient_may_round_up():
    s = 2.0**-24
    assert accepted("max.grad", [3 * s], [[5, 5]], [[2 * s, 2 * s]])
    assert not accepted("max.grad", [3 * s], [[5, 5]], [[3 * s, 3 * s]])


def test_the_gradient_of_var_beside_an_infinity_may_be_nan():
    x = [[1, np.inf], [1, 3]]
    for first in (-np.inf, np.nan):
        assert accepted("var.grad", [1, 1], x, [[first, np.nan], [-1, 1]])
    assert not accepted("var.grad", [1, 1], x, [[np.nan, np.nan], [np.nan, 1]])
