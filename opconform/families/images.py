"""Batches of channels-first images."""

from opconform.inputs.draft import Draft, Shape, Tensor, call
from opconform.inputs.source import Source


def _sizes(s: Source, *, long: bool) -> Shape:
    return (*map(s.size, ("batch size", "number of channels", "height")), s.size("width", long=long))


def images(s: Source) -> Draft:
    return call(Tensor(_sizes(s, long=True)))


def subpixel_images(s: Source) -> Draft:
    """Images with `upscale_factor` squared channels for each one of the result."""
    r = s.attr("upscale_factor", (1, 2, 3, 4), usual=1)
    batch, channels, height, width = _sizes(s, long=False)
    # The size counts the input's channels, but leaves the result two to tell apart.
    channels = max(min(channels, 2), -(-channels // (r * r)))
    x = Tensor((batch, channels * r * r, height, width))
    return call(x, upscale_factor=r).set(result=(batch, channels, height * r, width * r))
