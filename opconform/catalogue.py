"""The built-in operators by name."""

import pkgutil
from dataclasses import replace
from functools import cache
from importlib import import_module

from opconform import names, specs
from opconform.errors import UsageError
from opconform.spec import Op


@cache
def operators() -> dict[str, Op]:
    """Every spec in `opconform.specs`, with its file's name as its family."""
    found = {}
    for module in pkgutil.iter_modules(specs.__path__):
        for value in vars(import_module(f"{specs.__name__}.{module.name}")).values():
            if isinstance(value, Op):
                found[value.name] = replace(value, family=module.name)
    return found


def resolve(op: str | Op) -> Op:
    if isinstance(op, Op):
        return op
    if not isinstance(op, str):
        raise UsageError(f'An operator is a name such as "relu" or an opconform.Op, not {op!r}.')
    known = operators()
    return known.get(op) or known[names.match("operator", op, known)]
