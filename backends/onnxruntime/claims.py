"""The dtypes that the CPU provider has, ONNX's limits, and where the arithmetic is cheaper by design.

For most float16 nodes the provider itself casts to float32 and back.
"""

from opconform.backends.onnxruntime.base import adapter
from opconform.dtypes import BOOL, FLOATS, INTEGERS, REALS, SIGNED

SINGLE = ("float16", "float32")
DOUBLE = (*SINGLE, "float64")
BYTES = ("int8", "uint8")
WIDE = ("int32", "int64")
WIDE_UNSIGNED = ("uint32", "uint64")

adapter.has(
    SINGLE,
    """acos acosh adaptive_avg_pool2d asin asinh atan atanh avg_pool1d avg_pool2d conv1d conv2d conv3d
    conv_transpose2d cosh dequantize_linear elu erf gelu hard_sigmoid hard_swish leaky_relu mish
    quantize_linear resize rope selu sinh softplus tan""",
)
adapter.has(
    DOUBLE,
    """attention batch_norm ceil cos cross_entropy dense divide exp floor group_norm l2_normalize
    linalg.vector_norm log log_softmax logsumexp mean reciprocal relu6 rms_norm round rsqrt sigmoid silu sin
    softmax sqrt swiglu tanh""",
)
adapter.has(FLOATS, "isfinite isinf isnan layer_norm")
adapter.has(["float32"], "linalg.det")
adapter.has(["float32", "float64"], "linalg.inv")
adapter.has(BOOL, "all any")
adapter.has(
    BOOL + REALS,
    """astype concat embedding expand_dims flip full matrix_transpose permute_dims positive reshape sign
    squeeze stack take take_along_axis""",
)
adapter.has(
    BOOL + INTEGERS + DOUBLE,
    """abs add broadcast_to equal fmod greater greater_equal less less_equal multiply not_equal remainder
    square subtract tile""",
)
adapter.has((*INTEGERS, "float32", "float64"), "scatter_add")
adapter.has(SIGNED + DOUBLE, "negative")
adapter.has((*SIGNED, "uint8", *DOUBLE), "argsort sort top_k")
adapter.has(BYTES + DOUBLE, "max_pool1d max_pool2d max_pool3d pixel_shuffle")
adapter.has(BYTES + WIDE + DOUBLE, "argmax argmin max min")
adapter.has((*BYTES, *WIDE, "uint32", *DOUBLE), "where")
adapter.has(BYTES + WIDE + WIDE_UNSIGNED + DOUBLE, "clip maximum minimum")
adapter.has(BOOL + BYTES + WIDE + WIDE_UNSIGNED + FLOATS, "pad")
adapter.has(WIDE + DOUBLE, "cumulative_sum pow prod sum")
adapter.has(WIDE + WIDE_UNSIGNED + DOUBLE, "cumulative_prod matmul")
adapter.has(WIDE + FLOATS, "einsum")
adapter.has(("int16", *WIDE, *FLOATS), "arange")
adapter.has((*WIDE, "uint64", *DOUBLE), "eye")
adapter.has(BOOL + WIDE + DOUBLE, "tril triu unstack")
adapter.has((*BOOL, "uint8", *WIDE, *SINGLE), "nonzero")
adapter.has(("int8", "int32", *DOUBLE), "relu")
adapter.has(("int64", "bfloat16", *SINGLE), "one_hot")
adapter.has(("int8", "int64", *FLOATS), "unique_all unique_counts unique_inverse unique_values")

adapter.limit("pad", attrs={"mode": ["constant", "reflect", "edge", "wrap"]})
adapter.limit("linalg.vector_norm", attrs={"ord": [2, 1]})
for _dtype in ("int32", "uint32"):
    # ONNX's reductions keep their dtype, and ours widen unless it is named.
    adapter.limit("sum prod cumulative_sum cumulative_prod", _dtype, attrs={"dtype": _dtype})
# ONNX's attributes are float32, so float64 can be asked only for values that float32 holds.
adapter.limit(
    "batch_norm group_norm layer_norm rms_norm", "float64", attrs={"epsilon": [2**-17, 0.125, 2**-40]}
)
adapter.limit("attention", "float64", attrs={"scale": [None, 0.375]})
# Unique takes a tenth of a second at 2**16. These run the node of `unique_all`, which gets every length.
adapter.limit("unique_counts unique_inverse unique_values", max_length=4096)

adapter.profile("absolute_tails", DOUBLE, "elu selu sigmoid silu swiglu")
# Each node rounds its own result.
adapter.profile("stepwise_half", "float16", "rsqrt swiglu")
# Scores are stored in the inputs' dtype, as in ONNX's definition.
adapter.profile("stepwise_half", "float16", "attention")
