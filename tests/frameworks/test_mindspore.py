"""The MindSpore device and adapter."""

import os
from functools import partial
from importlib.util import find_spec

import numpy as np
import pytest

import opconform
from opconform import devices, runner
from opconform.backends.mindspore import CORE, backend
from opconform.backends.mindspore.dtypes import LACKING
from opconform.backends.mindspore.table import TABLE, declining
from opconform.cell import Cell, Options
from opconform.devices.framework import EagerFallbackError
from opconform.gate import known
from opconform.inputs import layouts

needs_mindspore = pytest.mark.skipif(not find_spec("mindspore"), reason="mindspore is not installed")
DEVICE = devices.resolve("mindspore")


def run(op, dtype="float32", mode="eager", excused=True):
    cell = Cell(backend, backend.platforms[0], mode, backend.ops[op], dtype)
    excuses = known.for_backend(backend, None).get(op, ()) if excused else ()
    return runner.run_cell(cell, Options(), excuses, save=False).result


def test_the_adapter_loads_and_claims_its_rows_without_the_framework():
    assert {*TABLE, *CORE, *LACKING} <= set(backend.ops)
    assert known.for_backend(backend, None) or not find_spec("mindspore")


def test_absent_hardware_is_not_run():
    if os.path.exists("/dev/davinci_manager"):
        pytest.skip("this machine has an Ascend device")
    cell = Cell(backend, backend.platforms[-1], "eager", backend.ops["relu"], "float32")
    assert "ascend" in cell.platform and cell.settled().status == "not_run"


def test_only_a_lacking_kernel_is_declined():
    def raising(message):
        raise TypeError(message)

    with pytest.raises(NotImplementedError):
        declining(raising)("For primitive[Add], the input argument[x] must be a type of {Tensor[Float32]}")
    with pytest.raises(TypeError):
        declining(raising)("Something else.")


@needs_mindspore
@pytest.mark.parametrize("dtype", ["bool", "uint64", "bfloat16", "complex128"])
def test_values_survive_every_layout(dtype):
    for layout in (None, *DEVICE.layouts):
        values = np.arange(24).reshape(2, 3, 4).astype(dtype)
        values = layouts.repeat(values, layout) if layout in layouts.REPEATING else values
        view = layouts.view_of(layout, values.shape)
        tensor = DEVICE.view(DEVICE.put(layouts.buffer(values, view)), view)
        assert tensor.is_contiguous() == (layout in (None, "offset"))
        assert DEVICE.get(tensor).tobytes() == values.tobytes()


@needs_mindspore
@pytest.mark.parametrize("write", ["copy_", "assign_value"])
def test_an_overwritten_input_is_caught(write):
    def negative(x):
        y = -x
        getattr(x, write)(y)
        return y

    with pytest.raises(AssertionError, match="Changes its input"):
        opconform.check("negative", negative, on="mindspore", dtypes="int64", ranks=1, max_length=9)


def scaled(x, *, by):
    return x * by


def through_numpy(x):
    return x + x.asnumpy().sum()


@needs_mindspore
def test_compiled_mode_runs_a_graph_or_raises(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    x = DEVICE.put(np.ones(3, np.float32))
    assert DEVICE.get(DEVICE.compile(partial(scaled, by=2.0))(x)).tolist() == [2, 2, 2]
    with pytest.raises(AttributeError, match="strict mode"):
        DEVICE.compile(through_numpy)(x)
    assert not list(tmp_path.iterdir())
    monkeypatch.setenv("MS_JIT", "0")
    with pytest.raises(EagerFallbackError):
        DEVICE.compile(scaled)(x, by=2.0)


@needs_mindspore
def test_a_users_kernel_is_checked_on_mindspore_tensors():
    ops = DEVICE.xp.ops
    (result,) = opconform.check("negative", lambda x: ops.neg(x), on="mindspore", profile="flush_subnormals")
    assert result.aspects["layout"] == "pass"
    with pytest.raises(AssertionError, match="Wrong"):
        opconform.check("negative", lambda x: ops.abs(x), on="mindspore")


@needs_mindspore
@pytest.mark.parametrize("mode", ["eager", "compiled"])
@pytest.mark.parametrize("op", ["cell_dict", "concat", "relu.grad", "dense"])
def test_cells_are_judged_in_both_modes(op, mode):
    """`pad.grad` corrupts memory, so it is left to the gate, which has a process to spare."""
    result = run(op, mode=mode)
    assert result.status in ("pass", "known") and result.cases > 10 and result.judged > 100


@needs_mindspore
@pytest.mark.parametrize(
    ("op", "dtype", "aspects"),
    [
        ("max", "float32", {"nan"}),
        ("matmul", "float32", {"empty"}),
        ("max_pool2d", "float32", {"inf"}),
        ("mish", "float32", {"values", "precision", "extremes"}),
        ("pad", "float32", {"values", "large"}),
        ("relu6", "float32", {"nan"}),
        ("sum", "int64", {"extremes"}),
    ],
)
def test_real_faults_are_found_at_level_0(op, dtype, aspects):
    if not known.version("mindspore").startswith("2.10."):
        pytest.skip("these are faults of mindspore 2.10")
    failures = run(op, dtype).failures
    assert aspects & {failure.aspect for failure in failures if failure.kind == "mismatch"}


@needs_mindspore
@pytest.mark.parametrize("mode", ["eager", "compiled"])
def test_a_gradient_that_raises_spoils_neither_layers_nor_views(mode):
    def full(value, *shape):
        return DEVICE.put(np.full(shape, value, np.float32))

    with pytest.raises(ValueError):
        backend.kernels["matmul.grad", "eager", "float32"].function(
            full(1, 1, 1), full(1, 1, 2), full(1, 3, 1), transpose_a=False, transpose_b=False
        )
    assert not DEVICE.is_lost()
    view = layouts.view_of("sliced", (5, 5))
    assert DEVICE.view(full(1, view.stop), view).stride() == [10, 2]
    dense = backend.kernels["dense", mode, "float32"].function
    results = [dense(full(1, 1, 1), full(value, 1, 1), bias=full(value, 1)) for value in (2, 3)]
    assert [DEVICE.get(result).item() for result in results] == [4, 6]
