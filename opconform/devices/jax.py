"""JAX arrays, on the CPU or on the first CUDA device."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from functools import cached_property, partial
from typing import Any

import numpy as np

from opconform.devices.base import NotAnArrayError
from opconform.devices.framework import FrameworkDevice
from opconform.dtypes import Array, DType


class _DeletedError(NotAnArrayError):
    def __init__(self) -> None:
        TypeError.__init__(self, "Deletes or donates an array that its caller still holds")


class JaxDevice(FrameworkDevice):
    package = "jax"
    # Arrays are immutable and dense.
    views = False

    @cached_property
    def jax(self) -> Any:
        # JAX otherwise takes most of the GPU's memory at once, which leaves none for a run's other processes.
        os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
        import jax

        return jax

    @cached_property
    def place(self) -> Any:
        return self.jax.devices(self.kind)[0]

    def probe(self) -> None:
        self.jax.devices(self.kind)

    def describe(self) -> str:
        return super().describe() if self.kind == "cpu" else str(self.place.device_kind)

    @contextmanager
    def settings(self, creates: bool) -> Iterator[None]:
        with ExitStack() as stack:
            stack.enter_context(self.jax.default_device(self.place))
            if not self.tf32:
                stack.enter_context(self.jax.default_matmul_precision("highest"))
            yield

    def holding(self, dtypes: Iterable[DType]) -> AbstractContextManager[object]:
        """JAX narrows 64-bit types unasked. Switched on throughout, they would hide that from a kernel."""
        wide = any(dtype.name.endswith(("int64", "float64", "complex128")) for dtype in dtypes)
        return self.jax.enable_x64(True) if wide else nullcontext()

    def put(self, values: Array) -> Any:
        with self.jax.enable_x64(True):
            return self.jax.device_put(values, self.place, may_alias=False)

    def get(self, array: Any) -> Array:
        if not isinstance(array, self.jax.Array):
            raise NotAnArrayError(array, "a jax.Array")
        if array.is_deleted():
            raise _DeletedError
        if strays := [device for device in array.devices() if device.platform != self.place.platform]:
            raise NotAnArrayError(array, f"one on {self.kind}: it is on {strays[0]}")
        # This waits for the computation, and raises its error.
        return np.asarray(array)

    def compile(self, kernel: Callable[..., Any]) -> Callable[..., Any]:
        """`jax.jit`, with tensors traced and attributes static."""
        jax = self.jax
        jitted: dict[str, Callable[..., Any]] = {}

        def run(*args: Any, **kwargs: Any) -> Any:
            tensors = {name: value for name, value in kwargs.items() if isinstance(value, jax.Array)}
            attrs = {name: value for name, value in kwargs.items() if name not in tensors}
            # By spelling, since 0.0 equals -0.0 and NaN equals nothing.
            if (key := repr(attrs)) not in jitted:
                jitted[key] = jax.jit(partial(kernel, **attrs))
            with jax.disable_jit(False):
                return jitted[key](*args, **tensors)

        return run


def create(variant: str) -> JaxDevice:
    return JaxDevice(variant)
