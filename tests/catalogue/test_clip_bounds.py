"""The standard leaves `clip` unspecified where `min > max`, so no case has that."""

import numpy as np
import pytest

from opconform import catalogue
from opconform.inputs.layouts import REPEATING
from opconform.inputs.narrowing import Narrowing
from opconform.inputs.recipe import EVERY, Recipe
from opconform.inputs.shapes import Shapes
from opconform.inputs.sketch import Sketcher


@pytest.mark.parametrize("layout", [None, *REPEATING])
@pytest.mark.parametrize("dtype", [np.dtype("uint8"), np.dtype("float16")], ids=str)
def test_bounds_never_cross(dtype, layout):
    shapes = Shapes(Sketcher(catalogue.resolve("clip").generator, dtype, Narrowing()), thorough=False)
    options, broadcast = shapes.options(broadcasts=True), 0
    for salt, choices in enumerate(shapes.anchor(5, a | b) for a in options for b in options):
        if choices is not None and (sketch := shapes.sketch("values", choices)):
            case = Recipe("values", sketch, salt=salt, layout=layout, target=EVERY).build(dtype, 0)
            if len(case.tensors) == 3:
                _, low, high = case.tensors
                assert not (low > high).any(), (low, high)
                broadcast += low.shape != high.shape
    assert broadcast
