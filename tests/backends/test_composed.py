"""The composed kernels compute in the dtype that they are given, and keep float16 in range."""

from types import SimpleNamespace

import numpy as np
import pytest

from opconform.backends.numpy import backend
from opconform.backends.standard.table import TABLE
from opconform.inputs.narrowing import Narrowing
from opconform.inputs.recipe import Recipe
from opconform.inputs.shapes import SHORT, Shapes
from opconform.inputs.sketch import Sketcher

HALF = np.dtype("float16")
COMPOSED = [
    name for name, row in TABLE.items() if not row.native and (name, "eager", "float16") in backend.kernels
]


def never_widening(x, dtype, **keywords):
    assert not (x.dtype == HALF and np.dtype(dtype).kind == "f"), f"float16 is cast to {dtype}"
    return np.astype(x, dtype, **keywords)


def half(*values):
    return np.array(values, HALF)


@pytest.mark.parametrize("name", COMPOSED)
def test_float16_is_not_cast_to_a_wider_float(name):
    op, xp = backend.ops[name], SimpleNamespace(**vars(np) | {"astype": never_widening})
    shapes = Shapes(Sketcher(op.generator, HALF, Narrowing()), thorough=False)
    case = Recipe("values", shapes.sketch("values", shapes.anchor(SHORT, {}))).build(HALF, 0)
    args, attrs = case.form.arguments(case.tensors)
    TABLE[name].function(xp, *args, **(op.reference.__kwdefaults__ or {}) | attrs)


@pytest.mark.parametrize("name", ["conv1d", "conv2d", "max_pool2d", "dense", "pad", "pad.grad"])
def test_the_core_operators_take_float16_without_a_profile(name):
    assert backend.kernels[name, "eager", "float16"].profiles["cpu"] == ()


def test_softmax_sums_more_terms_than_float16_can_count():
    y = TABLE["softmax"].function(np, np.zeros((2**17, 2), HALF), axis=0)
    assert (y == 2.0**-17).all()


@pytest.mark.parametrize(("x", "expected"), [(half(65504, -65504), [1, -1]), (half(6e4, 6e4), [0, 0])])
def test_layer_norm_stays_in_range(x, expected):
    assert TABLE["layer_norm"].function(np, x, weight=None, bias=None, epsilon=1e-12).tolist() == expected


def test_the_copies_of_a_padded_cell_are_summed_at_once():
    dx = TABLE["pad.grad"].function(np, half(6e4, 6e4, -6e4), half(0), paddings=((1, 1),), mode="edge")
    assert dx.tolist() == [6e4]
