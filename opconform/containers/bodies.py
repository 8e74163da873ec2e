"""Forward passes that read a network's containers. Graph compilers parse them, so they stay plain."""

from collections.abc import Callable
from typing import Any


def _contains(net: Any, slot: str, key: str, x: Any) -> Any:
    return key in getattr(net, slot)


def _len(net: Any, slot: str, key: str, x: Any) -> Any:
    return len(getattr(net, slot))


def _iter(net: Any, slot: str, key: str, x: Any) -> Any:
    return [name for name in getattr(net, slot)]  # noqa: C416


def _keys(net: Any, slot: str, key: str, x: Any) -> Any:
    return list(getattr(net, slot).keys())


def _run_get(net: Any, slot: str, key: str, x: Any) -> Any:
    return [getattr(net, slot)[key](x)]


def _run_values(net: Any, slot: str, key: str, x: Any) -> Any:
    outputs = []
    for layer in getattr(net, slot).values():
        x = layer(x)
        outputs.append(x)
    return outputs


def _run_items(net: Any, slot: str, key: str, x: Any) -> Any:
    outputs = []
    for item in getattr(net, slot).items():
        x = item[1](x)
        outputs.append(x)
    return outputs


def _run_both(net: Any, slot: str, key: str, x: Any) -> Any:
    return [net.first[name](x) for name in net.first] + [net.second[name](x) for name in net.second]


BODIES: dict[str, Callable[[Any, str, str, Any], Any]] = {
    "contains": _contains,
    "len": _len,
    "iter": _iter,
    "keys": _keys,
    "run-get": _run_get,
    "run-values": _run_values,
    "run-items": _run_items,
    "run-both": _run_both,
}
