"""Circular and hyperbolic functions, and their inverses."""

from opconform import reference
from opconform.dtypes import INEXACT
from opconform.families.elementwise import elementwise
from opconform.families.operands import FROM_ONE, WITHIN_ONE
from opconform.judge import ulp
from opconform.judge.derivatives import derivative
from opconform.spec import Op, gradient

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

sin_grad = gradient(sin, reference.sin_grad, accuracy=derivative())
cos_grad = gradient(cos, reference.cos_grad, accuracy=derivative())
tan_grad = gradient(tan, reference.tan_grad, accuracy=derivative())
asin_grad = gradient(asin, reference.asin_grad, accuracy=derivative())
acos_grad = gradient(acos, reference.acos_grad, accuracy=derivative())
atan_grad = gradient(atan, reference.atan_grad, accuracy=derivative())
atan2_grad = gradient(atan2, reference.atan2_grad, accuracy=derivative())
sinh_grad = gradient(sinh, reference.sinh_grad, accuracy=derivative())
cosh_grad = gradient(cosh, reference.cosh_grad, accuracy=derivative())
tanh_grad = gradient(tanh, reference.tanh_grad, accuracy=derivative())
asinh_grad = gradient(asinh, reference.asinh_grad, accuracy=derivative())
acosh_grad = gradient(acosh, reference.acosh_grad, accuracy=derivative())
atanh_grad = gradient(atanh, reference.atanh_grad, accuracy=derivative())
