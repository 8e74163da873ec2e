"""What PyTorch lacks or limits, and where its arithmetic is cheaper by design."""

from opconform.backends.torch.base import adapter
from opconform.dtypes import ALL, COMPLEX, HALVES, INTEGERS

# PyTorch documents these dtypes as having limited support.
adapter.lacks(
    ["uint16", "uint32", "uint64"],
    """abs add argmax argmin bitwise_invert bitwise_left_shift bitwise_right_shift conv1d conv2d conv3d dense
    diff einsum floor_divide fmod greater greater_equal image_gradients isin less less_equal linalg.cross
    matmul max max_pool2d max_pool3d maximum min minimum negative nonzero pixel_shuffle pow relu remainder
    scatter_add searchsorted sign square subtract take_along_axis tensordot top_k tril triu vecdot""",
)
adapter.lacks([dtype for dtype in INTEGERS if dtype != "int64"], "conv_transpose2d")
adapter.lacks(INTEGERS, "max_pool1d")
adapter.lacks(HALVES, "median")
adapter.lacks([*HALVES, "float64"], "quantize_linear")
adapter.lacks(COMPLEX, "unique_counts unique_inverse unique_values")
adapter.lacks(ALL, "unique_all")

adapter.limit("pad", attrs={"mode": ["constant", "reflect", "edge", "wrap"]})
# One graph holds neither a quantized tensor nor, in general, a shape that depends on values.
adapter.limit("nonzero quantize_linear unique_counts unique_inverse unique_values", modes="eager")

adapter.profile("approx_div_sqrt", ["float32", "float64"], "sqrt", only="cpu")
adapter.profile("absolute_tails", HALVES, "erf", only="cpu")
# The bfloat16 dot product instruction flushes subnormals.
adapter.profile(
    "flush_subnormals",
    "bfloat16",
    """conv1d conv1d.grad conv2d conv2d.grad conv3d conv3d.grad conv_transpose2d conv_transpose2d.grad dense
    dense.grad einsum einsum.grad matmul matmul.grad tensordot vecdot""",
    only="cpu",
)
# Three real convolutions stand in for four, by Gauss's transform of the complex product.
adapter.profile("transform_conv", COMPLEX, "conv1d conv2d conv3d conv_transpose2d")
# Where the processor gives oneDNN no kernel for a half type, the fallback adds its windows in that type.
adapter.profile(
    "half_accumulator",
    HALVES,
    "conv1d.grad conv2d.grad conv3d.grad conv_transpose2d conv_transpose2d.grad",
    only="cpu",
)
adapter.profile(
    "half_accumulator",
    HALVES,
    """adaptive_avg_pool2d.grad attention.grad avg_pool1d.grad avg_pool2d.grad dense einsum.grad
    embedding.grad image_gradients.grad layer_norm.grad linalg.cross matmul.grad max_pool1d.grad
    max_pool2d.grad max_pool3d.grad multiply.grad pad.grad prod prod.grad rope.grad scatter_add take.grad""",
)
adapter.profile(
    "stepwise_half",
    HALVES,
    """arange floor_divide l2_normalize linspace log_softmax logsumexp mse_loss resize rope rsqrt softmax
    swiglu""",
)
# These round their statistics, or their sums of exponentials, to the half type.
adapter.profile(
    "stepwise_half",
    HALVES,
    """batch_norm batch_norm.grad cross_entropy cross_entropy.grad group_norm.grad log_softmax.grad
    softmax.grad""",
)
# These derivatives are formulas of several operators, each of which rounds its result.
adapter.profile(
    "stepwise_half",
    HALVES,
    """acos.grad acosh.grad asin.grad asinh.grad atan.grad atan2.grad atanh.grad cos.grad cosh.grad
    divide.grad erf.grad erfc.grad exp2.grad expm1.grad fmod.grad hypot.grad image_gradients.grad
    l2_normalize.grad log10.grad log1p.grad log2.grad log_sigmoid.grad logaddexp.grad logsumexp.grad
    mse_loss.grad pow.grad reciprocal.grad remainder.grad rope.grad rsqrt.grad sigmoid.grad sin.grad sinh.grad
    swiglu.grad tan.grad var.grad""",
)
