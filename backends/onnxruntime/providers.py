"""An execution provider as a device. Arrays stay on the host, and ONNX Runtime moves them."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec

import numpy as np

from opconform.backends.onnxruntime.nodes import CHOSEN, CPU, CUDA, node
from opconform.devices.framework import FrameworkDevice


class Provider(FrameworkDevice):
    package = "onnxruntime"

    def absent(self) -> str | None:
        if not find_spec("onnx"):
            return "onnx is not installed (pip install 'opconform[onnxruntime]')"
        return super().absent()

    def describe(self) -> str:
        return super().describe() if self.hardware == "cpu" else CUDA

    def probe(self) -> None:
        with self.settings(creates=False):
            node("Relu", np.zeros(1, np.float32))

    @contextmanager
    def settings(self, creates: bool) -> Iterator[None]:
        before, CHOSEN["provider"] = CHOSEN["provider"], CPU if self.hardware == "cpu" else CUDA
        try:
            yield
        finally:
            CHOSEN["provider"] = before

    def is_lost(self) -> bool:
        try:
            self.probe()
        except Exception:
            return True
        return False
