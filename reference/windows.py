"""Operators that slide a window over an image."""

from opconform.reference.convolutions import *  # noqa: F403
from opconform.reference.pools import *  # noqa: F403
from opconform.reference.resampling import *  # noqa: F403
