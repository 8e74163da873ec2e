"""Planted faults shrink to the smallest input that shows them."""

import numpy as np
import pytest

import opconform


def failed(op, kernel, seed):
    with pytest.raises(AssertionError) as raised:
        opconform.check(op, kernel, seed=seed)
    return raised.value.results[0]


@pytest.mark.parametrize("seed", [0, 1])
def test_a_sum_that_stops_at_4096_shrinks_to_4097(seed):
    def kernel(x):
        return x.ravel()[:4096].sum(dtype=np.float64).astype(x.dtype)

    failures = failed("sum", kernel, seed).failures
    messages = {failure.aspect: failure.message for failure in failures if not failure.incidental}
    assert "4096 is right, 4097 is wrong" in messages["large"]
    assert [message for message in messages.values() if "float32[4097]" not in message] == []


@pytest.mark.parametrize("seed", [0, 1])
def test_a_max_that_drops_nan_shrinks_to_two_elements_and_fails_nan_alone(seed):
    def kernel(x, *, axis, keepdims):
        return np.fmax.reduce(x, axis=axis, keepdims=keepdims)

    result = failed("max", kernel, seed)
    assert [aspect for aspect, status in result.aspects.items() if status != "pass"] == ["nan"]
    (failure,) = result.failures
    assert "float32[2]" in failure.message
