"""The elementwise functions of the array API standard, and a few common ones beyond it."""

from opconform.reference.arithmetic import *  # noqa: F403
from opconform.reference.arithmetic_gradients import *  # noqa: F403
from opconform.reference.comparisons import *  # noqa: F403
from opconform.reference.representation import *  # noqa: F403
from opconform.reference.transcendental import *  # noqa: F403
from opconform.reference.transcendental_gradients import *  # noqa: F403
