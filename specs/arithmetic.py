"""Arithmetic and rounding."""

from typing import Any

import numpy as np

from opconform import reference
from opconform.dtypes import INEXACT, NUMBERS, REALS, Array
from opconform.families.elementwise import elementwise
from opconform.families.operands import NOT_NEGATIVE, division
from opconform.judge.elementwise import bitwise, floored, rounded
from opconform.spec import Op

UNARY, BINARY = elementwise(1), elementwise(2)
QUOTIENTS, REMAINDERS = division(lowest_by_minus_one=False), division(lowest_by_minus_one=True)


def infinite_complex_divisor(*operands: Array) -> Any:
    """Division by a complex infinity, which the standard leaves to the implementation."""
    return np.iscomplexobj(operands[-1]) & np.isinf(operands[-1])


add = Op(reference.add, inputs=BINARY, accuracy=rounded(), dtypes=NUMBERS)
subtract = Op(reference.subtract, inputs=BINARY, accuracy=rounded(), dtypes=NUMBERS)
multiply = Op(reference.multiply, inputs=BINARY, accuracy=rounded(complex_units=4), dtypes=NUMBERS)
divide = Op(
    reference.divide,
    inputs=BINARY,
    accuracy=rounded(complex_units=8),
    dtypes=INEXACT,
    undefined=infinite_complex_divisor,
)
reciprocal = Op(
    reference.reciprocal,
    inputs=UNARY,
    accuracy=rounded(complex_units=8),
    dtypes=INEXACT,
    undefined=infinite_complex_divisor,
)
square = Op(reference.square, inputs=UNARY, accuracy=rounded(complex_units=4), dtypes=NUMBERS)
sqrt = Op(reference.sqrt, inputs=NOT_NEGATIVE, accuracy=rounded(complex_units=32), dtypes=INEXACT)

negative = Op(reference.negative, inputs=UNARY, accuracy=bitwise(), dtypes=NUMBERS)
positive = Op(reference.positive, inputs=UNARY, accuracy=bitwise(), dtypes=NUMBERS)
abs = Op(reference.abs, inputs=UNARY, accuracy=rounded(complex_units=32), dtypes=NUMBERS)
sign = Op(
    reference.sign,
    inputs=UNARY,
    accuracy=rounded(complex_units=32, signed_zero=False),
    dtypes=NUMBERS,
    undefined=infinite_complex_divisor,
)

floor_divide = Op(reference.floor_divide, inputs=QUOTIENTS, accuracy=floored(), dtypes=REALS)
remainder = Op(reference.remainder, inputs=REMAINDERS, accuracy=rounded(), dtypes=REALS)
fmod = Op(reference.fmod, inputs=REMAINDERS, accuracy=rounded(), dtypes=REALS)

ceil = Op(reference.ceil, inputs=UNARY, accuracy=rounded(), dtypes=REALS)
floor = Op(reference.floor, inputs=UNARY, accuracy=rounded(), dtypes=REALS)
trunc = Op(reference.trunc, inputs=UNARY, accuracy=rounded(), dtypes=REALS)
round = Op(reference.round, inputs=UNARY, accuracy=rounded(), dtypes=NUMBERS)
