"""Operators that move or index data, as ONNX's nodes."""

from typing import Any

import numpy as np

from opconform.backends.framework import needs
from opconform.backends.onnxruntime.base import adapter
from opconform.backends.onnxruntime.nodes import ints, node, starts_then_ends


@adapter.native("pad")
def pad(x: Any, *, paddings: Any, mode: str, value: Any) -> Any:
    return node("Pad", x, ints(starts_then_ends(paddings)), np.array(value, x.dtype), mode=mode)


@adapter.native("concat")
def concat(arrays: Any, *, axis: int | None) -> Any:
    needs(axis is not None, "Concat has an axis")
    return node("Concat", *arrays, axis=axis)


@adapter.composed("stack")
def stack(arrays: Any, *, axis: int) -> Any:
    return concat([expand_dims(x, axis=axis) for x in arrays], axis=axis)


@adapter.native("unstack")
def unstack(x: Any, *, axis: int) -> Any:
    return tuple(node("SplitToSequence", x, axis=axis, keepdims=False))


@adapter.native("reshape")
def reshape(x: Any, *, shape: Any) -> Any:
    return node("Reshape", x, ints(shape), allowzero=True)


@adapter.native("expand_dims")
def expand_dims(x: Any, *, axis: Any) -> Any:
    return node("Unsqueeze", x, ints(axis))


@adapter.native("squeeze")
def squeeze(x: Any, *, axis: Any) -> Any:
    return node("Squeeze", x, ints(axis))


@adapter.native("permute_dims")
def permute_dims(x: Any, *, axes: Any) -> Any:
    return node("Transpose", x, perm=[range(x.ndim)[axis] for axis in axes] or None)


@adapter.native("flip")
def flip(x: Any, *, axis: Any) -> Any:
    axes = ints(range(x.ndim) if axis is None else axis)
    needs(axes.size > 0, "Slice works along some axis")
    back, front = np.full_like(axes, -1), np.full_like(axes, np.iinfo(np.int64).min)
    return node("Slice", x, back, front, axes, back)


@adapter.native("broadcast_to")
def broadcast_to(x: Any, *, shape: Any) -> Any:
    return node("Expand", x, ints(shape))


@adapter.native("tile")
def tile(x: Any, *, repetitions: Any) -> Any:
    x = x.reshape((1,) * (len(repetitions) - x.ndim) + x.shape)
    return node("Tile", x, ints([*[1] * (x.ndim - len(repetitions)), *repetitions]))


@adapter.native("pixel_shuffle")
def pixel_shuffle(x: Any, *, upscale_factor: int) -> Any:
    return node("DepthToSpace", x, blocksize=upscale_factor, mode="CRD")


@adapter.native("take")
def take(x: Any, indices: Any, *, axis: int | None) -> Any:
    return node("Gather", x, indices, axis=axis)


@adapter.native("embedding")
def embedding(indices: Any, weight: Any) -> Any:
    return node("Gather", weight, indices)


@adapter.native("take_along_axis")
def take_along_axis(x: Any, indices: Any, *, axis: int) -> Any:
    needs(
        np.array_equal(np.delete(x.shape, axis), np.delete(indices.shape, axis)),
        "GatherElements does not broadcast",
    )
    return node("GatherElements", x, indices, axis=axis)


@adapter.native("scatter_add")
def scatter_add(x: Any, indices: Any, updates: Any, *, axis: int) -> Any:
    each = np.broadcast_to(indices.reshape(indices.shape + (1,) * len(x.shape[axis:][1:])), updates.shape)
    return node("ScatterElements", x, each, updates, axis=axis, reduction="add")


@adapter.native("one_hot")
def one_hot(indices: Any, *, num_classes: int, axis: int, dtype: str) -> Any:
    needs(indices.ndim > 0, "OneHot's indices have an axis")
    return node("OneHot", indices, np.array(num_classes), np.array([0, 1], dtype), axis=axis)
