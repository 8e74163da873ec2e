"""A worker runs thousands of cells, so what one of them leaves behind adds up."""

import gc
import weakref

import numpy as np
import pytest

import opconform
from opconform import catalogue
from opconform.cell import Cell, Options
from opconform.inputs import plan, sketch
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
    plan._generate.cache_clear()
    sketch._runs_of.cache_clear()
    gc.collect()
    assert drafts
    assert not any(draft() for draft in drafts)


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
