"""Matrix products with known answers."""

from math import prod

import numpy as np

from opconform.dtypes import Array
from opconform.spec import Example


def _counting(*shape: int) -> Array:
    return np.arange(prod(shape)).reshape(shape)


_PRODUCT = np.array(
    [[25, 28, 31, 34, 37], [70, 82, 94, 106, 118], [115, 136, 157, 178, 199], [160, 190, 220, 250, 280]]
)

MATMUL = (
    Example((_counting(1, 3), _counting(3, 5)), _PRODUCT[:1]),
    Example((_counting(4, 3), _counting(3, 5)), _PRODUCT),
    Example(
        (_counting(3, 2), _counting(3, 4)),
        np.array([[40, 46, 52, 58], [52, 61, 70, 79]]),
        {"transpose_a": True},
    ),
    Example(
        (_counting(2, 3), _counting(5, 3)),
        np.array([[5, 14, 23, 32, 41], [14, 50, 86, 122, 158]]),
        {"transpose_b": True},
    ),
    Example(
        (_counting(3, 5), _counting(4, 3)), _PRODUCT.T, {"transpose_a": True, "transpose_b": True}, "float16"
    ),
)

_FEATURES = np.array([[180, 234, 154], [244, 48, 247]])
# The first feature, the difference of the other two, the sum of all, and a weighted sum.
_WEIGHT = np.array([[1, 0, 0], [0, 1, -1], [1, 1, 1], [2, -1, 3]])

DENSE = (
    Example((_FEATURES, _WEIGHT), np.array([[180, 80, 568, 588], [244, -199, 539, 1181]])),
    Example(
        (_FEATURES, _WEIGHT),
        np.array([[181, 78, 571, 584], [245, -201, 542, 1177]]),
        {"bias": np.array([1, -2, 3, -4])},
    ),
)
