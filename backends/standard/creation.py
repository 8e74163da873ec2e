"""Rows for the operators that make an array."""

from typing import Any

from opconform.backends.standard.table import direct, standard

direct("full", "meshgrid", "tril", "triu")


@standard("arange")
def arange(xp: Any, *, start: float, stop: float | None, step: float, dtype: str) -> Any:
    return xp.arange(start, stop, step, dtype=getattr(xp, dtype))


@standard("linspace")
def linspace(xp: Any, *, start: complex, stop: complex, num: int, dtype: str, endpoint: bool) -> Any:
    return xp.linspace(start, stop, num, dtype=getattr(xp, dtype), endpoint=endpoint)


@standard("eye")
def eye(xp: Any, *, n_rows: int, n_cols: int | None, k: int, dtype: str) -> Any:
    return xp.eye(n_rows, n_cols, k=k, dtype=getattr(xp, dtype))
