"""MindSpore's operators that create, move and index elements."""

from typing import Any

from opconform.backends.lazy import Lazy
from opconform.backends.mindspore.table import dtype_named, flat, kernel, some_axes

ms = Lazy("mindspore")
mnp = Lazy("mindspore.numpy")
nn = Lazy("mindspore.nn")
ops = Lazy("mindspore.ops")


def _trailing(paddings: Any, least: int) -> Any:
    """The pairs from the first axis that is padded, and at least the last `least` of them."""
    padded = [axis for axis in range(len(paddings)) if paddings[axis] != (0, 0)]
    return paddings[min([*padded, len(paddings) - least]) :]


@kernel("pad")
def pad(x: Any, *, paddings: Any, mode: str, value: Any = 0) -> Any:
    zero = f"{value}" in ("0", "0.0", "0j", "False")
    if 1 <= x.ndim <= 4 and (mode in ("reflect", "symmetric") or (mode == "constant" and zero)):
        return nn.Pad(paddings, mode.upper())(x)
    if isinstance(value, complex):
        raise NotImplementedError("ops.pad fills with a real value.")
    if mode == "constant":
        return ops.pad(x, flat(paddings[::-1]), mode, value)
    if mode == "symmetric" or x.ndim == 0:
        raise NotImplementedError("nn.Pad takes one to four axes.")
    pairs = _trailing(paddings, 1)
    if len(pairs) > (2 if mode == "reflect" else 3):
        raise NotImplementedError("ops.pad reflects the last two axes at most, and copies along three.")
    # It wants a batch and channels ahead of the padded axes.
    ahead = x.shape[: x.ndim - len(pairs)]
    batched = x if len(ahead) == 2 else x.reshape((1, _count(ahead), *x.shape[len(ahead) :]))
    result = ops.pad(batched, flat(pairs[::-1]), {"edge": "replicate", "wrap": "circular"}.get(mode, mode))
    return result if len(ahead) == 2 else result.reshape(ahead + result.shape[2:])


def _count(shape: Any) -> Any:
    count = 1
    for length in shape:
        count *= length
    return count


@kernel("concat")
def concat(arrays: Any, *, axis: int | None) -> Any:
    if axis is None:
        raise NotImplementedError("ops.Concat needs an axis.")
    return ops.Concat(axis)(arrays)


@kernel("image_gradients")
def image_gradients(x: Any) -> Any:
    return nn.ImageGradients()(x)


@kernel("stack")
def stack(arrays: Any, *, axis: int) -> Any:
    return ops.stack(arrays, axis)


@kernel("unstack")
def unstack(x: Any, *, axis: int) -> Any:
    return ops.unstack(x, axis)


@kernel("reshape")
def reshape(x: Any, *, shape: Any) -> Any:
    return ops.reshape(x, shape)


@kernel("expand_dims")
def expand_dims(x: Any, *, axis: Any) -> Any:
    return ops.expand_dims(x, axis) if isinstance(axis, int) else mnp.expand_dims(x, axis)


@kernel("squeeze")
def squeeze(x: Any, *, axis: Any) -> Any:
    return ops.squeeze(x, some_axes(axis))


@kernel("permute_dims")
def permute_dims(x: Any, *, axes: Any) -> Any:
    return ops.permute(x, axes)


@kernel("moveaxis")
def moveaxis(x: Any, *, source: Any, destination: Any) -> Any:
    return ops.moveaxis(x, source, destination)


@kernel("matrix_transpose")
def matrix_transpose(x: Any) -> Any:
    return ops.swapaxes(x, -1, -2)


@kernel("flip")
def flip(x: Any, *, axis: Any) -> Any:
    return ops.flip(x, tuple(range(x.ndim)) if axis is None else (axis,) if isinstance(axis, int) else axis)


@kernel("roll")
def roll(x: Any, *, shift: Any, axis: Any) -> Any:
    # ops.roll has no CPU kernel.
    return mnp.roll(x, shift, axis)


@kernel("broadcast_to")
def broadcast_to(x: Any, *, shape: Any) -> Any:
    return ops.broadcast_to(x, shape)


@kernel("broadcast_arrays")
def broadcast_arrays(*arrays: Any) -> Any:
    return mnp.broadcast_arrays(*arrays)


@kernel("tile")
def tile(x: Any, *, repetitions: Any) -> Any:
    return ops.tile(x, repetitions)


@kernel("repeat")
def repeat(x: Any, *, repeats: Any, axis: int | None) -> Any:
    return ops.repeat_interleave(x, repeats, axis)


@kernel("pixel_shuffle")
def pixel_shuffle(x: Any, *, upscale_factor: int) -> Any:
    return ops.pixel_shuffle(x, upscale_factor)


@kernel("tril")
def tril(x: Any, *, k: int) -> Any:
    return ops.tril(x, k)


@kernel("triu")
def triu(x: Any, *, k: int) -> Any:
    return ops.triu(x, k)


@kernel("meshgrid")
def meshgrid(*arrays: Any, indexing: str) -> Any:
    if len(arrays) < 2:
        raise NotImplementedError("ops.meshgrid takes two tensors or more.")
    return ops.meshgrid(*arrays, indexing=indexing)


@kernel("arange")
def arange(*, start: Any, stop: Any, step: Any, dtype: str) -> Any:
    return ops.arange(
        0 if stop is None else start, start if stop is None else stop, step, dtype=dtype_named(dtype)
    )


@kernel("linspace")
def linspace(*, start: Any, stop: Any, num: int, dtype: str, endpoint: bool) -> Any:
    if not endpoint or num == 0:
        raise NotImplementedError("ops.linspace gives one value or more, and ends at `stop`.")
    return ops.linspace(ms.Tensor(start, dtype_named(dtype)), ms.Tensor(stop, dtype_named(dtype)), num)


@kernel("full")
def full(*, shape: Any, fill_value: Any, dtype: str) -> Any:
    return ops.full((shape,) if isinstance(shape, int) else shape, fill_value, dtype=dtype_named(dtype))


@kernel("eye")
def eye(*, n_rows: int, n_cols: int | None, k: int, dtype: str) -> Any:
    if k == 0:
        return ops.eye(n_rows, n_cols, dtype_named(dtype))
    return mnp.eye(n_rows, n_cols, k, dtype_named(dtype))


def _wide(indices: Any) -> Any:
    if indices.dtype not in (ms.int32, ms.int64):
        raise NotImplementedError("Indices are int32 or int64.")
    return indices


@kernel("take")
def take(x: Any, indices: Any, *, axis: int | None) -> Any:
    return ops.gather(x, _wide(indices), axis or 0)


@kernel("take_along_axis")
def take_along_axis(x: Any, indices: Any, *, axis: int) -> Any:
    return mnp.take_along_axis(x, _wide(indices), axis)


@kernel("embedding")
def embedding(indices: Any, weight: Any) -> Any:
    # As nn.Embedding does it. ops.embedding is for Ascend alone.
    return ops.gather(weight, _wide(indices), 0)


@kernel("one_hot")
def one_hot(indices: Any, *, num_classes: int, axis: int, dtype: str) -> Any:
    on, off = ms.Tensor(1, dtype_named(dtype)), ms.Tensor(0, dtype_named(dtype))
    return ops.one_hot(_wide(indices), num_classes, on, off, axis if axis >= -1 else axis + indices.ndim + 1)


@kernel("scatter_add")
def scatter_add(x: Any, indices: Any, updates: Any, *, axis: int) -> Any:
    # ops.index_add changes a parameter in place. This copies, and adds along the first axis.
    into, rows = ops.swapaxes(x, 0, axis), ops.swapaxes(updates, 0, axis)
    return ops.swapaxes(ops.tensor_scatter_add(into, _wide(indices).expand_dims(1), rows), 0, axis)
