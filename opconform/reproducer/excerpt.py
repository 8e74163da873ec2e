"""Source code that rebuilds a kernel. What needs opconform is copied, and all else is imported."""

import ast
import builtins
import inspect
import math
import sys
import sysconfig
from collections.abc import Iterable
from functools import partial
from importlib.util import resolve_name
from pathlib import Path
from types import FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from opconform.backend import Backend
from opconform.reproducer import syntax
from opconform.reproducer.syntax import UncopyableError

Scope = dict[str, Any]


def _ours(name: object) -> bool:
    return str(name).startswith("opconform")


def _is_copied(scope: Scope) -> bool:
    """Whether importing a module would import opconform, or run a script."""
    homes = (v.__name__ if isinstance(v, ModuleType) else type(v).__module__ for v in list(scope.values()))
    return scope.get("__name__") == "__main__" or _ours(scope.get("__name__")) or any(map(_ours, homes))


class Excerpt:
    def __init__(self, reserved: Iterable[str]) -> None:
        self.imports = {"import numpy as np": None}
        self.folders: dict[str, None] = {}
        self.blocks: list[str] = []
        self._taken = {*reserved, "np"}
        # By identity. The object is kept, so that its id is not used again.
        self._names: dict[Any, tuple[str, Any]] = {"numpy": ("np", np)}

    def expression(self, value: Any) -> str:
        if isinstance(value, np.generic):
            return f"np.dtype({value.dtype.name!r}).type({self.expression(value.item())})"
        if isinstance(value, complex):
            return f"complex({self.expression(value.real)}, {self.expression(value.imag)})"
        if type(value) is float and not math.isfinite(value):
            return "-" * (math.copysign(1, value) < 0) + f"np.{abs(value)}"
        if value is None or value is ... or type(value) in (bool, int, float, str, bytes, range, slice):
            return repr(value)
        if type(value) in (tuple, list, set, frozenset):
            items = ", ".join(map(self.expression, value))
            if isinstance(value, tuple):
                return f"({items}{',' * (len(value) == 1)})"
            return f"[{items}]" if isinstance(value, list) else f"{{{items}}}" if items else "set()"
        if type(value) is dict:
            return f"{{{', '.join(f'{self.expression(k)}: {self.expression(v)}' for k, v in value.items())}}}"
        if isinstance(value, np.dtype):
            return f"np.dtype({value.name!r})"
        if isinstance(value, ModuleType):
            return self.module(value.__name__)
        if isinstance(value, partial):
            keywords = [f"{name}={self.expression(v)}" for name, v in value.keywords.items()]
            arguments = [*map(self.expression, (value.func, *value.args)), *keywords]
            return f"{self.module('functools')}.partial({', '.join(arguments)})"
        return self._object(value)

    def module(self, name: str, alias: str = "") -> str:
        if _ours(name):
            raise UncopyableError(f"it uses {name}")
        if name not in self._names:
            alias = self._fresh(alias or name.replace(".", "_"))
            self._names[name] = alias, None
            self.imports[f"import {name}" + f" as {alias}" * (alias != name)] = None
            file = getattr(sys.modules.get(name), "__file__", None)
            if file and not any(Path(file).is_relative_to(path) for path in sysconfig.get_paths().values()):
                depth = name.count(".") + (Path(file).stem == "__init__")
                self.folders[str(Path(file).absolute().parents[depth])] = None
        return self._names[name][0]

    def _fresh(self, name: str) -> str:
        while name in self._taken or hasattr(builtins, name):
            name += "_"
        self._taken.add(name)
        return name

    def _imported(self, value: Any) -> str | None:
        name, home = getattr(value, "__name__", None), getattr(value, "__module__", None)
        if isinstance(name, str) and isinstance(home, str):
            # A package often exports what one of its private modules defines.
            for depth in range(home.count(".") + 1):
                module = sys.modules.get(".".join(home.split(".")[: depth + 1]))
                if module and vars(module).get(name) is value and not _is_copied(vars(module)):
                    return f"{self.module(module.__name__)}.{name}"
        return None

    def _object(self, value: Any) -> str:
        if id(value) in self._names:
            return self._names[id(value)][0]
        if found := self._imported(value):
            return found
        if isinstance(value, FunctionType):
            return self._function(value)
        if isinstance(value, MethodType):
            return f"{self.expression(value.__self__)}.{value.__name__}"
        home = sys.modules.get(getattr(value, "__module__", None) or "")
        for name, held in list(vars(home).items()) if home else ():
            if held is value and home:
                return self._global(vars(home), name)
        if hasattr(value, "py_func") and hasattr(value, "targetoptions"):
            options = {name: option for name, option in value.targetoptions.items() if option is not None}
            return (
                f"{self.module('numba')}.jit({self.expression(value.py_func)}, **{self.expression(options)})"
            )
        raise UncopyableError(f"it uses an object of type {type(value).__qualname__}")

    def _function(self, function: FunctionType) -> str:
        node = syntax.definition(function.__code__)
        name = self._fresh(getattr(node, "name", "function"))
        self._names[id(function)] = name, function
        arguments = node.args
        arguments.defaults, arguments.kw_defaults = [], [None] * len(arguments.kwonlyargs)
        if isinstance(node, ast.FunctionDef):
            node.name, node.decorator_list = name, []
        self._link(node, function.__globals__, inspect.getclosurevars(function).nonlocals)
        # Defaults were computed in a scope that is gone.
        given = function.__kwdefaults__ or {}
        arguments.defaults = [ast.Name(self.expression(value)) for value in function.__defaults__ or ()]
        arguments.kw_defaults = [
            ast.Name(self.expression(given[one.arg])) if one.arg in given else None
            for one in arguments.kwonlyargs
        ]
        self.blocks.append(f"{name} = " * isinstance(node, ast.Lambda) + ast.unparse(node))
        return name

    def _global(self, scope: Scope, name: str) -> str:
        """A module's variable, made by the statements that made it: its value may have changed since."""
        value, key = scope[name], (scope["__name__"], name)
        if isinstance(value, ModuleType):
            return self.module(value.__name__, name)
        if key in self._names:
            return self._names[key][0]
        if found := self._imported(value):
            return found
        if isinstance(value, FunctionType) and not hasattr(value, "__wrapped__"):
            return self._object(value)
        statements = list(syntax.statements(scope.get("__file__", ""), name))
        if not statements or isinstance(value, Backend):
            raise UncopyableError(f"the source of {name} is not available")
        if isinstance(imported := statements[0], ast.ImportFrom):
            return self._through(imported, scope, name)
        own = self._fresh(name)
        self._names[key] = own, value
        for statement in statements:
            if isinstance(statement, ast.FunctionDef | ast.ClassDef):
                statement.name = own
                statement.decorator_list = [d for d in statement.decorator_list if not _registers(d, scope)]
            self._link(statement, scope, {}, own=name)
            self.blocks.append(ast.unparse(statement))
        return own

    def _through(self, statement: ast.ImportFrom, scope: Scope, name: str) -> str:
        home = resolve_name("." * statement.level + (statement.module or ""), scope.get("__package__"))
        original = next(alias.name for alias in statement.names if (alias.asname or alias.name) == name)
        if _is_copied(there := vars(sys.modules[home])):
            return self._global(there, original)
        return f"{self.module(home)}.{original}"

    def _link(self, node: ast.AST, scope: Scope, closure: Any, own: str = "") -> None:
        """Points each outer name in `node` at what the script calls it."""
        syntax.strip_annotations(node)
        local = syntax.bound(node) - {own}
        excerpt = self

        class Linker(ast.NodeTransformer):
            def visit_Attribute(self, part: ast.Attribute) -> ast.AST:
                held = scope.get(part.value.id) if isinstance(part.value, ast.Name) else None
                outer = getattr(part.value, "id", "") not in (*local, *closure)
                if outer and type(held) is ModuleType and _is_copied(vars(held)) and part.attr in vars(held):
                    return ast.Name(excerpt._global(vars(held), part.attr))
                return self.generic_visit(part)

            def visit_Name(self, part: ast.Name) -> ast.AST:
                if part.id in local or part.id == "__file__":
                    return ast.Constant(scope.get("__file__")) if part.id == "__file__" else part
                if part.id in closure:
                    return ast.Name(excerpt._variable(part.id, closure[part.id]))
                return ast.Name(excerpt._global(scope, part.id)) if part.id in scope else part

        Linker().visit(node)

    def _variable(self, name: str, value: Any) -> str:
        """A closure's value. A container gets a name, so that all its users share it."""
        if type(value) not in (list, dict, set):
            return f"({self.expression(value)})" if isinstance(value, int | float) else self.expression(value)
        if id(value) not in self._names:
            self._names[id(value)] = self._fresh(name), value
            self.blocks.append(f"{self._names[id(value)][0]} = {self.expression(value)}")
        return self._names[id(value)][0]


def _registers(decorator: ast.expr, scope: Scope) -> bool:
    """Whether a decorator hands the function to a backend."""
    names = (part.id for part in ast.walk(decorator) if isinstance(part, ast.Name))
    return any(isinstance(scope.get(name), Backend) for name in names)
