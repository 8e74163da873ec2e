"""Operators of the array API's extensions, whose names carry that of their module."""

from collections.abc import Callable
from typing import Any

from opconform.dtypes import COMPLEX
from opconform.spec import Op

# No framework factorises or transforms in half precision on every device.
FULL_FLOATS = ("float32", "float64")


def extension(reference: Callable[..., Any], **fields: Any) -> Op:
    """`linalg.qr` for `reference.linalg.qr`, by default in the real and complex types of 32 bits and more."""
    name = f"{reference.__module__.rpartition('.')[2]}.{reference.__name__}"
    return Op(reference, name=name, **{"dtypes": FULL_FLOATS + COMPLEX, **fields})
