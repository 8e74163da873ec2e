"""Which platform marks this machine can honestly claim."""

import platform
from pathlib import Path

from opconform.names import PLATFORMS

_ARCHITECTURES = {"x86_64": "x86", "amd64": "x86", "aarch64": "arm", "arm64": "arm"}
# The driver's control node, for a kernel that takes host arrays and reaches the accelerator by itself.
_DRIVER_NODES = {"gpu": ("/dev/nvidiactl", "/dev/kfd", "/dev/dxg"), "ascend": ("/dev/davinci_manager",)}


def architecture() -> str:
    machine = platform.machine().lower()
    return _ARCHITECTURES.get(machine, machine)


def hardware(name: str) -> str:
    """`cpu`, `gpu` or `ascend`."""
    return name.split("_")[1]


def for_hardware(kind: str) -> str:
    """This machine's mark for a kind of hardware, or the only mark that the hardware has."""
    marks = [name for name in PLATFORMS if hardware(name) == kind]
    return next((name for name in marks if name.startswith(architecture())), marks[0])


def absent(name: str, *, through_device: bool) -> str | None:
    """Why this machine is not that platform. A device that is in use vouches for its own hardware."""
    if not name.startswith(f"{architecture()}_"):
        return f"this machine is {architecture()}, not {name.partition('_')[0]}"
    nodes = _DRIVER_NODES.get(hardware(name))
    if nodes and not through_device and not any(Path(node).exists() for node in nodes):
        return f"this machine has no {hardware(name)} device"
    return None
