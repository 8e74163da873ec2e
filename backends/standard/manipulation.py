"""Rows for the operators that move elements about."""

from typing import Any

from opconform.backends.standard.table import direct, extra, standard
from opconform.backends.standard.windows import widened

direct("broadcast_arrays", "broadcast_to", "concat", "expand_dims", "flip", "permute_dims")
direct("reshape", "roll", "squeeze", "stack", "unstack")


@standard("moveaxis")
def moveaxis(xp: Any, x: Any, *, source: Any, destination: Any) -> Any:
    return xp.moveaxis(x, source, destination)


@standard("repeat")
def repeat(xp: Any, x: Any, *, repeats: Any, axis: int | None) -> Any:
    return xp.repeat(x, repeats, axis=axis)


@standard("tile")
def tile(xp: Any, x: Any, *, repetitions: tuple[int, ...]) -> Any:
    return xp.tile(x, repetitions)


@extra("pad", native=True)
def pad(xp: Any, x: Any, *, paddings: Any, mode: str, value: complex) -> Any:
    # NumPy takes the empty tuple of a 0-d input for an array of floats.
    return xp.pad(x, paddings or 0, mode=mode, **({"constant_values": value} if mode == "constant" else {}))


def _fold(xp: Any, dy: Any, before: int, after: int, mode: str) -> Any:
    """Adds the pads of the first axis to the cells that they copy."""
    length = dy.shape[0] - before - after
    dx = xp.asarray(dy[before : before + length, ...], copy=True)
    head, tail = dy[:before, ...], dy[before + length :, ...]
    skip = int(mode == "reflect")
    if mode == "constant" or not (before or after):
        return dx
    if mode == "edge":
        dx[0, ...] += xp.sum(head, axis=0)
        dx[-1, ...] += xp.sum(tail, axis=0)
    elif max(before, after) > length - skip:
        raise NotImplementedError("The pad is wider than the axis.")
    elif mode == "wrap":
        dx[length - before :, ...] += head
        dx[:after, ...] += tail
    else:
        dx[skip : skip + before, ...] += xp.flip(head, axis=0)
        dx[length - skip - after : length - skip, ...] += xp.flip(tail, axis=0)
    return dx


@extra("pad.grad")
def pad_grad(xp: Any, dy: Any, x: Any, *, paddings: Any, mode: str) -> Any:
    dx = widened(xp, dy)
    for axis, (before, after) in enumerate(paddings):
        dx = xp.moveaxis(_fold(xp, xp.moveaxis(dx, axis, 0), before, after, mode), 0, axis)
    if dx.shape != x.shape:
        raise ValueError("dy does not have the padded shape of x.")
    return xp.astype(dx, dy.dtype)


@extra("image_gradients")
def image_gradients(xp: Any, x: Any) -> Any:
    return (
        xp.concat([xp.diff(x, axis=2), xp.zeros_like(x[:, :, : min(1, x.shape[2]), :])], axis=2),
        xp.concat([xp.diff(x, axis=3), xp.zeros_like(x[:, :, :, : min(1, x.shape[3])])], axis=3),
    )


@extra("pixel_shuffle")
def pixel_shuffle(xp: Any, x: Any, *, upscale_factor: int) -> Any:
    (n, channels, h, w), r = x.shape, upscale_factor
    c = channels // (r * r)
    blocks = xp.permute_dims(xp.reshape(x, (n, c, r, r, h, w)), (0, 1, 4, 2, 5, 3))
    return xp.reshape(blocks, (n, c, h * r, w * r))
