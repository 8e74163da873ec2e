"""The dtypes for which MindSpore 2.10 has no CPU kernel.

A cell that is not claimed costs nothing, while one that declines every case costs as much as one that runs.
"""

from opconform import dtypes as dt

# Dtypes, and the operators that lack just those.
_LACKING = {
    "bfloat16": (
        "abs.grad acos acos.grad acosh acosh.grad adaptive_avg_pool2d adaptive_avg_pool2d.grad argmax "
        "argmin asin asin.grad asinh asinh.grad atan atan.grad atan2 atan2.grad atanh atanh.grad "
        "avg_pool1d avg_pool1d.grad avg_pool2d avg_pool2d.grad broadcast_arrays cbrt cbrt.grad ceil.grad "
        "clip clip.grad conj copysign copysign.grad cos cos.grad cosh cosh.grad cross_entropy "
        "cross_entropy.grad cumulative_sum.grad dense.grad elu elu.grad embedding embedding.grad equal "
        "erf erf.grad erfc erfc.grad exp exp.grad expm1 expm1.grad flip floor.grad full gelu gelu.grad "
        "greater greater_equal group_norm group_norm.grad hard_sigmoid hard_sigmoid.grad hard_swish "
        "hard_swish.grad image_gradients image_gradients.grad l2_normalize l2_normalize.grad layer_norm "
        "layer_norm.grad leaky_relu leaky_relu.grad less less_equal linalg.cross linalg.trace "
        "linalg.vector_norm log log.grad log10 log10.grad log1p log1p.grad log2 log2.grad log_sigmoid "
        "log_sigmoid.grad log_softmax log_softmax.grad logaddexp logaddexp.grad logsumexp logsumexp.grad "
        "matmul.grad max max.grad max_pool1d.grad max_pool2d.grad max_pool3d max_pool3d.grad maximum.grad "
        "mean mean.grad min minimum minimum.grad mish mish.grad mse_loss mse_loss.grad nonzero not_equal "
        "pad.grad pow pow.grad prod prod.grad reciprocal reciprocal.grad relu relu.grad resize "
        "resize.grad round.grad rsqrt rsqrt.grad scatter_add.grad selu selu.grad sigmoid sigmoid.grad "
        "sign.grad signbit silu silu.grad sin sin.grad sinh sinh.grad softmax softmax.grad softplus "
        "softplus.grad sqrt sqrt.grad square square.grad stack std subtract.grad sum sum.grad take "
        "take.grad take_along_axis tan tan.grad tanh tanh.grad tile top_k top_k.grad var var.grad vecdot "
        "where where.grad"
    ),
    "bfloat16 float64": (
        "batch_norm batch_norm.grad conv1d.grad conv2d.grad conv3d.grad conv_transpose2d.grad relu6 "
        "relu6.grad"
    ),
    "bool bfloat16": "count_nonzero repeat",
    "complex64 complex128": "linalg.cholesky linalg.matrix_power linalg.pinv",
    "float16 bfloat16": "hypot hypot.grad median median.grad nextafter",
    "uint16 bfloat16": "maximum",
    "uint8 bfloat16": "real",
    "bfloat16 complex64 complex128": "eye isfinite isnan scatter_add tril triu",
    "uint16 uint32 uint64": "diff",
    "uint32 uint64 bfloat16": "subtract",
    "float16 bfloat16 complex64 complex128": "linspace",
    "uint16 uint32 uint64 bfloat16": "abs argsort dense matmul sort tensordot",
    "int8 int16 int32 int64 bfloat16": "max_pool1d max_pool2d",
    "bool uint32 uint64 bfloat16 complex64 complex128": "unique_inverse unique_values",
    "uint8 uint16 uint32 uint64 float16 bfloat16": "searchsorted",
    "int8 int16 uint8 uint16 uint32 uint64 bfloat16": "sign",
    "int8 int16 int32 int64 uint8 uint16 uint32 uint64 bfloat16": "ceil floor",
    "int8 int16 uint8 uint16 uint32 uint64 bfloat16 complex64 complex128": "round",
    "bool int8 int16 uint8 uint16 uint32 uint64 bfloat16 float64 complex64 complex128": "one_hot",
    "int8 int16 int32 int64 uint8 uint16 uint32 uint64 bfloat16 complex64 complex128": "isinf",
    "int8 int16 int32 int64 uint8 uint16 uint32 uint64 bfloat16 float64 complex64 complex128": (
        "conv1d conv2d conv3d conv_transpose2d"
    ),
}
LACKING = {name: dtypes.split() for dtypes, names in _LACKING.items() for name in names.split()}


def claimed(name: str) -> list[str]:
    return [dtype for dtype in dt.ALL if dtype not in LACKING.get(name, ())]
