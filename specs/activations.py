"""Activation functions."""

from typing import Any

import numpy as np

from opconform import reference
from opconform.dtypes import REALS, Array
from opconform.families.elementwise import elementwise
from opconform.judge import exact
from opconform.spec import Op

UNARY = elementwise(1)
# A slope above 1 tells the function from `max(x, slope * x)`, and a third needs every bit.
SLOPES = (0.01, 0.2, 1 / 3, 2.5)


def minus_infinity(x: Array, *others: Array, **attrs: Any) -> Any:
    """The result at -inf, where the limit is 0 and the formula gives NaN."""
    return x == -np.inf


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
hard_swish = Op(reference.hard_swish, inputs=UNARY, undefined=minus_infinity)
