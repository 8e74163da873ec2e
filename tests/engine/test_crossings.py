"""Faults that need two conditions at once."""

import numpy as np
import pytest

import opconform


def wrong_axis_of_a_square(a, b):
    return a + (b.ravel() if b.ndim == 2 and a.shape == (b.size, b.size) else b)


def checks_sizes_only(a, b):
    return a + (b.reshape(a.shape) if a.ndim == b.ndim == 2 and a.size == b.size and min(b.shape) > 1 else b)


def skips_a_scalar_zero(a, b):
    return np.nan_to_num(a) * b if b.size == 1 and not b.any() and a.size > 1 else a * b


def rounds_its_partial_sums(x):
    blocks = [x.ravel()[i : i + 4096].sum(dtype=np.float32) for i in range(0, x.size, 4096)]
    return np.array(blocks, x.dtype).sum(dtype=np.float32).astype(x.dtype)


def counts_in_32_bits(x, *, axis):
    return x.sum(axis, dtype=np.int32).astype(np.int64)


def loses_nan_between_blocks(x, *, axis):
    if axis is not None:
        return x.max(axis)
    return max(x.ravel()[i : i + 1024].max() for i in range(0, x.size, 1024))


def descends_by_negation(x, *, descending):
    return -np.sort(-x) if descending else np.sort(x)


@pytest.mark.parametrize(
    ("op", "kernel", "dtype", "aspect"),
    [
        ("add", wrong_axis_of_a_square, "int8", "broadcast"),
        ("add", checks_sizes_only, "int8", "errors"),
        ("multiply", skips_a_scalar_zero, "float64", "inf"),
        ("sum", rounds_its_partial_sums, "float16", "precision"),
        ("sum", counts_in_32_bits, "int16", "extremes"),
        ("max", loses_nan_between_blocks, "float32", "nan"),
        ("sort", descends_by_negation, "int32", "extremes"),
    ],
)
def test_the_fault_is_caught_in_its_aspect(op, kernel, dtype, aspect):
    others = set(opconform.names.DEFAULT_ASPECTS) - {aspect}
    with pytest.raises(AssertionError, match=f"{dtype}  {aspect}"):
        opconform.check(op, kernel, dtypes=[dtype], without=others, also=[aspect])
