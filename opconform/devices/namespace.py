"""Any array API namespace as a device."""

from collections.abc import Collection
from functools import cached_property
from importlib import import_module
from typing import Any

import array_api_compat
import numpy as np

from opconform import dtypes as dt
from opconform.devices.base import Device, NotAnArrayError
from opconform.dtypes import Array
from opconform.inputs import layouts

_PROBE = np.arange(24, dtype=np.float32).reshape(2, 3, 4)


class NamespaceDevice(Device):
    """`device` is one of the namespace's own device objects, by default its default one."""

    def __init__(self, module: str, device: Any = None) -> None:
        self.name, self.module, self.device = f"array-api:{module}", module, device

    @cached_property
    def xp(self) -> Any:
        module = import_module(self.module)
        if hasattr(module, "__array_api_version__"):
            return module
        return array_api_compat.array_namespace(module.asarray(0))

    @cached_property
    def _sample(self) -> Any:
        return self.put(np.zeros(1, np.float32))

    @cached_property
    def views(self) -> bool:  # type: ignore[override]
        """The standard lets arrays be immutable, and lets a slice be a copy."""
        buffer = self.put(np.zeros(2, np.float32))
        try:
            self.overwrite(self.view(buffer, layouts.View(1, (1,))), np.ones(1, np.float32))
        except Exception:
            return False
        return bool(self.get(buffer)[1] == 1)

    @cached_property
    def layouts(self) -> Collection[str]:  # type: ignore[override]
        return tuple(filter(self._can_lay_out, layouts.LAYOUTS))

    def _can_lay_out(self, name: str) -> bool:
        """A namespace may lack negative steps, and few have a read-only flag."""
        view = layouts.view_of(name, _PROBE.shape)
        try:
            self.view(self.put(layouts.buffer(_PROBE, view)), view)
        except Exception:
            return False
        return True

    def absent(self) -> str | None:
        try:
            self.get(self._sample)
        except ImportError as error:
            return f"{self.module} cannot be imported ({error})"
        except Exception as error:
            return f"{self.module} has no usable device ({type(error).__name__}: {error})"
        return None

    def describe(self) -> str:
        return f"{self.module} on {array_api_compat.device(self._sample)}"

    @cached_property
    def _dtypes(self) -> set[str]:
        """The standard has no float16, and had no way to list dtypes before 2023.12."""
        named = {name for name in dt.ALL if name != "bfloat16" and hasattr(self.xp, name)}
        if not hasattr(self.xp, "__array_namespace_info__"):
            return named
        return named & {"float16", *self.xp.__array_namespace_info__().dtypes(device=self.device)}

    def supports(self, dtype: str) -> bool:
        return dtype in self._dtypes

    def put(self, values: Array) -> Any:
        return self.xp.asarray(values, device=self.device, copy=True)

    def get(self, array: Any) -> Array:
        kind = type(self._sample)
        if not isinstance(array, np.ndarray | np.generic if kind is np.ndarray else kind):
            raise NotAnArrayError(array, f"an array of {self.module}")
        here, wanted = (array_api_compat.device(x) for x in (array, self._sample))
        if here != wanted:
            raise NotAnArrayError(array, f"one on {wanted}: it is on {here}")
        return self.to_host(array)

    def to_host(self, array: Any) -> Array:
        if self.device is not None:
            array = array_api_compat.to_device(array, self.xp.__array_namespace_info__().default_device())
        # DLPack is the only way out that the standard promises.
        return np.asarray(array) if hasattr(array, "__array__") else np.from_dlpack(array)
