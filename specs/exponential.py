"""Exponentials, logarithms, powers and the error function."""

from typing import Any

import numpy as np

from opconform import reference
from opconform.dtypes import INEXACT, NUMBERS, Array
from opconform.families.elementwise import elementwise
from opconform.families.operands import FROM_MINUS_ONE, NOT_NEGATIVE, powers
from opconform.judge.derivatives import derivative
from opconform.judge.elementwise import power, ulp
from opconform.spec import Op, gradient

UNARY, BINARY = elementwise(1), elementwise(2)


def unsettled_powers(x1: Array, x2: Array) -> Any:
    """An integer power that overflows. A complex power with a base of 0 or an operand that is not finite,
    unless it is 0 to a positive real power.
    """
    if x1.dtype.kind == "c":
        return ~np.isfinite(x1) | ~np.isfinite(x2) | ((x1 == 0) & ~((x2.real > 0) & (x2.imag == 0)))
    return x1.dtype.kind in "iu" and (x2 > 1) & (abs(np.float_power(x1, x2)) >= np.iinfo(x1.dtype).max + 1.0)


def parity_lost(x1: Array, x2: Array) -> Any:
    """Nor is a negative base under an exponent past 256, where `x2 - 1` may round to an even number."""
    return (x1 < 0) & (abs(x2) > 256)


exp = Op(reference.exp, inputs=UNARY, accuracy=ulp(8), dtypes=INEXACT)
exp2 = Op(reference.exp2, inputs=UNARY, accuracy=ulp(8))
expm1 = Op(reference.expm1, inputs=UNARY, accuracy=ulp(8), dtypes=INEXACT)
log = Op(reference.log, inputs=NOT_NEGATIVE, accuracy=ulp(8), dtypes=INEXACT)
log1p = Op(reference.log1p, inputs=FROM_MINUS_ONE, accuracy=ulp(8), dtypes=INEXACT)
log2 = Op(reference.log2, inputs=NOT_NEGATIVE, accuracy=ulp(8), dtypes=INEXACT)
log10 = Op(reference.log10, inputs=NOT_NEGATIVE, accuracy=ulp(8), dtypes=INEXACT)
# Its two terms cancel where the result is near 0, so no count of ULP holds for it.
logaddexp = Op(reference.logaddexp, inputs=BINARY)

pow = Op(reference.pow, inputs=powers, accuracy=power(16), dtypes=NUMBERS, undefined=unsettled_powers)
rsqrt = Op(reference.rsqrt, inputs=NOT_NEGATIVE, accuracy=ulp(8))
cbrt = Op(reference.cbrt, inputs=UNARY, accuracy=ulp(8))
hypot = Op(reference.hypot, inputs=BINARY, accuracy=ulp(8))

erf = Op(reference.erf, inputs=UNARY, accuracy=ulp(16))
erfc = Op(reference.erfc, inputs=UNARY, accuracy=ulp(16))

exp_grad = gradient(exp, reference.exp_grad, accuracy=derivative())
exp2_grad = gradient(exp2, reference.exp2_grad, accuracy=derivative())
expm1_grad = gradient(expm1, reference.expm1_grad, accuracy=derivative())
log_grad = gradient(log, reference.log_grad, accuracy=derivative())
log1p_grad = gradient(log1p, reference.log1p_grad, accuracy=derivative())
log2_grad = gradient(log2, reference.log2_grad, accuracy=derivative())
log10_grad = gradient(log10, reference.log10_grad, accuracy=derivative())
logaddexp_grad = gradient(logaddexp, reference.logaddexp_grad, accuracy=derivative())
pow_grad = gradient(pow, reference.pow_grad, accuracy=derivative(unless=parity_lost))
rsqrt_grad = gradient(rsqrt, reference.rsqrt_grad, accuracy=derivative())
cbrt_grad = gradient(cbrt, reference.cbrt_grad, accuracy=derivative())
hypot_grad = gradient(hypot, reference.hypot_grad, accuracy=derivative())
erf_grad = gradient(erf, reference.erf_grad, accuracy=derivative())
erfc_grad = gradient(erfc, reference.erfc_grad, accuracy=derivative())
