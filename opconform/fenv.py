"""Keeps a kernel's floating-point modes, such as flush-to-zero, away from the references."""

import ctypes
import ctypes.util
import sys
from functools import cache
from typing import Any

# Variables, so that Python does not fold the sums below when it compiles them.
_TINY, _ONE, _SMALL = sys.float_info.min, 1.0, 2.0**-60


def _is_default() -> bool:
    return _TINY / 2 > 0 and _ONE + _SMALL == _ONE == _ONE - _SMALL


@cache
def _libm() -> Any:
    return ctypes.CDLL(ctypes.util.find_library("m"))


class KernelModes:
    """The modes that the kernel's side has set. They hold during its calls, and once the cell is done."""

    def __init__(self) -> None:
        self._saved: Any = None

    def suspend(self) -> None:
        if not _is_default():
            self._saved = ctypes.create_string_buffer(256)
            _libm().fegetenv(self._saved)
            # C's FE_DFL_ENV.
            default = _libm()._FE_DFL_ENV if sys.platform == "darwin" else ctypes.c_void_p(-1)
            _libm().fesetenv(default)

    def resume(self) -> None:
        if self._saved is not None:
            _libm().fesetenv(self._saved)
            self._saved = None
