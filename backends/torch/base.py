"""PyTorch, imported on first use, and the adapter that the other modules fill."""

from opconform.backends.framework import Adapter
from opconform.backends.lazy import Lazy

torch = Lazy("torch")
F = Lazy("torch.nn.functional")
adapter = Adapter()
