"""What JAX lacks or limits, and where its arithmetic is cheaper by design."""

from opconform.backends.jax.base import adapter
from opconform.dtypes import HALVES

# These take no bias, and one that is added afterwards rounds a half type twice.
adapter.limit("dense conv1d conv2d conv3d conv_transpose2d", HALVES, attrs={"bias": False})
