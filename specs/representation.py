"""Bits, signs, parts and casts."""

from typing import Any

import numpy as np

from opconform import reference
from opconform.dtypes import ALL, BOOL, COMPLEX, INTEGERS, NUMBERS, Array, is_inexact
from opconform.families.elementwise import elementwise
from opconform.families.operands import SHIFTS, casts
from opconform.judge import bitwise, exact
from opconform.judge.derivatives import derivative
from opconform.spec import Op, gradient

UNARY, BINARY = elementwise(1), elementwise(2)
BITS = BOOL + INTEGERS


def out_of_range(x: Array, *, dtype: str, copy: bool = True) -> Any:
    """A float that the integer dtype cannot hold once it is truncated, NaN and infinities included."""
    if dtype not in INTEGERS or not is_inexact(x.dtype):
        return False
    info, whole = np.iinfo(dtype), np.trunc(x)
    return ~((whole >= info.min) & (whole < float(info.max + 1)))


bitwise_and = Op(reference.bitwise_and, inputs=BINARY, accuracy=exact(), dtypes=BITS)
bitwise_or = Op(reference.bitwise_or, inputs=BINARY, accuracy=exact(), dtypes=BITS)
bitwise_xor = Op(reference.bitwise_xor, inputs=BINARY, accuracy=exact(), dtypes=BITS)
bitwise_invert = Op(reference.bitwise_invert, inputs=UNARY, accuracy=exact(), dtypes=BITS)
bitwise_left_shift = Op(reference.bitwise_left_shift, inputs=SHIFTS, accuracy=exact(), dtypes=INTEGERS)
bitwise_right_shift = Op(reference.bitwise_right_shift, inputs=SHIFTS, accuracy=exact(), dtypes=INTEGERS)

signbit = Op(reference.signbit, inputs=UNARY, accuracy=exact())
copysign = Op(reference.copysign, inputs=BINARY, accuracy=bitwise())
nextafter = Op(reference.nextafter, inputs=BINARY, accuracy=bitwise())

real = Op(reference.real, inputs=UNARY, accuracy=bitwise(), dtypes=NUMBERS)
imag = Op(reference.imag, inputs=UNARY, accuracy=bitwise(), dtypes=COMPLEX)
conj = Op(reference.conj, inputs=UNARY, accuracy=bitwise(), dtypes=NUMBERS)

astype = Op(
    reference.astype,
    inputs=casts,
    accuracy=bitwise(),
    dtypes=ALL,
    attrs={"copy": (True, False)},
    undefined=out_of_range,
)

copysign_grad = gradient(copysign, reference.copysign_grad, accuracy=derivative())
