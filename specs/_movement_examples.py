"""Worked examples of the operators that move elements about."""

from math import prod

import numpy as np

from opconform.dtypes import Array
from opconform.spec import Example


def _counting(*shape: int) -> Array:
    return np.arange(prod(shape)).reshape(shape)


_PADDINGS = ((1, 1), (2, 2))
_PADDED = {
    "constant": [[0, 0, 0, 0, 0, 0, 0], [0, 0, 1, 2, 3, 0, 0], [0, 0, 4, 5, 6, 0, 0], [0, 0, 0, 0, 0, 0, 0]],
    "reflect": [[6, 5, 4, 5, 6, 5, 4], [3, 2, 1, 2, 3, 2, 1], [6, 5, 4, 5, 6, 5, 4], [3, 2, 1, 2, 3, 2, 1]],
    "symmetric": [[2, 1, 1, 2, 3, 3, 2], [2, 1, 1, 2, 3, 3, 2], [5, 4, 4, 5, 6, 6, 5], [5, 4, 4, 5, 6, 6, 5]],
    "edge": [[1, 1, 1, 2, 3, 3, 3], [1, 1, 1, 2, 3, 3, 3], [4, 4, 4, 5, 6, 6, 6], [4, 4, 4, 5, 6, 6, 6]],
    "wrap": [[5, 6, 4, 5, 6, 4, 5], [2, 3, 1, 2, 3, 1, 2], [5, 6, 4, 5, 6, 4, 5], [2, 3, 1, 2, 3, 1, 2]],
}
PAD = [
    Example((_counting(2, 3) + 1,), np.array(y), {"paddings": _PADDINGS, "mode": mode})
    for mode, y in _PADDED.items()
]

_FOLDED = {
    "constant": [[9, 10, 11], [16, 17, 18]],
    "reflect": [[72, 102, 64], [44, 60, 36]],
    "symmetric": [[20, 39, 32], [76, 123, 88]],
    "edge": [[27, 13, 51], [111, 41, 135]],
    "wrap": [[70, 102, 66], [42, 60, 38]],
}
PAD_GRAD = [
    Example((_counting(4, 7), _counting(2, 3) + 1), np.array(dx), {"paddings": _PADDINGS, "mode": mode})
    for mode, dx in _FOLDED.items()
]

CONCAT = [
    Example(
        ([_counting(2, 2, 2), _counting(3, 2, 2)],),
        np.array(
            [[[0, 1], [2, 3]], [[4, 5], [6, 7]], [[0, 1], [2, 3]], [[4, 5], [6, 7]], [[8, 9], [10, 11]]]
        ),
        {"axis": 0},
    ),
    Example(
        ([_counting(2, 2, 2), _counting(2, 3, 2)],),
        np.array([[[0, 1], [2, 3], [0, 1], [2, 3], [4, 5]], [[4, 5], [6, 7], [6, 7], [8, 9], [10, 11]]]),
        {"axis": 1},
    ),
    Example(
        ([_counting(2, 2, 1), _counting(2, 2, 2), _counting(2, 2, 3)],),
        np.array([[[0, 0, 1, 0, 1, 2], [1, 2, 3, 3, 4, 5]], [[2, 4, 5, 6, 7, 8], [3, 6, 7, 9, 10, 11]]]),
        {"axis": -1},
    ),
]

_IMAGES = [
    [[[1, 2], [3, 4]], [[5, 6], [7, 8]]],
    [[[3, 5], [7, 9]], [[11, 13], [15, 17]]],
    [[[5, 10], [15, 20]], [[25, 30], [35, 40]]],
    [[[10, 20], [30, 40]], [[50, 60], [70, 80]]],
]
IMAGE_GRADIENTS = [
    Example(
        (np.array([[[[1, 2], [3, 4]]]]),),
        (np.array([[[[2, 2], [0, 0]]]]), np.array([[[[1, 0], [1, 0]]]])),
        dtype="int32",
    ),
    Example(
        (np.array(_IMAGES),),
        (
            np.array([[[[step, step], [0, 0]]] * 2 for step in (2, 4, 10, 20)]),
            np.array([[[[step, 0], [step, 0]]] * 2 for step in (1, 2, 5, 10)]),
        ),
        dtype="int32",
    ),
]
