"""The kinds of array that kernels take, by the names that `on=` accepts."""

from functools import cache
from importlib import import_module

from opconform import names
from opconform.devices.base import Device
from opconform.errors import UsageError

__all__ = ["Device", "resolve"]

# Each has a module here whose `create` takes the part after the colon. None imports its framework early.
NAMES = (
    "numpy",
    "cupy",
    "torch",
    "torch:cuda",
    "jax",
    "jax:cuda",
    "mindspore",
    "mindspore:cuda",
    "mindspore:ascend",
)


@cache
def _named(name: str) -> Device:
    framework, _, variant = name.partition(":")
    if framework == "numpy":
        return Device()
    device: Device = import_module(f"{__name__}.{framework}").create(variant)
    return device


def resolve(on: object) -> Device:
    if isinstance(on, Device):
        return on
    if not isinstance(on, str):
        raise UsageError(f'`on` takes a name such as "torch", not {on!r}.')
    if on.lower().startswith("array-api:"):
        from opconform.devices.namespace import NamespaceDevice

        return NamespaceDevice(on.partition(":")[2].strip())
    return _named(names.match("kind of array", on.lower().removesuffix(":cpu"), NAMES))
