"""How a script moves arrays to each kind of device and back."""

from opconform.devices import Device
from opconform.devices.jax import JaxDevice

_NUMPY = """\
xp = np
put, get = np.array, np.asarray"""

_CUPY = """\
import cupy as xp

put, get = xp.array, xp.asnumpy"""

_NAMESPACE = """\
import {module} as xp

put, get = xp.asarray, np.asarray"""

_TORCH = """\
import torch as xp


def put(values):
    if values.dtype.name == "bfloat16":
        return put(values.view(np.int16)).view(xp.bfloat16)
    return xp.from_numpy(values.copy()).to({place!r})


def get(tensor):
    if tensor.dtype == xp.bfloat16:
        return get(tensor.view(xp.int16)).view("bfloat16")
    return tensor.numpy(force=True)"""

_JAX = """\
import jax

jax.config.update("jax_enable_x64", {wide})
jax.config.update("jax_default_device", jax.devices({place!r})[0])
put, get = jax.device_put, np.asarray"""

_MINDSPORE = """\
import contextlib

import mindspore
import mindspore.ops as xp

mindspore.set_device({target!r})
# On NumPy 2, a process's first sum with a scalar fails.
with contextlib.suppress(SystemError):
    (mindspore.Tensor(np.ones(1, np.float32)) + 1).asnumpy()


def put(values):
    if values.dtype.name == "bfloat16":
        return mindspore.Tensor(values.astype(np.float32), mindspore.bfloat16)
    return mindspore.Tensor(values.copy())


def get(tensor):
    if tensor.dtype == mindspore.bfloat16:
        return tensor.float().asnumpy().astype("bfloat16")
    return tensor.asnumpy()"""

_TRANSFERS = {"cupy": _CUPY, "array-api": _NAMESPACE, "torch": _TORCH, "jax": _JAX, "mindspore": _MINDSPORE}
# What a device's `settings` do on a GPU.
_DEFAULT_DEVICE = {"torch:cuda": 'xp.set_default_device("cuda")'}
_NO_TF32 = {
    "torch:cuda": "xp.backends.cudnn.allow_tf32 = False",
    "jax:cuda": 'jax.config.update("jax_default_matmul_precision", "highest")',
}
# What turns a function of tensors into its compiled form.
_COMPILERS = {
    "torch": "xp.compile({}, fullgraph=True, dynamic=False)",
    "jax": "jax.jit({})",
    "mindspore": "mindspore.jit({})",
}


def transfer(device: Device, creates: bool) -> str:
    """Source that defines `put`, `get` and, where arrays are views, their namespace `xp`.

    It has the settings that the device has now.
    """
    framework, _, variant = device.name.partition(":")
    place = "cpu" if device.hardware == "cpu" else "cuda"
    target = {"cpu": "CPU", "gpu": "GPU", "ascend": "Ascend"}[device.hardware]
    wide = isinstance(device, JaxDevice) and device.jax.config.jax_enable_x64
    blocks = [
        _TRANSFERS.get(framework, _NUMPY).format(module=variant, place=place, target=target, wide=wide),
        _DEFAULT_DEVICE.get(device.name) if creates else None,
        None if getattr(device, "tf32", True) else _NO_TF32.get(device.name),
    ]
    return "\n\n\n".join(filter(None, blocks))


def allocated(device: Device, values: str) -> str:
    """An array in the memory that outputs come from. MindSpore has a pool that `put` does not touch."""
    if device.name.startswith("mindspore"):
        return f"xp.neg(put(np.full({values}.nbytes // 4 or 1, 0x47474747, np.int32)))"
    return f"put({values})"


def compiled(device: Device, function: str) -> str:
    return _COMPILERS.get(device.name.partition(":")[0], "{}").format(function)
