"""Layers of neural networks that are formulas of several steps."""

from opconform.reference import norms, transformer
from opconform.reference.norms import *  # noqa: F403
from opconform.reference.transformer import *  # noqa: F403

__all__ = []
__all__ += norms.__all__
__all__ += transformer.__all__
