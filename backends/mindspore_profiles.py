"""Where MindSpore's CPU kernels use cheaper arithmetic in half precision."""

from opconform.backends.standard import Claims
from opconform.dtypes import HALVES

_PROFILES = {
    # The layers round the product before they add the bias.
    "half_accumulator": "conv1d conv2d conv3d conv_transpose2d dense",
}


def claims(name: str) -> Claims:
    profile = [profile for profile, names in _PROFILES.items() if name in names.split()]
    return [{"dtypes": HALVES, "profile": profile}, {}]
