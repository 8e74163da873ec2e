"""Reductions, searches and sorts against plain Python, which shares no routine with NumPy."""

import bisect
import itertools
import math
import statistics
from collections import Counter

import mpmath
import numpy as np
import pytest

from opconform import dtypes, reference

X = np.random.default_rng(0).integers(-3, 4, (3, 4, 5)) / 2
ROWS = X.reshape(-1, 10)

REDUCTIONS = {
    "sum": math.fsum,
    "prod": math.prod,
    "mean": statistics.fmean,
    "var": statistics.pvariance,
    "std": statistics.pstdev,
    "median": statistics.median,
    "max": max,
    "min": min,
    "all": all,
    "any": any,
    "count_nonzero": lambda row: sum(map(bool, row)),
    "logsumexp": lambda row: float(mpmath.log(mpmath.fsum(map(mpmath.exp, row)))),
}


@pytest.mark.parametrize("axis", [None, (0,), (-2,), (2, 0), ()])
@pytest.mark.parametrize("name", REDUCTIONS)
def test_reduction(name, axis):
    reduced = range(3) if axis is None else [a % 3 for a in axis]
    groups = {}
    for index in np.ndindex(X.shape):
        groups.setdefault(tuple(0 if a in reduced else i for a, i in enumerate(index)), []).append(
            X[index].item()
        )
    kept = getattr(reference, name)(X, axis=axis, keepdims=True)
    assert kept.size == len(groups)
    for index, row in groups.items():
        assert kept[index].item() == pytest.approx(REDUCTIONS[name](row), rel=1e-14, abs=1e-15)
    assert np.array_equal(getattr(reference, name)(X, axis=axis), kept.squeeze(tuple(reduced)))


@pytest.mark.parametrize("dtype", ["int64", "float64", dtypes.BFLOAT16])
@pytest.mark.parametrize("descending", [False, True])
def test_sorts_keep_ties_in_order(dtype, descending):
    x = (ROWS * 2).astype(dtype)
    order = [sorted(range(10), key=row.__getitem__, reverse=descending) for row in ROWS.tolist()]
    values = np.take_along_axis(x, np.array(order), 1)
    assert reference.argsort(x.T, axis=0, descending=descending).T.tolist() == order
    assert np.array_equal(reference.sort(x.T, axis=0, descending=descending).T, values)
    assert np.array_equal(reference.top_k(x, k=3, largest=descending)[0], values[:, :3])
    extreme = reference.argmax if descending else reference.argmin
    assert extreme(x, axis=1).tolist() == [row[0] for row in order]


def test_scans_wrap_in_the_default_integer():
    row = [127, -128, 99] * 5
    products = [(p + 2**63) % 2**64 - 2**63 for p in itertools.accumulate(row, int.__mul__, initial=1)]
    assert reference.cumulative_prod(np.int8(row), include_initial=True).tolist() == products
    assert reference.cumulative_sum(np.int8(row)).tolist() == list(itertools.accumulate(row))
    assert reference.sum(np.int64([2**53, 1])) == 2**53 + 1


@pytest.mark.parametrize("length", [0, 1, 2, 7, 8, 60])
def test_lookups(length):
    members, queries = X.ravel()[:length], np.arange(-8, 9) / 4
    table = sorted(members)
    for side, find in (("left", bisect.bisect_left), ("right", bisect.bisect_right)):
        found = reference.searchsorted(members, queries, side=side, sorter=np.argsort(members))
        assert found.tolist() == [find(table, query) for query in queries]
    assert reference.isin(queries, members).tolist() == [query in table for query in queries]


def test_unique_all():
    flat = X.ravel().tolist()
    values, indices, inverse, counts = reference.unique_all(X)
    assert dict(zip(values, counts, strict=True)) == Counter(flat)
    assert indices.tolist() == [flat.index(value) for value in values]
    assert np.array_equal(values[inverse], X)
    assert reference.unique_counts(np.array([np.nan, -0.0, np.nan, 0.0]))[1].tolist() == [2, 1, 1]


def test_cross_entropy():
    labels = np.array([0, 9, -100, 3, 3, 1])
    losses = []
    for row, label in zip(ROWS.tolist(), labels, strict=True):
        surprise = [REDUCTIONS["logsumexp"](row) - logit for logit in row]
        losses += [] if label < 0 else [0.9 * surprise[label] + 0.1 * statistics.fmean(surprise)]
    loss = reference.cross_entropy(ROWS, labels, ignore_index=-100, label_smoothing=0.1)
    assert loss == pytest.approx(statistics.fmean(losses), rel=1e-14)


@np.errstate(all="ignore")
def test_special_cases():
    rows = np.array([[-np.inf, -np.inf], [np.inf, 1], [np.nan, np.inf], [-np.inf, 2]])
    np.testing.assert_array_equal(reference.logsumexp(rows, axis=1), [-np.inf, np.inf, np.nan, 2])
    assert reference.logsumexp(np.empty(0)) == -np.inf
    assert np.isnan(reference.var(np.array([1.0, 2]), correction=2))
    for dtype in (dtypes.BFLOAT16, "float64"):
        for name in ("max", "min", "median"):
            assert np.isnan(getattr(reference, name)(np.array([4, np.nan, 7]).astype(dtype)))
            with pytest.raises(ValueError):
                getattr(reference, name)(np.empty((2, 0), dtype), axis=1)
