"""Kernels that are written once for several array libraries. Each module here adds rows to the table."""

import pkgutil
from importlib import import_module

from opconform.backends.standard.table import Claims, claim, register

__all__ = ["Claims", "claim", "register"]

for _module in pkgutil.iter_modules(__path__):
    import_module(f"{__name__}.{_module.name}")
