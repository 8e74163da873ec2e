"""MindSpore tensors, on the CPU, a CUDA device or an Ascend one."""

import io
import os
import tempfile
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, redirect_stderr, suppress
from functools import cache, cached_property, partial, wraps
from importlib.util import find_spec
from typing import Any

import numpy as np

from opconform import platforms
from opconform.devices.base import Device, NotAnArrayError
from opconform.devices.framework import EagerFallbackError
from opconform.dtypes import BFLOAT16, Array, DType
from opconform.errors import UnavailableError
from opconform.inputs.layouts import BACKWARDS, LAYOUTS, View

# By variant: the hardware, and MindSpore's name for it.
_TARGETS = {"": ("cpu", "CPU"), "cuda": ("gpu", "GPU"), "ascend": ("ascend", "Ascend")}


@cache
def _started(target: str) -> Any:
    """The framework, set up for a target. A process can start only one."""
    # It would otherwise warn of each recompilation, and compiling for each shape is the point.
    os.environ.setdefault("GLOG_v", "3")
    # A graph that fails to compile is dumped there, by default in the working directory.
    os.environ.setdefault("MS_OM_PATH", os.path.join(tempfile.gettempdir(), f"mindspore-{os.getuid()}"))
    import mindspore

    if mindspore.get_context("device_target") != target:
        mindspore.set_device(target)
    # An error or a crash then belongs to the call that caused it, and no thread spins beside ours.
    mindspore.runtime.launch_blocking()
    # The gate limits threads with this variable, which MindSpore does not read. Its pool may exist already.
    with suppress(KeyError, ValueError, RuntimeError):
        mindspore.device_context.cpu.op_tuning.threads_num(int(os.environ["OMP_NUM_THREADS"]))
    # Built against NumPy 1, MindSpore fails a process's first sum with a scalar on NumPy 2, and no later one.
    with suppress(SystemError), redirect_stderr(io.StringIO()):
        (mindspore.Tensor(np.ones(1, np.float32)) + 1).asnumpy()
    return mindspore


def _is_parsed(function: Any) -> bool:
    """As a constexpr: the graph compiler hands it None for a function, and Python the function itself."""
    return function is None


def graph(kernel: Callable[..., Any]) -> Callable[..., Any]:
    """One graph for each shape and set of attributes. Code that the compiler cannot take is an exception."""

    # The compiler takes no partial application.
    function, ahead, bound = (
        (kernel.func, kernel.args, kernel.keywords) if isinstance(kernel, partial) else (kernel, (), {})
    )

    # Its cache takes 0.0 for -0.0, and a float for a close one, so results would depend on earlier cases.
    @cache
    def compiled(floats: str) -> Any:
        import mindspore

        is_parsed = mindspore.ops.constexpr(_is_parsed, check=False)

        def proven(*args: Any, **kwargs: Any) -> Any:
            return is_parsed(_is_parsed), function(*ahead, *args, **kwargs)

        return mindspore.jit(proven, fullgraph=True)

    @wraps(kernel)
    def run(*args: Any, **kwargs: Any) -> Any:
        from mindspore import mutable

        jitted = compiled(repr([value for value in kwargs.values() if isinstance(value, float)]))
        # Tensors in a plain sequence would be constants, and the kernel would be folded away.
        tensors = [mutable(arg) if isinstance(arg, list | tuple) else arg for arg in args]
        parsed, result = jitted(*tensors, **(bound | kwargs))
        if not parsed:
            raise EagerFallbackError("mindspore.jit ran the kernel eagerly. Is MS_JIT set to 0?")
        return result

    return run


class MindSporeDevice(Device):
    # A negative step copies, and a tensor is always writeable.
    layouts = tuple(name for name in LAYOUTS if name not in (*BACKWARDS, "read-only"))
    rebinds = loses_writes = True

    def __init__(self, variant: str = "") -> None:
        self.name = f"mindspore:{variant}" if variant else "mindspore"
        self.hardware, self.target = _TARGETS[variant]

    @property
    def xp(self) -> Any:
        return _started(self.target)

    def absent(self) -> str | None:
        return self._absence

    @cached_property
    def _absence(self) -> str | None:
        """Every process of a run asks, so the framework is imported only where a driver is loaded."""
        if not find_spec("mindspore"):
            return "mindspore is not installed (pip install 'opconform[mindspore]', on Python 3.12)"
        if self.hardware == "cpu":
            return None
        if reason := platforms.absent(platforms.for_hardware(self.hardware), through_device=False):
            return reason
        from mindspore import device_context

        usable = getattr(device_context, self.hardware).is_available()
        return None if usable else f"this build of mindspore cannot use the {self.target} device"

    def describe(self) -> str:
        return super().describe() if self.hardware == "cpu" else f"MindSpore's {self.target} target"

    def settings(self, creates: bool) -> AbstractContextManager[object]:
        if (running := self.xp.get_context("device_target")) != self.target:
            raise UnavailableError(
                f"MindSpore runs on {running} in this process, and cannot move to {self.target}. "
                "Run one platform at a time, with --platform."
            )
        return nullcontext()

    def put(self, values: Array) -> Any:
        ms = self.xp
        # On NumPy 2 MindSpore cannot exchange bfloat16 arrays. Its casts would change the bits of a NaN.
        if values.dtype == BFLOAT16:
            return ms.Tensor(values.view(np.int16)).view(ms.bfloat16)
        return ms.Tensor(values)

    def get(self, array: Any) -> Array:
        ms = self.xp
        if not isinstance(array, ms.Tensor):
            raise NotAnArrayError(array, "a mindspore.Tensor")
        if array.dtype == ms.bfloat16:
            bits = np.asarray(array.float().asnumpy()).view(np.uint32) >> 16
            return np.asarray(bits.astype(np.uint16).view(BFLOAT16))
        return np.asarray(array.asnumpy())

    def view(self, buffer: Any, view: View) -> Any:
        array = buffer[view.start : view.stop].reshape(view.stored)
        if view.cut:
            array = array[view.cut]
        if view.axes:
            array = array.permute(view.axes)
        return array.broadcast_to(view.broadcast) if view.broadcast else array

    def overwrite(self, array: Any, values: Array) -> None:
        # On a CPU, a copy into a view with an offset is lost.
        array.data = self.put(values)

    def dirty(self, shape: tuple[int, ...], dtype: DType, blocks: int) -> None:
        """Outputs come from the device's pool, which `put` does not touch. Negating twice keeps any bits."""
        bits = np.full(shape, 7, dtype).tobytes()
        negated = self.put(-np.frombuffer(bits + bytes(-len(bits) % 4) or bytes(4), np.int32))
        junk = [self.xp.ops.neg(negated) for _ in range(blocks)]
        del junk

    def compile(self, kernel: Callable[..., Any]) -> Callable[..., Any]:
        return graph(kernel)

    def is_lost(self) -> bool:
        """A gradient that raises leaves recording on, and then slices are copies and weights are locked."""
        from mindspore.graph.api import _pynative_executor

        _pynative_executor.clear_res()
        return super().is_lost()


def create(variant: str) -> MindSporeDevice:
    return MindSporeDevice(variant)
