"""Any array API namespace as a device."""

from functools import cached_property
from importlib import import_module
from typing import Any

import array_api_compat
import numpy as np

from opconform.devices.base import Device, NotAnArrayError
from opconform.dtypes import Array
from opconform.inputs.layouts import LAYOUTS


class NamespaceDevice(Device):
    """`device` is one of the namespace's own device objects, by default its default one."""

    layouts = tuple(name for name in LAYOUTS if name != "read-only")

    def __init__(self, module: str, device: Any = None) -> None:
        self.name, self.module, self.device = f"array-api:{module}", module, device

    @cached_property
    def xp(self) -> Any:
        return array_api_compat.array_namespace(import_module(self.module).asarray(0))

    def absent(self) -> str | None:
        try:
            self.get(self.put(np.zeros(1, np.float32)))
        except ImportError as error:
            return f"{self.module} cannot be imported ({error})"
        except Exception as error:
            return f"{self.module} has no usable device ({type(error).__name__}: {error})"
        return None

    def describe(self) -> str:
        return f"{self.module} on {array_api_compat.device(self.put(np.zeros(1, np.float32)))}"

    @cached_property
    def _dtypes(self) -> set[str]:
        standard = self.xp.__array_namespace_info__().dtypes(device=self.device)
        return {*standard, *(["float16"] if hasattr(self.xp, "float16") else [])}

    def supports(self, dtype: str) -> bool:
        return dtype in self._dtypes

    def put(self, values: Array) -> Any:
        return self.xp.asarray(values, device=self.device, copy=True)

    @cached_property
    def _sample(self) -> Any:
        return self.put(np.zeros(1, np.float32))

    def get(self, array: Any) -> Array:
        if not isinstance(
            array, type(self._sample) | np.generic if self.module == "numpy" else type(self._sample)
        ):
            raise NotAnArrayError(array, f"an array of {self.module}")
        here, wanted = (array_api_compat.device(x) for x in (array, self._sample))
        if here != wanted:
            raise NotAnArrayError(array, f"one on {wanted}: it is on {here}")
        return self.to_host(array)

    def to_host(self, array: Any) -> Array:
        if self.device is not None:
            array = array_api_compat.to_device(array, self.xp.__array_namespace_info__().default_device())
        return np.asarray(array)
