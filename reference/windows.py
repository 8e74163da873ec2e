"""Operators that slide a window over an image."""

from opconform.reference import convolutions, pools, resampling
from opconform.reference.convolutions import *  # noqa: F403
from opconform.reference.pools import *  # noqa: F403
from opconform.reference.resampling import *  # noqa: F403

__all__ = []
__all__ += convolutions.__all__
__all__ += pools.__all__
__all__ += resampling.__all__
