import numpy as np
import pytest

import opconform
from opconform.cell import Cell
from opconform.inputs import exhaustive
from opconform.rig import sketcher_for


def sketcher(op, dtype, **limits):
    backend = opconform.Backend("mine")
    backend.op(op, dtypes=[dtype], **limits)(lambda *tensors: None)
    return sketcher_for(Cell(backend, backend.platforms[0], "eager", backend.ops[op], dtype))


def swept(op, dtype, **limits):
    return [recipe.build(np.dtype(dtype), 0) for recipe in exhaustive.recipes(sketcher(op, dtype, **limits))]


@pytest.mark.parametrize("limits", [{}, {"ranks": [2], "max_length": 100}, {"multiple_of": 48}])
@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "int16"])
def test_every_16_bit_pattern_is_tried(dtype, limits):
    seen = np.concatenate([case.tensors[0].ravel().view(np.uint16) for case in swept("abs", dtype, **limits)])
    assert len(np.unique(seen)) == 2**16


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_special_values_fall_to_their_own_aspects(dtype):
    for case in swept("abs", dtype):
        x = case.tensors[0].astype(np.float32)
        assert np.isnan(x).all() == np.isnan(x).any() == (case.aspect == "nan")
        assert np.isinf(x).any() == (case.aspect == "inf")
        assert (x == 0).any() == (case.aspect == "zeros")


@pytest.mark.parametrize(("dtype", "pairs"), [("int8", 2**16), ("bool", 4)])
def test_every_8_bit_pair_is_tried(dtype, pairs):
    seen = {
        pair
        for case in swept("equal", dtype)
        for pair in zip(*(t.tolist() for t in case.tensors), strict=True)
    }
    assert len(seen) == pairs


def test_float32_chunks_leave_no_gap():
    spans = [span for _, span in exhaustive.chunks(sketcher("exp", "float32"))]
    ends = [min(span.stop, span.start + exhaustive.CHUNK) for span in spans]
    assert [span.start for span in spans] == [0, *ends[:-1]]
    assert ends[-1] == 2**32


def test_level_2_finds_the_one_wrong_pair():
    def add(a, b):
        return a + b + ((a == -77) & (b == 114))

    with pytest.raises(AssertionError, match=r"\[-77\]"):
        opconform.check("add", add, dtypes=["int8"], level=2)
