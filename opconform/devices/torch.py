"""PyTorch tensors, on the CPU or on the current CUDA device."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from typing import Any

import numpy as np

from opconform.devices.base import NotAnArrayError
from opconform.devices.framework import EagerFallbackError, FrameworkDevice
from opconform.dtypes import BFLOAT16, Array, DType
from opconform.inputs.layouts import BACKWARDS, LAYOUTS, View

# Dynamo otherwise runs a function eagerly after eight shapes, or after an error of its own.
_NO_FALLBACK = {"recompile_limit": 2**20, "accumulated_recompile_limit": 2**20, "suppress_errors": False}


class TorchDevice(FrameworkDevice):
    package = "torch"
    # A tensor has no negative stride, and is always writeable.
    layouts = tuple(name for name in LAYOUTS if name not in (*BACKWARDS, "read-only"))
    rebinds = True

    @property
    def xp(self) -> Any:
        import torch

        return torch

    def probe(self) -> None:
        if not self.xp.cuda.is_available():
            raise RuntimeError("torch.cuda.is_available() is False")

    def describe(self) -> str:
        return super().describe() if self.kind == "cpu" else str(self.xp.cuda.get_device_name())

    @contextmanager
    def settings(self, creates: bool) -> Iterator[None]:
        with ExitStack() as stack:
            if creates and self.kind != "cpu":
                stack.enter_context(self.xp.device(self.kind))
            if not self.tf32:
                stack.enter_context(self.xp.backends.cudnn.flags(enabled=True, allow_tf32=False))
            yield

    def holding(self, dtypes: Iterable[DType]) -> AbstractContextManager[object]:
        """A kernel may have been compiled by its author. Importing Dynamo would import Triton too soon."""
        config = sys.modules.get("torch._dynamo.config")
        return config.patch(_NO_FALLBACK) if config else nullcontext()

    def put(self, values: Array) -> Any:
        torch = self.xp
        # NumPy and PyTorch cannot exchange bfloat16, so its bits travel as integers.
        half = values.dtype == BFLOAT16
        host = np.require(values.view(np.int16) if half else values, requirements=["C", "W"])
        # The copy has the alignment of PyTorch's own allocator, on which kernels may rely.
        tensor = torch.from_numpy(host).to(self.kind, copy=True)
        return tensor.view(torch.bfloat16) if half else tensor

    def get(self, array: Any) -> Array:
        torch = self.xp
        if not isinstance(array, torch.Tensor):
            raise NotAnArrayError(array, "a torch.Tensor")
        if array.device.type != self.kind:
            raise NotAnArrayError(array, f"one on {self.kind}: it is on {array.device}")
        if array.layout != torch.strided:
            raise NotAnArrayError(array, f"a dense one: its layout is {array.layout}")
        if self.kind == "cuda":
            # A kernel may have run on another stream, and an error of its launch surfaces only here.
            torch.cuda.synchronize(array.device)
        if array.dtype == torch.bfloat16:
            bits: Array = array.detach().resolve_neg().view(torch.int16).numpy(force=True)
            return np.asarray(bits.view(BFLOAT16))
        return np.asarray(array.numpy(force=True))

    def view(self, buffer: Any, view: View) -> Any:
        array = buffer[view.start : view.stop].view(view.stored)
        if view.cut:
            array = array[view.cut]
        if view.axes:
            array = array.permute(view.axes)
        return array.expand(view.broadcast) if view.broadcast else array

    def overwrite(self, array: Any, values: Array) -> None:
        # The kernel may have asked for the gradient of its input, which would add up over calls.
        array.grad = None
        array.detach().copy_(self.put(values))

    def dirty(self, shape: tuple[int, ...], dtype: DType, blocks: int) -> None:
        torch = self.xp
        junk = [
            torch.full(shape, 7, dtype=getattr(torch, dtype.name), device=self.kind) for _ in range(blocks)
        ]
        del junk

    def compile(self, kernel: Callable[..., Any]) -> Callable[..., Any]:
        """One Inductor graph for each shape, layout and set of attributes. A graph break is an exception."""
        torch = self.xp

        def traced(*args: Any, **kwargs: Any) -> Any:
            if not torch.compiler.is_dynamo_compiling():
                raise EagerFallbackError("torch.compile would run the kernel eagerly. Is it switched off?")
            # Dynamo would report an exception that leaves the graph as a graph break.
            try:
                return False, kernel(*args, **kwargs)
            except NotImplementedError:
                return True, None

        # Dynamo keeps its graphs with the code object, so a kernel with its own meets no other's.
        traced.__code__ = traced.__code__.replace()
        compiled = torch.compile(traced, fullgraph=True, dynamic=False)

        def run(*args: Any, **kwargs: Any) -> Any:
            with torch._dynamo.config.patch(_NO_FALLBACK | {"trace_autograd_ops": True}):
                declined, result = compiled(*args, **kwargs)
            if declined:
                raise NotImplementedError("The kernel declines this case.")
            return result

        return run


def create(variant: str) -> TorchDevice:
    return TorchDevice(variant)
