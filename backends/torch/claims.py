"""What PyTorch lacks or limits, and where its arithmetic is cheaper by design."""

from opconform.backends.torch.base import adapter

adapter.limit("pad", attrs={"mode": ["constant", "reflect", "edge", "wrap"]})
