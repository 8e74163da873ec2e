"""Finding the source of functions and globals, as syntax trees."""

import ast
import copy
import linecache
from collections.abc import Iterator
from functools import lru_cache
from types import CodeType
from typing import Any

Definition = ast.FunctionDef | ast.Lambda


class UncopyableError(Exception):
    """The script cannot rebuild some object that the kernel needs."""


@lru_cache(maxsize=64)
def tree(filename: str) -> ast.Module:
    return ast.parse("".join(linecache.getlines(filename)))


def definition(code: CodeType) -> Definition:
    """A copy of the `def` or the lambda that a code object came from."""
    spans = {(line, column) for line, _, column, end in code.co_positions() if line and (column or end)}

    def fits(node: Definition) -> bool:
        if isinstance(node, ast.FunctionDef):
            first = min([node.lineno, *(decorator.lineno for decorator in node.decorator_list)])
            return node.name == code.co_name and first == code.co_firstlineno
        start, end = (node.body.lineno, node.body.col_offset), (node.end_lineno, node.end_col_offset)
        return (
            node.lineno == code.co_firstlineno
            and any(start <= span <= end for span in spans)
            and all((node.lineno, node.col_offset) <= span <= end for span in spans)
        )

    found = [node for node in ast.walk(tree(code.co_filename)) if isinstance(node, Definition) and fits(node)]
    if not found:
        raise UncopyableError(f"the source of {code.co_name} is not available")
    # Of nested lambdas, the innermost that holds all of the code.
    return copy.deepcopy(found[-1])


def _root(node: ast.AST) -> str | None:
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Call):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.id if isinstance(node, ast.Name) else None


def statements(filename: str, name: str) -> Iterator[ast.stmt]:
    """Copies of a file's top-level statements that bind a name, or that set up the object."""
    for statement in tree(filename).body:
        targets: list[Any] = getattr(statement, "targets", None) or [getattr(statement, "target", None)]
        if isinstance(statement, ast.FunctionDef | ast.ClassDef):
            concerned = statement.name == name
        elif isinstance(statement, ast.Expr):
            concerned = _root(statement.value) == name
        else:
            concerned = name in bound(statement) or any(_root(target) == name for target in targets)
        if concerned:
            yield copy.deepcopy(statement)


def bound(node: ast.AST) -> set[str]:
    """Every name that is bound anywhere in a node, but for those that it declares to be outer ones."""
    names, outer = set(), set()
    for part in ast.walk(node):
        if isinstance(part, ast.Name) and isinstance(part.ctx, ast.Store):
            names.add(part.id)
        elif isinstance(part, ast.arg):
            names.add(part.arg)
        elif isinstance(part, ast.alias):
            names.add(part.asname or part.name.partition(".")[0])
        elif isinstance(part, ast.FunctionDef | ast.ClassDef | ast.ExceptHandler) and part is not node:
            names.add(part.name or "")
        elif isinstance(part, ast.Global):
            outer.update(part.names)
    return names - outer


def strip_annotations(node: ast.AST) -> None:
    for part in ast.walk(node):
        if isinstance(part, ast.arg):
            part.annotation = None
        elif isinstance(part, ast.FunctionDef):
            part.returns = None
        elif isinstance(part, ast.AnnAssign):
            part.annotation = ast.Name("object", ast.Load())
