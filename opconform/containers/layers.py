"""The layers that scripts store, each known by a label such as `dense3`."""

import hashlib
from math import prod
from typing import Any, NamedTuple

import numpy as np

from opconform.dtypes import Array

INPUT_SHAPE = (2, 2, 9, 8)


class Kind(NamedTuple):
    op: str
    shapes: dict[str, tuple[int, ...]]
    attrs: dict[str, Any]


# These keep the input's shape, so that they run in any order.
SHAPE_KEEPING = {
    "dense": Kind("dense", {"weight": (8, 8), "bias": (8,)}, {}),
    "relu": Kind("relu", {}, {}),
    "conv": Kind("conv2d", {"weight": (2, 2, 3, 3)}, {"stride": (1, 1), "padding": "same"}),
    "pool": Kind("max_pool2d", {}, {"kernel_size": (3, 3), "stride": (1, 1), "padding": "same"}),
}
KINDS = SHAPE_KEEPING | {
    "valid_conv": Kind("conv2d", {"weight": (3, 2, 5, 5)}, {"stride": (1, 1), "padding": "valid"}),
    "strided_pool": Kind("max_pool2d", {}, {"kernel_size": (4, 4), "stride": (4, 4), "padding": "valid"}),
}


def kind_of(label: object) -> Kind | None:
    """None for a value that is not a layer."""
    return KINDS.get(label.rstrip("0123456789")) if isinstance(label, str) else None


def values(label: str, shape: tuple[int, ...]) -> Array:
    """Small non-zero integers that the label alone decides, so that a saved script needs no arrays."""
    noise = np.frombuffer(hashlib.shake_128(label.encode()).digest(prod(shape)), np.uint8)
    return np.array([-2, -1, 1, 2], np.float32)[noise % 4].reshape(shape)


def weights(label: str) -> dict[str, Array]:
    kind = kind_of(label)
    assert kind is not None
    return {name: values(f"{label}.{name}", shape) for name, shape in kind.shapes.items()}
