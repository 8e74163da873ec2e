"""A module that is imported on first use, so that a backend loads and lists its cells without it."""

from importlib import import_module
from types import ModuleType
from typing import Any


class Lazy(ModuleType):
    """`Lazy("torch")` stands for `torch`."""

    def __getattr__(self, name: str) -> Any:
        # Tools probe objects for these, and that is no use of the module.
        if name in ("__file__", "__path__", "__wrapped__"):
            raise AttributeError(name)
        return getattr(import_module(self.__name__), name)
