"""Batches of channels-first images."""

from opconform.inputs.draft import Draft, Tensor, call
from opconform.inputs.source import Source


def images(s: Source) -> Draft:
    batch, channels, height = (s.size(name) for name in ("batch size", "number of channels", "height"))
    return call(Tensor((batch, channels, height, s.size("width", long=True))))
