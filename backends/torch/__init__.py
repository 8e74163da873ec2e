"""PyTorch's own operators, eager and under `torch.compile`, on the CPU and on CUDA."""

from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from opconform.backend import Backend, Function
from opconform.backends.lazy import Lazy
from opconform.backends.torch.base import adapter, torch
from opconform.backends.torch_container import ModuleDicts
from opconform.devices.torch import TorchDevice

for _module in ("arrays", "layers", "windows", "claims"):
    import_module(f"{__name__}.{_module}")


def budget(mode: str, dtype: str, level: int) -> int | None:
    """Inductor runs a C++ compiler for each shape, which takes about a second."""
    if mode == "eager":
        return None
    return (16 if dtype == "float32" else 4) * max(level, 1) ** 2


class Autograd:
    @staticmethod
    def vjp(function: Function, *primals: Any) -> tuple[Any, Function]:
        """With a graph of the backward pass, differentiable formulas would stand in for its fused kernels."""
        y, pull_back = torch.func.vjp(function, *primals)
        return y, partial(pull_back, create_graph=False)


backend = Backend(
    "torch",
    on=[TorchDevice(), TorchDevice("cuda", tf32=False)],
    modes=["eager", "compiled"],
    nightly_modes="compiled",
    budget=budget,
    packages=["torch", "array-api-compat"],
    known=Path(__file__).parents[1] / "known" / "torch.toml",
)
adapter.install(backend, Lazy("array_api_compat.torch"), Autograd)
backend.op("cell_dict")(ModuleDicts)
