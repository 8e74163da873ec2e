"""Activation functions."""

from typing import Any

import numpy as np

from opconform import reference
from opconform.dtypes import REALS, Array
from opconform.families.elementwise import elementwise
from opconform.judge import composite, exact
from opconform.judge.derivatives import derivative
from opconform.spec import Op, gradient

UNARY = elementwise(1)
# A slope above 1 tells the function from `max(x, slope * x)`, and a third needs every bit.
SLOPES = (0.01, 0.2, 1 / 3, 2.5)


def minus_infinity(x: Array, *others: Array, **attrs: Any) -> Any:
    """The result at -inf, where the limit is 0 and the formula gives NaN."""
    return x == -np.inf


def divided_last(x: Array) -> Any:
    """Or that of `x * relu6(x + 3) / 6`, which overflows sooner."""
    return x * np.clip(x + 3, 0, 6) / 6


relu = Op(reference.relu, inputs=UNARY, accuracy=exact(), dtypes=REALS)
relu6 = Op(reference.relu6, inputs=UNARY, accuracy=exact())
leaky_relu = Op(reference.leaky_relu, inputs=UNARY, attrs={"negative_slope": SLOPES})
elu = Op(reference.elu, inputs=UNARY, attrs={"alpha": (1.0, 0.5, 5 / 3)})
selu = Op(reference.selu, inputs=UNARY)
sigmoid = Op(reference.sigmoid, inputs=UNARY)
log_sigmoid = Op(reference.log_sigmoid, inputs=UNARY)
softplus = Op(reference.softplus, inputs=UNARY)
silu = Op(reference.silu, inputs=UNARY, undefined=minus_infinity)
swiglu = Op(reference.swiglu, inputs=elementwise(2), undefined=minus_infinity)
mish = Op(reference.mish, inputs=UNARY, undefined=minus_infinity)
gelu = Op(reference.gelu, inputs=UNARY, attrs={"approximate": (False, True)}, undefined=minus_infinity)
hard_sigmoid = Op(reference.hard_sigmoid, inputs=UNARY)
hard_swish = Op(
    reference.hard_swish, inputs=UNARY, accuracy=composite().either(divided_last), undefined=minus_infinity
)

relu_grad = gradient(relu, reference.relu_grad, accuracy=derivative())
relu6_grad = gradient(relu6, reference.relu6_grad, accuracy=derivative())
leaky_relu_grad = gradient(leaky_relu, reference.leaky_relu_grad, accuracy=derivative())
elu_grad = gradient(elu, reference.elu_grad, accuracy=derivative())
selu_grad = gradient(selu, reference.selu_grad, accuracy=derivative())
sigmoid_grad = gradient(sigmoid, reference.sigmoid_grad, accuracy=derivative())
log_sigmoid_grad = gradient(log_sigmoid, reference.log_sigmoid_grad, accuracy=derivative())
softplus_grad = gradient(softplus, reference.softplus_grad, accuracy=derivative())
silu_grad = gradient(silu, reference.silu_grad, accuracy=derivative())
swiglu_grad = gradient(swiglu, reference.swiglu_grad, accuracy=derivative())
mish_grad = gradient(mish, reference.mish_grad, accuracy=derivative())
gelu_grad = gradient(gelu, reference.gelu_grad, accuracy=derivative())
hard_sigmoid_grad = gradient(hard_sigmoid, reference.hard_sigmoid_grad, accuracy=derivative())
hard_swish_grad = gradient(hard_swish, reference.hard_swish_grad, accuracy=derivative())
