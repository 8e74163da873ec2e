"""Searches, sorts and sets: every right way to break a tie passes, and plausible wrong kernels fail."""

import numpy as np
import pytest

import opconform
from opconform.names import DEFAULT_ASPECTS


def total_order(x):
    """Integer keys, as a radix sort makes them: -NaN is least, and -0 is below 0."""
    bits = np.ascontiguousarray(x).view(np.int64)
    return np.where(bits < 0, bits ^ np.iinfo(np.int64).max, bits)


def last_first(x):
    return x.shape[-1] - 1 - np.argsort(x[..., ::-1], kind="stable")


def either_order(x, *, stable):
    return np.argsort(x, kind="stable") if stable else last_first(x)


def reversed_order(x, *, descending):
    return np.argsort(x, kind="stable")[..., :: -1 if descending else 1]


def repeating(x, *, stable):
    """Without `stable`, equal values all take the first one's index."""
    order = np.argsort(x, kind="stable")
    if not stable and x.shape[-1] > 1:
        tied = np.diff(np.take_along_axis(x, order, -1)) == 0
        order[..., 1:] = np.where(tied, order[..., :-1], order[..., 1:])
    return order


def nan_in_place(x):
    y = np.array(x)
    y[~np.isnan(x)] = np.sort(x)[~np.isnan(np.sort(x))]
    return y


def taken(x, indices):
    return np.take_along_axis(x, indices, -1), indices


def best(x, k):
    return np.argsort(-x, kind="stable")[..., :k]


def by_position(x, *, k, sorted):
    return taken(x, best(x, k) if sorted else np.sort(best(x, k)))


def first_matches(x, *, k):
    values = taken(x, best(x, min(k, 64)))[0]
    found = (values[..., None] == x[..., None, :]).argmax(-1) if values.size else best(x, k)
    return taken(x, found if k <= 64 else best(x, k))


def last_nan(x, *, axis):
    return np.where(np.isnan(x).any(-1), x.shape[-1] - 1 - x[..., ::-1].argmax(-1), x.argmax(-1))


def in_order_of_appearance(x, forget=None):
    values, indices, inverse, counts = np.unique_all(x)
    order = np.argsort(indices)
    moved = {"indices": indices[order], "inverse": np.argsort(order)[inverse], "counts": counts[order]}
    unmoved = {"indices": indices, "inverse": inverse, "counts": counts}
    return values[order], *((unmoved if name == forget else moved)[name] for name in moved)


def last_occurrences(x):
    values, _, inverse, counts = np.unique_all(x)
    return values, x.size - 1 - np.unique_all(x.ravel()[::-1]).indices, inverse, counts


def by_keys(x1, x2, *, side):
    return np.searchsorted(np.sort(total_order(x1)), total_order(x2).reshape(x2.shape), side)


RIGHT = {
    "NaN first": ("sort", "float64", lambda x: -np.sort(-x)[..., ::-1]),
    "radix sort": ("sort", "float64", lambda x: taken(x, np.argsort(total_order(x)))[0]),
    "radix argsort": ("argsort", "float64", lambda x: np.argsort(total_order(x), kind="stable")),
    "unstable when allowed": ("argsort", "int16", either_order),
    "int32 indices": ("argsort", "float64", lambda x: np.argsort(x, kind="stable").astype(np.int32)),
    "unsorted when allowed, NaN least": ("top_k", "float64", by_position),
    "last NaN": ("argmax", "float64", last_nan),
    "order of appearance": ("unique_all", "complex128", lambda x: in_order_of_appearance(x)),
    "search in total order": ("searchsorted", "float64", by_keys),
}

# With an aspect that must fail.
WRONG = {
    "NaN stays in place": ("sort", "float64", "nan", nan_in_place),
    "NaN becomes inf": ("sort", "float64", "nan", lambda x: np.sort(np.where(np.isnan(x), np.inf, x))),
    "keys are doubles": ("argsort", "int64", "extremes", lambda x: np.argsort(x * 1.0, kind="stable")),
    "never stable": ("argsort", "float64", "values", last_first),
    "descending by reversal": ("argsort", "int16", "values", reversed_order),
    "an index twice": ("argsort", "int16", "values", repeating),
    "never sorted": ("top_k", "float64", "values", lambda x, *, k: by_position(x, k=k, sorted=False)),
    "one index for all ties": ("top_k", "int16", "values", first_matches),
    "indices of other values": (
        "top_k",
        "int16",
        "values",
        lambda x, *, k: (taken(x, best(x, k))[0], best(-x, k)),
    ),
    "negative indices": ("top_k", "int16", "values", lambda x, *, k: taken(x, best(x, k) - x.shape[-1])),
    "last tie": ("argmax", "int16", "values", lambda x, *, axis: x.shape[-1] - 1 - x[..., ::-1].argmax(-1)),
    "NaN skipped": ("argmax", "float64", "nan", lambda x, *, axis: np.fmax(x, -np.inf).argmax(-1)),
    "NaNs merged": ("unique_values", "float64", "nan", lambda x: np.unique(x)),
    "zeros apart": ("unique_values", "float64", "zeros", lambda x: np.unique(x.view(np.int64)).view(x.dtype)),
    "last occurrences": ("unique_all", "int16", "values", last_occurrences),
    "counts not reordered": ("unique_all", "int16", "values", lambda x: in_order_of_appearance(x, "counts")),
    "inverse not reordered": (
        "unique_all",
        "int16",
        "values",
        lambda x: in_order_of_appearance(x, "inverse"),
    ),
    "side ignored": ("searchsorted", "float64", "large", lambda x1, x2, *, side: np.searchsorted(x1, x2)),
    "sorter ignored": ("searchsorted", "int16", "values", lambda x1, x2, *, sorter: np.searchsorted(x1, x2)),
    "set past 4096 lost": ("isin", "int16", "large", lambda x1, x2: np.isin(x1, x2.ravel()[:4096])),
    "members are doubles": ("isin", "int64", "extremes", lambda x1, x2: np.isin(x1 * 1.0, x2 * 1.0)),
    "zero past 4096 lost": ("all", "float64", "large", lambda x, *, axis: x[..., :4096].all(-1)),
    "false past 4096 lost": ("all", "bool", "large", lambda x, *, axis: x[..., :4096].all(-1)),
    "NaN is false": ("all", "float64", "nan", lambda x, *, axis: (abs(x) > 0).all(-1)),
    "non-zero past 4096 lost": ("any", "int16", "large", lambda x, *, axis: x[..., :4096].any(-1)),
    "real part only": ("any", "complex128", "values", lambda x, *, axis: x.real.any(-1)),
    "low byte only": ("any", "int16", "extremes", lambda x, *, axis: x.astype(np.int8).any(-1)),
    "-0 is true": ("any", "float64", "zeros", lambda x, *, axis: x.view(np.int64).any(-1)),
    "narrow counter": ("count_nonzero", "bool", "large", lambda x, *, axis: x.sum(-1, np.uint16).astype(int)),
    "column-major order": ("nonzero", "int16", "values", lambda x: np.nonzero(x.T)[::-1]),
}


def check(op, dtype, kernel, **options):
    reduces = op in ("argmax", "all", "any", "count_nonzero")
    return opconform.check(op, kernel, dtypes=[dtype], attrs={"axis": -1} if reduces else None, **options)


@pytest.mark.parametrize("name", RIGHT)
def test_right_variant_passes(name):
    assert check(*RIGHT[name])[0].cases > 100


@pytest.mark.parametrize("name", WRONG)
def test_wrong_kernel_fails(name):
    op, dtype, aspect, kernel = WRONG[name]
    with pytest.raises(AssertionError) as raised:
        check(op, dtype, kernel, without=[other for other in DEFAULT_ASPECTS if other != aspect])
    assert [(f.aspect, f.kind) for f in raised.value.results[0].failures] == [(aspect, "mismatch")]
