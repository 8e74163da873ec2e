"""Each reference reproduces the expected numbers of its spec's examples."""

import numpy as np
import pytest

from opconform import catalogue
from opconform.inputs.plan import example_case

EXAMPLES = [
    pytest.param(op, example, id=f"{name}-{place}")
    for name, op in catalogue.operators().items()
    for place, example in enumerate(op.examples)
]


@pytest.mark.parametrize(("op", "example"), EXAMPLES)
def test_the_reference_gives_the_expected_numbers(op, example):
    assert example.dtype in op.dtypes
    case = example_case(example, np.dtype(example.dtype))
    assert case is not None, "The example's own dtype must hold its inputs, or no backend ever runs it."
    result = case.form.call(op.reference, case.tensors)
    several = isinstance(example.expected, tuple)
    assert isinstance(result, tuple) == several
    for got, expected in zip(
        *((result, example.expected) if several else ([result], [example.expected])), strict=True
    ):
        assert np.shape(got) == np.shape(expected)
        np.testing.assert_array_equal(got, expected)
