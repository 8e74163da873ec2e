"""Rows for the operators that move elements about."""

from functools import partial
from typing import Any

from opconform.backends.standard.sums import over_boxes, total
from opconform.backends.standard.table import direct, extra, standard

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


def _sources(xp: Any, at: Any, length: int, mode: str) -> Any:
    """The cell that each place copies."""
    if mode == "edge":
        return xp.clip(at, 0, length - 1)
    if mode == "wrap":
        return at % length
    period = 2 * length if mode == "symmetric" else max(2 * length - 2, 1)
    return xp.minimum(at % period, (-at - int(mode == "symmetric")) % period)


@extra("pad.grad")
def pad_grad(xp: Any, dy: Any, x: Any, *, paddings: Any, mode: str) -> Any:
    """Brings the copies of each cell together, and sums them at once."""
    sides = list(zip(x.shape, paddings, strict=True))
    if dy.shape != tuple(before + length + after for length, (before, after) in sides):
        raise ValueError("dy does not have the padded shape of x.")
    if mode == "constant" or 0 in x.shape:
        return xp.asarray(dy[(*[slice(before, before + n) for n, (before, _) in sides], ...)], copy=True)
    ranges = []
    for axis, (length, (before, after)) in enumerate(sides):
        sources = _sources(xp, xp.arange(-before, length + after, device=x.device), length, mode)
        dy = xp.take(dy, xp.argsort(sources), axis=axis)
        edges = xp.searchsorted(xp.sort(sources), xp.arange(length + 1, device=x.device))
        ranges.append((edges[:-1], xp.diff(edges)))
    return over_boxes(xp, partial(total, xp), dy, ranges)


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
