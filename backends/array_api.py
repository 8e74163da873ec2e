"""Any array API namespace as a backend: the standard's functions, called as the standard spells them."""

from functools import partial
from importlib import import_module
from pathlib import Path
from types import ModuleType

import array_api_compat

from opconform import dtypes as dt
from opconform.backend import Backend
from opconform.backends.lazy import Lazy
from opconform.backends.standard import claim
from opconform.backends.standard.table import TABLE
from opconform.errors import UsageError


def _imported(name: str) -> ModuleType:
    if not all(part.isidentifier() for part in name.split(".")):
        raise UsageError(f"array-api: takes the name of a module, such as array_api_strict, not {name!r}.")
    try:
        module = import_module(name)
    except ModuleNotFoundError as error:
        # Any other missing module is a fault of the namespace's own code, and is shown as one.
        if not f"{name}.".startswith(f"{error.name}."):
            raise
        raise UsageError(f"There is no module {name!r} to test as an array API namespace.") from None
    if not callable(getattr(module, "asarray", None)):
        raise UsageError(f"{name} is not an array API namespace: it has no asarray.")
    if not hasattr(module, "__array_api_version__") and not hasattr(module.asarray(0), "__array_namespace__"):
        raise UsageError(
            f"{name} is not an array API namespace: it has no __array_api_version__, and its arrays have no "
            f"__array_namespace__. If array-api-compat wraps it, use array-api:array_api_compat.{name}."
        )
    return module


def _has(module: ModuleType, name: str) -> bool:
    held: object = module
    for part in name.split("."):
        held = getattr(held, part, None)
    return callable(held)


def for_namespace(module_name: str) -> Backend:
    """The functions that the namespace lacks are unsupported, and so are the dtypes.

    It takes the known failures that ship under the namespace's name, if there are any.
    """
    module = _imported(module_name)
    name = f"array-api:{module_name}"
    on = "cupy" if array_api_compat.is_cupy_namespace(module) else name
    known = Path(__file__).parent / "known" / f"{module_name}.toml"
    backend = Backend(
        name, on=on, packages=[module_name.partition(".")[0]], known=known if known.exists() else None
    )
    for op, row in TABLE.items():
        if row.standard and _has(module, op):
            claim(backend, op, partial(row.function, Lazy(module_name)), {}, dt.ALL)
    return backend
