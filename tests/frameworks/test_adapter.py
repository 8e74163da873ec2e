"""What an adapter declares reaches its cells, and one hook differentiates every kind of signature."""

import numpy as np
import pytest

import opconform
from opconform import devices
from opconform.backends.framework import Adapter, gradient


def test_declarations_reach_kernels_and_their_gradients():
    adapter, backend = Adapter(), opconform.Backend("mine")
    adapter.composed("top_k")(lambda x, *, k, sorted: None)
    adapter.lacks("float64", "top_k")
    adapter.limit("top_k", "float16", ranks=2)
    adapter.profile("stepwise_half", "float16", "top_k.grad")
    adapter.profile("tf32", "float32", "top_k.grad", only="gpu")
    adapter.install(backend, np, None)
    half, single = (backend.kernels["top_k.grad", "eager", dtype] for dtype in ("float16", "float32"))
    assert (half.profiles["cpu"], half.narrowing.ranks) == (("stepwise_half",), (2,))
    assert (single.profiles["cpu"], single.narrowing.ranks, single.native) == ((), None, False)
    assert (half.profiles["gpu"], single.profiles["gpu"]) == (("stepwise_half",), ("tf32",))
    assert single.binding.passed == ("k",)
    assert ("top_k.grad", "eager", "float64") not in backend.kernels


def test_a_misspelled_operator_is_refused():
    with pytest.raises(opconform.UsageError, match="matmul"):
        Adapter().lacks("int8", "add matmull")


@pytest.mark.parametrize(("on", "autodiff"), [("torch", "torch.func"), ("jax", "jax")])
def test_each_floating_input_gets_a_gradient_in_order(on, autodiff):
    autodiff, device = pytest.importorskip(autodiff), devices.resolve(on)
    x, mask = device.put(np.float32([1])), device.put(np.array([True]))

    def forward(pair, mask, *, absent, bias, scale):
        return (2 * pair[0] + 3 * pair[1]) * mask + scale * bias

    gradients = gradient(autodiff, forward, x, [x, x], mask, absent=None, bias=x, scale=5.0)
    assert [device.get(one).item() for one in gradients] == [2, 3, 5]
    assert device.get(gradient(autodiff, lambda x: (4 * x, mask), x, x)).item() == 4


def test_torch_gradients_come_from_its_fused_kernels():
    torch = pytest.importorskip("torch")
    from opconform.backends.torch import Autograd

    x = torch.linspace(-4, 4, 64, dtype=torch.bfloat16)
    dy = x.flip(0)
    assert torch.equal(
        gradient(Autograd, torch.nn.functional.silu, dy, x), torch.ops.aten.silu_backward(dy, x)
    )
