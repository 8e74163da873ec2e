"""What the devices of frameworks that run on a CPU or on CUDA have in common."""

from functools import cached_property
from importlib.util import find_spec

from opconform import platforms
from opconform.devices.base import Device


class EagerFallbackError(RuntimeError):
    """The compiled mode was about to run a kernel that it had not compiled."""


class FrameworkDevice(Device):
    """`variant` is `"cuda"` or empty. Without `tf32`, float32 products keep every bit on a GPU too."""

    package: str

    def __init__(self, variant: str = "", *, tf32: bool = True) -> None:
        self.name = f"{self.package}:{variant}" if variant else self.package
        self.kind = variant or "cpu"
        self.hardware = "gpu" if variant else "cpu"
        self.tf32 = tf32

    def probe(self) -> None:
        """Raises unless the framework can reach the GPU."""
        raise NotImplementedError

    def absent(self) -> str | None:
        return self._absence

    @cached_property
    def _absence(self) -> str | None:
        """Every process of a run asks, so the framework is imported only where a GPU's driver is loaded."""
        if not find_spec(self.package):
            return f"{self.package} is not installed (pip install 'opconform[{self.package}]')"
        if self.hardware == "cpu":
            return None
        if reason := platforms.absent(platforms.for_hardware("gpu"), through_device=False):
            return reason
        try:
            self.probe()
        except Exception as error:
            return f"{self.package} has no usable CUDA device ({type(error).__name__}: {error})"
        return None
