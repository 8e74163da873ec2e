"""What JAX lacks or limits, and where its arithmetic is cheaper by design."""

from opconform.backends.jax.base import adapter
from opconform.dtypes import HALVES

SHAPED_BY_VALUES = "nonzero unique_all unique_counts unique_inverse unique_values"

# These take no bias, and one that is added afterwards rounds a half type twice.
adapter.limit("dense conv1d conv2d conv3d conv_transpose2d", HALVES, attrs={"bias": None})
# The shape of the result depends on the values, which `jax.jit` cannot express.
adapter.limit(SHAPED_BY_VALUES, modes="eager")

# XLA has a short polynomial for it, which is within 0.52 ULP.
adapter.profile("stepwise_half", "float16", "erfc")
# These are formulas of several primitives, each of which rounds its result.
adapter.profile(
    "stepwise_half",
    HALVES,
    """acos acosh asin asinh atanh batch_norm elu exp2 expm1 floor_divide gelu group_norm hard_sigmoid
    hard_swish hypot layer_norm leaky_relu linalg.cross linalg.vector_norm linspace log10 log2 log_sigmoid
    log_softmax logaddexp logsumexp mish resize selu sigmoid silu softmax softplus std""",
)
adapter.profile(
    "stepwise_half",
    HALVES,
    """acos.grad acosh.grad asin.grad asinh.grad atan.grad atan2.grad atanh.grad attention.grad
    batch_norm.grad cbrt.grad cos.grad cosh.grad divide.grad elu.grad erf.grad erfc.grad exp2.grad expm1.grad
    fmod.grad gelu.grad group_norm.grad hard_sigmoid.grad hard_swish.grad hypot.grad leaky_relu.grad
    log_sigmoid.grad mish.grad selu.grad sigmoid.grad silu.grad softplus.grad tanh.grad""",
)
# Only `jax.numpy`'s reductions widen a half type. Those of `jax.lax` add in the type that they are given.
adapter.profile(
    "half_accumulator",
    HALVES,
    "avg_pool1d avg_pool2d cumulative_prod cumulative_sum einsum linalg.cross resize scatter_add",
)
