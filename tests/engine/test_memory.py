"""A worker runs thousands of cells, so what one of them leaves behind adds up."""

import gc
import tracemalloc
import weakref

import numpy as np
import pytest

import opconform
from opconform import catalogue, reference
from opconform.cell import Cell, Options
from opconform.inputs import plan, sketch
from opconform.inputs.draft import Tensor, call
from opconform.inputs.narrowing import Narrowing
from opconform.inputs.recipe import Recipe
from opconform.inputs.shapes import Shapes
from opconform.judge.verdict import Expectation
from opconform.rig import rigged


def test_only_the_two_small_caches_keep_a_plan():
    backend = opconform.Backend("mine")
    op = opconform.Op(lambda x: x, inputs=lambda s: opconform.elementwise(1)(s))
    backend.op(op)(lambda x: x)
    with rigged(Cell(backend, backend.platforms[0], "eager", op, "float32"), Options()) as rig:
        drafts = [weakref.ref(step.sketch.draft) for step in rig.steps]
    del rig
    plan._kept.cache_clear()
    sketch._runs_of.cache_clear()
    gc.collect()
    assert drafts
    assert not any(draft() for draft in drafts)


@pytest.mark.parametrize(("asks", "lengths"), [(False, [{3}, {3}]), (True, [{1}, {2}])])
def test_dtypes_share_a_plan_unless_the_family_tells_them_apart(asks, lengths):
    def family(s):
        return call(Tensor((s.dtype.itemsize if asks else 3,)))

    backend = opconform.Backend("mine")
    op = opconform.Op(lambda x: x, inputs=family, dtypes=["float32", "int8", "int16"])
    backend.op(op)(lambda x: x)
    plans = []
    for dtype in ("int8", "int16"):
        with rigged(Cell(backend, backend.platforms[0], "eager", op, dtype), Options()) as rig:
            plans.append(rig.steps)
    assert [{step.sketch.draft.elements for step in steps} for steps in plans] == lengths
    assert (plans[0][0] is plans[1][0]) != asks


@pytest.mark.parametrize("convolve", [reference.conv2d, reference.conv_transpose2d])
def test_a_convolution_holds_the_taps_of_a_few_images(convolve):
    rng = np.random.default_rng(0)
    x, weight = rng.integers(-9, 9, (64, 1, 64, 64)), rng.integers(-9, 9, (1, 1, 7, 7))
    tracemalloc.start()
    y, peak = convolve(x, weight), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < x.nbytes * weight.size / 3
    assert (y == np.concatenate([convolve(image[None], weight) for image in x])).all()


@pytest.fixture
def no_collector():
    gc.disable()
    yield
    gc.enable()


@pytest.mark.usefixtures("no_collector")
def test_an_expectation_is_freed_without_the_collector():
    kept = []
    for op in (op for op in catalogue.operators().values() if not op.driver):
        dtype = np.dtype(op.lead_dtype)
        usual = Shapes(sketch.Sketcher(op.generator, dtype, Narrowing()), thorough=False).usual
        with np.errstate(all="ignore"):
            expectation = Expectation(op, Recipe("values", usual).build(dtype, 0), frozenset())
        value = weakref.ref(expectation.outputs.each[0].value)
        del expectation
        kept += [op.name] * (value() is not None)
    assert not kept
