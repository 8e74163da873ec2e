"""What PyTorch lacks or limits, and where its arithmetic is cheaper by design."""

from opconform.backends.torch.base import adapter
from opconform.dtypes import ALL, COMPLEX, HALVES, INTEGERS

# PyTorch documents these dtypes as having limited support.
adapter.lacks(
    ["uint16", "uint32", "uint64"],
    """abs add argmax argmin bitwise_invert bitwise_left_shift bitwise_right_shift conv1d conv2d conv3d dense
    einsum floor_divide fmod greater greater_equal image_gradients isin less less_equal matmul max max_pool2d
    max_pool3d maximum min minimum negative nonzero pixel_shuffle pow relu remainder scatter_add searchsorted
    sign square subtract take_along_axis tensordot top_k tril triu vecdot diff linalg.cross""",
)
adapter.lacks([dtype for dtype in INTEGERS if dtype != "int64"], "conv_transpose2d")
adapter.lacks(INTEGERS, "max_pool1d")
adapter.lacks(HALVES, "median")
adapter.lacks(COMPLEX, "unique_counts unique_inverse unique_values")
adapter.lacks(ALL, "unique_all")

adapter.limit("pad", attrs={"mode": ["constant", "reflect", "edge", "wrap"]})

adapter.profile("approx_div_sqrt", "float32", "sqrt")
adapter.profile("absolute_tails", "float16", "erf")
adapter.profile(
    "stepwise_half", HALVES, "softmax log_softmax logsumexp sigmoid.grad swiglu swiglu.grad rope rope.grad"
)
adapter.lacks(["float16", "bfloat16", "float64"], "quantize_linear")
adapter.limit("quantize_linear", modes="eager")
adapter.profile("stepwise_half", HALVES, "arange linspace var.grad image_gradients.grad")
adapter.profile(
    "half_accumulator",
    HALVES,
    "dense einsum.grad embedding.grad matmul.grad pad.grad prod prod.grad scatter_add take.grad image_gradients.grad",
)
adapter.profile(
    "flush_subnormals", "bfloat16", "dense dense.grad einsum einsum.grad matmul matmul.grad tensordot vecdot"
)
adapter.limit("nonzero unique_counts unique_inverse unique_values", modes="eager")
