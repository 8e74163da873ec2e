"""Comparing, classifying and selecting elements."""

from typing import Any

from opconform import reference
from opconform.dtypes import ALL, BOOL, NUMBERS, REALS, Array
from opconform.families.elementwise import elementwise
from opconform.families.operands import bounded, selection
from opconform.judge import bitwise, exact, linear
from opconform.judge.derivatives import derivative, shares_add_up
from opconform.spec import Op, gradient

UNARY, BINARY = elementwise(1), elementwise(2)


def no_interval(x: Array, *, min: Array | None = None, max: Array | None = None) -> Any:
    """Elements whose `min` is not below their `max`."""
    return min is not None and max is not None and min >= max


equal = Op(reference.equal, inputs=BINARY, accuracy=exact(), dtypes=ALL)
not_equal = Op(reference.not_equal, inputs=BINARY, accuracy=exact(), dtypes=ALL)
less = Op(reference.less, inputs=BINARY, accuracy=exact(), dtypes=REALS)
less_equal = Op(reference.less_equal, inputs=BINARY, accuracy=exact(), dtypes=REALS)
greater = Op(reference.greater, inputs=BINARY, accuracy=exact(), dtypes=REALS)
greater_equal = Op(reference.greater_equal, inputs=BINARY, accuracy=exact(), dtypes=REALS)

isnan = Op(reference.isnan, inputs=UNARY, accuracy=exact(), dtypes=NUMBERS)
isinf = Op(reference.isinf, inputs=UNARY, accuracy=exact(), dtypes=NUMBERS)
isfinite = Op(reference.isfinite, inputs=UNARY, accuracy=exact(), dtypes=NUMBERS)

logical_and = Op(reference.logical_and, inputs=BINARY, accuracy=exact(), dtypes=BOOL)
logical_or = Op(reference.logical_or, inputs=BINARY, accuracy=exact(), dtypes=BOOL)
logical_xor = Op(reference.logical_xor, inputs=BINARY, accuracy=exact(), dtypes=BOOL)
logical_not = Op(reference.logical_not, inputs=UNARY, accuracy=exact(), dtypes=BOOL)

maximum = Op(reference.maximum, inputs=BINARY, accuracy=exact(), dtypes=REALS)
minimum = Op(reference.minimum, inputs=BINARY, accuracy=exact(), dtypes=REALS)
clip = Op(reference.clip, inputs=bounded, accuracy=exact(), dtypes=REALS)
where = Op(reference.where, inputs=selection, accuracy=bitwise(), dtypes=ALL)

maximum_grad = gradient(maximum, reference.maximum_grad, accuracy=derivative().also(shares_add_up))
minimum_grad = gradient(minimum, reference.minimum_grad, accuracy=derivative().also(shares_add_up))
clip_grad = gradient(clip, reference.clip_grad, accuracy=derivative(unless=no_interval).also(shares_add_up))
where_grad = gradient(where, reference.where_grad, accuracy=derivative(linear()))
