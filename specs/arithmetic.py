"""Arithmetic and rounding."""

from typing import Any

import numpy as np

from opconform import reference
from opconform.dtypes import INEXACT, NUMBERS, REALS, Array
from opconform.families.elementwise import elementwise
from opconform.families.operands import NOT_NEGATIVE, division
from opconform.judge import exact, linear
from opconform.judge.derivatives import derivative
from opconform.judge.elementwise import bitwise, floored, rounded
from opconform.spec import Op, gradient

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

add_grad = gradient(add, reference.add_grad, accuracy=linear())
subtract_grad = gradient(subtract, reference.subtract_grad, accuracy=linear())
multiply_grad = gradient(multiply, reference.multiply_grad, accuracy=linear())
negative_grad = gradient(negative, reference.negative_grad, accuracy=exact())
positive_grad = gradient(positive, reference.positive_grad, accuracy=exact())
divide_grad = gradient(divide, reference.divide_grad, accuracy=derivative())
reciprocal_grad = gradient(reciprocal, reference.reciprocal_grad, accuracy=derivative())
square_grad = gradient(square, reference.square_grad, accuracy=derivative())
sqrt_grad = gradient(sqrt, reference.sqrt_grad, accuracy=derivative())
abs_grad = gradient(abs, reference.abs_grad, accuracy=derivative())
remainder_grad = gradient(remainder, reference.remainder_grad, accuracy=derivative())
fmod_grad = gradient(fmod, reference.fmod_grad, accuracy=derivative())
sign_grad = gradient(sign, reference.sign_grad, accuracy=derivative(exact()))
ceil_grad = gradient(ceil, reference.ceil_grad, accuracy=derivative(exact()))
floor_grad = gradient(floor, reference.floor_grad, accuracy=derivative(exact()))
trunc_grad = gradient(trunc, reference.trunc_grad, accuracy=derivative(exact()))
round_grad = gradient(round, reference.round_grad, accuracy=derivative(exact()))
