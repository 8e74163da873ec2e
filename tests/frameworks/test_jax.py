"""What JAX's gate runs, and that it finds JAX's faults unaided."""

import pytest

from opconform import catalogue
from opconform.backends.jax import backend
from opconform.cell import Cell, Options
from opconform.runner import run_cell


def result(op, dtype):
    pytest.importorskip("jax")
    cell = Cell(backend, backend.platforms[0], "eager", catalogue.resolve(op), dtype)
    return run_cell(cell, Options(), save=False).result


def test_level_0_runs_every_operator():
    gated = {op for op, mode, dtype in backend.kernels if not backend.is_nightly(mode, op, dtype)}
    assert gated == {op for op, _, _ in backend.kernels}


@pytest.mark.parametrize(("op", "dtype"), [("std", "float16"), ("gelu.grad", "float16")])
def test_a_profile_hides_no_overflow(op, dtype):
    assert not backend.is_nightly("eager", op, dtype)
    assert result(op, dtype).aspects["extremes"] == "fail"


def test_a_half_layer_runs_without_its_bias():
    assert result("dense", "float16").status == "pass"
