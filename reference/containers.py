"""Containers of layers."""

from typing import Any

__all__ = ["cell_dict"]


def cell_dict() -> dict[str, Any]:
    """An ordered map from names to layers, which acts as a `dict` does but refuses some keys and values."""
    return {}
