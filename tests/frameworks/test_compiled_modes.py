"""The compiled mode really compiles, or fails."""

import numpy as np
import pytest

import opconform
from opconform import devices
from opconform.cell import Cell, Options
from opconform.devices.framework import EagerFallbackError
from opconform.runner import run_cell

NEGATE = opconform.Op(lambda x: -x, name="negate", inputs="n", accuracy=opconform.bitwise())


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.fixture
def jax():
    return pytest.importorskip("jax")


def statuses(on, kernel):
    backend = opconform.Backend("mine", on=on, modes=["eager", "compiled"])
    backend.op(NEGATE, dtypes="float32", max_length=1, without=["layout", "empty"])(kernel)
    cells = [Cell(backend, backend.platforms[0], mode, NEGATE, "float32") for mode in backend.modes]
    return [run_cell(cell, Options(), save=False).result.status for cell in cells]


def test_a_torch_kernel_that_is_wrong_only_when_compiled(torch):
    assert statuses("torch", lambda x: -x) == ["pass", "pass"]
    assert statuses("torch", lambda x: x.clone() if torch.compiler.is_compiling() else -x) == ["pass", "fail"]


def test_a_jax_kernel_that_is_wrong_only_when_compiled(jax):
    assert statuses("jax", lambda x: -x) == ["pass", "pass"]
    assert statuses("jax", lambda x: x if isinstance(x, jax.core.Tracer) else -x) == ["pass", "fail"]


def test_torch_compiles_past_its_recompile_limit(torch):
    compiled = devices.resolve("torch").compile(lambda x: (x.view(-1, 1), torch.compiler.is_compiling()))
    with torch._dynamo.config.patch(recompile_limit=1, accumulated_recompile_limit=1):
        assert [compiled(torch.ones(n))[1] for n in range(2, 6)] == [True] * 4


def test_a_graph_break_is_an_exception(torch):
    def breaks(x):
        torch._dynamo.graph_break()
        return -x

    with pytest.raises(torch._dynamo.exc.Unsupported):
        devices.resolve("torch").compile(breaks)(torch.ones(2))


def test_torch_with_its_compiler_switched_off_fails(torch):
    compiled = devices.resolve("torch").compile(torch.neg)
    with torch.compiler.set_stance("force_eager"), pytest.raises(EagerFallbackError):
        compiled(torch.ones(2))


def test_jax_compiles_even_with_jit_switched_off(jax):
    device, traced = devices.resolve("jax"), []
    compiled = device.compile(lambda x: traced.append(isinstance(x, jax.core.Tracer)) or x)
    with jax.disable_jit():
        compiled(device.put(np.ones(2, np.float32)))
    assert traced == [True]


def test_jax_attributes_are_static_and_optional_tensors_traced(jax):
    device = devices.resolve("jax")
    compiled = device.compile(lambda x, *, value, scale: x * value * scale)
    one, two = (device.put(np.float32([v])) for v in (1, 2))
    assert compiled(one, value=3.0, scale=one).tolist() == [3]
    assert compiled(one, value=3.0, scale=two).tolist() == [6]
    assert [np.signbit(compiled(one, value=zero, scale=one))[0] for zero in (0.0, -0.0)] == [False, True]


def test_a_compiled_torch_kernel_can_decline(torch):
    def declines(x):
        raise NotImplementedError

    with pytest.raises(NotImplementedError):
        devices.resolve("torch").compile(declines)(torch.ones(2))
