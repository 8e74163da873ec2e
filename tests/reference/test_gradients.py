"""Each gradient's reference is the derivative of its forward's: `<f'(x) d, dy> == <d, grad(dy, x)>`."""

import numpy as np
import pytest

from opconform import catalogue
from opconform.inputs.narrowing import Narrowing
from opconform.inputs.recipe import Recipe
from opconform.inputs.shapes import SHORT, Shapes
from opconform.inputs.sketch import Sketcher

GRADIENTS = [op for op in catalogue.operators().values() if op.forward]
STEP = 2.0**-24


def listed(value):
    return [one for item in value for one in listed(item)] if isinstance(value, tuple | list) else [value]


def cases(op):
    shapes = Shapes(Sketcher(op.generator, np.dtype("float64"), Narrowing()), thorough=False)
    options = [{}, *shapes.options(), *shapes.options(broadcasts=True)]
    for salt, choices in enumerate([shapes.anchor(SHORT, option) for option in options] + shapes.pairs(6)):
        if choices is not None and (sketch := shapes.sketch("values", choices)):
            yield Recipe("values", sketch, salt=salt).build(np.dtype("float64"), 0)


@pytest.mark.parametrize("op", GRADIENTS, ids=lambda op: op.name)
def test_a_gradient_agrees_with_central_differences(op):
    rng, checked = np.random.default_rng(0), 0
    for case in cases(op):
        tensors = case.map_data(lambda x: x.astype(np.longdouble))
        upstream = listed(case.form.positional[0])
        # In the order of the signature, as the gradients come.
        keywords = [case.form.keywords[name] for name in op.signature.keywords if name in case.form.keywords]
        moved = [i for i in listed(case.form.positional[1:]) + keywords if i in case.data]
        directions = {i: rng.standard_normal(tensors[i].shape) for i in moved}

        def projected(step, case=case, tensors=tensors, directions=directions, upstream=upstream):
            args, kwargs = case.form.arguments(
                [x + step * directions[i] if i in directions else x for i, x in enumerate(tensors)]
            )
            outputs = [y for y in listed(op.forward.reference(*args[1:], **kwargs)) if y.dtype.kind == "f"]
            return sum((y * tensors[i]).sum() for y, i in zip(outputs, upstream, strict=True))

        with np.errstate(all="ignore"):
            slope = (projected(STEP) - projected(-STEP)) / (2 * STEP)
            gradients = listed(case.form.call(op.reference, tensors))
        assert [g.shape for g in gradients] == [tensors[i].shape for i in moved]
        terms = np.concatenate([(g * directions[i]).ravel() for g, i in zip(gradients, moved, strict=True)])
        if np.isfinite(slope):
            assert abs(terms.sum() - slope) <= 1e-6 * (abs(terms).sum() + 1), case.form
            checked += 1
    assert checked
