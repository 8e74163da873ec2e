"""What JAX lacks or limits, and where its arithmetic is cheaper by design."""

from opconform.backends.jax.base import adapter
from opconform.dtypes import FLOATS, HALVES

# These take no bias, and one that is added afterwards rounds a half type twice.
adapter.limit("dense conv1d conv2d conv3d conv_transpose2d", HALVES, attrs={"bias": False})
# The shape of the result depends on the values, which `jax.jit` cannot express.
adapter.limit("nonzero unique_all unique_counts unique_inverse unique_values", modes="eager")

# XLA multiplies by the reciprocal of a broadcast divisor.
adapter.profile("approx_div_sqrt", FLOATS, "divide")
adapter.profile("stepwise_half", HALVES, "gelu gelu.grad")
