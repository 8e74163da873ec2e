"""CuPy arrays on the current CUDA device."""

from typing import Any

import numpy as np

from opconform.devices.namespace import NamespaceDevice
from opconform.dtypes import Array


class CupyDevice(NamespaceDevice):
    hardware = "gpu"

    def __init__(self) -> None:
        super().__init__("cupy")
        self.name = "cupy"

    def describe(self) -> str:
        import cupy

        return str(cupy.cuda.runtime.getDeviceProperties(cupy.cuda.Device().id)["name"].decode())

    def to_host(self, array: Any) -> Array:
        # A kernel may have run on another stream, and an error of its launch surfaces only here.
        array.device.synchronize()
        return np.asarray(array.get())


def create(variant: str) -> CupyDevice:
    return CupyDevice()
