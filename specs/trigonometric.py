"""Circular and hyperbolic functions, and their inverses."""

from opconform import reference
from opconform.dtypes import INEXACT
from opconform.families.elementwise import elementwise
from opconform.families.operands import FROM_ONE, WITHIN_ONE
from opconform.judge import ulp
from opconform.spec import Op

UNARY = elementwise(1)

sin = Op(reference.sin, inputs=UNARY, accuracy=ulp(8), dtypes=INEXACT)
cos = Op(reference.cos, inputs=UNARY, accuracy=ulp(8), dtypes=INEXACT)
tan = Op(reference.tan, inputs=UNARY, accuracy=ulp(8), dtypes=INEXACT)
asin = Op(reference.asin, inputs=WITHIN_ONE, accuracy=ulp(8), dtypes=INEXACT)
acos = Op(reference.acos, inputs=WITHIN_ONE, accuracy=ulp(8), dtypes=INEXACT)
atan = Op(reference.atan, inputs=UNARY, accuracy=ulp(8), dtypes=INEXACT)
atan2 = Op(reference.atan2, inputs=elementwise(2), accuracy=ulp(8))

sinh = Op(reference.sinh, inputs=UNARY, accuracy=ulp(8), dtypes=INEXACT)
cosh = Op(reference.cosh, inputs=UNARY, accuracy=ulp(8), dtypes=INEXACT)
tanh = Op(reference.tanh, inputs=UNARY, accuracy=ulp(8), dtypes=INEXACT)
asinh = Op(reference.asinh, inputs=UNARY, accuracy=ulp(8), dtypes=INEXACT)
acosh = Op(reference.acosh, inputs=FROM_ONE, accuracy=ulp(8), dtypes=INEXACT)
atanh = Op(reference.atanh, inputs=WITHIN_ONE, accuracy=ulp(8), dtypes=INEXACT)
