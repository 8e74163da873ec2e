"""Where MindSpore's CPU kernels use cheaper arithmetic in half precision."""

from opconform.backends.standard import Claims
from opconform.dtypes import HALVES

_PROFILES = {
    # The layers round the product before they add the bias, and the others keep a half-precision sum.
    "half_accumulator": "conv1d conv2d conv3d conv_transpose2d dense pad.grad vecdot",
    "stepwise_half": "elu gelu hard_swish leaky_relu log_sigmoid mish selu sigmoid silu softplus",
}


def claims(name: str) -> Claims:
    profile = [profile for profile, names in _PROFILES.items() if name in names.split()]
    return [{"dtypes": HALVES, "profile": profile}, {}]
