"""Layers of neural networks that are formulas of several steps."""

from opconform.reference.norms import *  # noqa: F403
from opconform.reference.transformer import *  # noqa: F403
