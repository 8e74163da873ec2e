"""A device: how arrays reach a kernel and come back."""

import platform
from collections.abc import Callable, Collection, Iterable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np

from opconform.dtypes import Array, DType
from opconform.inputs.layouts import LAYOUTS, View


class NotAnArrayError(TypeError):
    """A kernel returned something that is not an array of its device."""

    def __init__(self, value: object, wanted: str) -> None:
        kind = type(value)
        super().__init__(f"Returns {'None' if value is None else f'a {kind.__qualname__}'}, not {wanted}")


class Device:
    """NumPy arrays in host memory, and the base of every other device."""

    name = "numpy"
    # `cpu`, `gpu` or `ascend`.
    hardware = "cpu"
    # Whether arrays are mutable views of a buffer. Without that there are no guard bands and no layouts.
    views = True
    layouts: Collection[str] = tuple(LAYOUTS)
    # Whether a kernel can point its caller's array at other memory, which leaves the buffer as it was.
    rebinds = False
    # Whether a write into a view that has an offset is lost, where one into a whole array is not.
    loses_writes = False

    @property
    def xp(self) -> Any:
        """The array API namespace in which views are taken."""
        return np

    def absent(self) -> str | None:
        """Why the device cannot be used here."""
        return None

    def describe(self) -> str:
        return f"{platform.machine()} CPU"

    def supports(self, dtype: str) -> bool:
        return True

    def settings(self, creates: bool) -> AbstractContextManager[object]:
        """The framework's settings while a cell runs. With `creates`, no input says which device to use."""
        return nullcontext()

    def holding(self, dtypes: Iterable[DType]) -> AbstractContextManager[object]:
        """The framework's settings for one case, which has to take or give these dtypes."""
        return nullcontext()

    def put(self, values: Array) -> Any:
        """An array on the device. It may share memory with `values`."""
        return values

    def get(self, array: Any) -> Array:
        """The values of a kernel's result, once the device has finished. They may share its memory."""
        if not isinstance(array, np.ndarray | np.generic):
            raise NotAnArrayError(array, "a NumPy array")
        return np.asarray(array)

    def view(self, buffer: Any, view: View) -> Any:
        """Views are taken after the transfer, which would otherwise compact them."""
        xp = self.xp
        array = buffer[view.start : view.stop]
        array = array.reshape(view.stored) if xp is np else xp.reshape(array, view.stored)
        if view.cut:
            array = array[view.cut]
        if view.axes:
            array = xp.permute_dims(array, view.axes)
        if view.broadcast:
            array = xp.broadcast_to(array, view.broadcast)
        if not view.writeable:
            array.flags.writeable = False
        return array

    def overwrite(self, array: Any, values: Array) -> None:
        array[...] = self.put(values)

    def dirty(self, shape: tuple[int, ...], dtype: DType, blocks: int) -> None:
        """Leaves junk in freed memory, so that an output that is never written cannot look right."""
        junk = [self.put(np.full(shape, 7, dtype)) for _ in range(blocks)]
        del junk

    def compile(self, kernel: Callable[..., Any]) -> Callable[..., Any] | None:
        """The kernel in the framework's compiled mode, if it has one. It must never fall back to eager."""
        return None

    def is_lost(self) -> bool:
        """Whether, after a kernel's exception, the device refuses all further work."""
        try:
            self.get(self.put(np.zeros(1, np.float32)))
        except Exception:
            return True
        return False
