"""Faults that need two conditions at once."""

import numpy as np
import pytest

import opconform
from opconform.cell import Cell, Options
from opconform.runner import run_cell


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


def carries_one_block(x, *, include_initial):
    total = np.cumsum(x, dtype=np.int64)
    total[8192:] -= total[4095:4096] * include_initial
    return np.concatenate([np.zeros(int(include_initial), np.int64), total])


def assumes_a_square_grid(a, b):
    out = a @ b
    tiles = [-(-n // 64) for n in out.shape[-2:]]
    return out * 0 if len(tiles) == 2 and min(tiles) > 1 and tiles[0] != tiles[1] else out


def shifts_by_the_body_alone(x):
    top = x.ravel()[: max(x.size // 8 * 8, 8)].max(initial=-np.inf)
    return np.log(np.exp(x - top).sum()) + top


def takes_no_rank_from_one_element(a, b):
    return a + b.reshape(()) if b.size == 1 < a.size else a + b


def takes_the_larger_length(a, b):
    shape = np.maximum(a.shape, b.shape) if a.ndim == b.ndim and not a.size * b.size else None
    return a + b if shape is None else np.zeros(shape, a.dtype)


def reads_a_row_as_packed(a, b):
    packed = b.ndim == 1 < a.ndim and b.strides[0] > b.itemsize
    return a + (np.lib.stride_tricks.as_strided(b, strides=(b.itemsize,)) if packed else b)


def broadcasts_into_its_slot(arrays, *, axis):
    if axis == 0 and all(x.ndim == 2 for x in arrays):
        arrays = [np.broadcast_to(x, (len(x), arrays[0].shape[1])) for x in arrays]
    return np.concatenate(arrays, axis)


def pads_by_a_negative_total(x, weight, *, stride, padding):
    total = (x.shape[-1] - 1) // stride[0] * stride[0] + weight.shape[-1] - x.shape[-1]
    x = x[..., -(total // 2) :] if padding == "same" and total < -1 else x
    return opconform.reference.conv1d(x, weight, stride=stride, padding=padding).astype(x.dtype)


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
        ("cumulative_sum", carries_one_block, "int32", "large"),
        ("matmul", assumes_a_square_grid, "float16", "large"),
        ("logsumexp", shifts_by_the_body_alone, "float64", "precision"),
        ("add", takes_no_rank_from_one_element, "int8", "broadcast"),
        ("add", takes_the_larger_length, "float32", "empty"),
        ("add", reads_a_row_as_packed, "float32", "layout"),
        ("concat", broadcasts_into_its_slot, "float32", "errors"),
        ("conv1d", pads_by_a_negative_total, "float32", "values"),
    ],
)
def test_the_fault_is_caught_in_its_aspect(op, kernel, dtype, aspect):
    others = set(opconform.names.DEFAULT_ASPECTS) - {aspect}
    # Beside float32, another dtype gets the shorter plan.
    with pytest.raises(AssertionError, match=f"{dtype}  {aspect}"):
        opconform.check(op, kernel, dtypes=[dtype, "float32"], without=others, also=[aspect])


def test_a_kernel_without_float32_climbs_the_ladder_in_its_own_dtype():
    def kernel(x):
        return -x if x.shape[-1:] != (2047,) else x

    with pytest.raises(AssertionError, match="float16  large"):
        opconform.check("negative", kernel, dtypes=["float16", "int8"])


def test_a_budget_drops_no_value_of_an_attribute():
    backend = opconform.Backend("small", budget=lambda mode, dtype, level: 3)
    backend.op("fft.rfft", dtypes="float32")(
        lambda x, *, norm: np.fft.rfft(x, norm=norm.replace("forward", "backward"))
    )
    cell = Cell(backend, backend.platforms[0], "eager", backend.ops["fft.rfft"], "float32")
    assert "norm='forward'" in run_cell(cell, Options(), save=False).result.failures[0].message
