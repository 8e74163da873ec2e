"""Exponentials, logarithms, powers and the error function."""

from typing import Any

import numpy as np

from opconform import reference
from opconform.dtypes import INEXACT, NUMBERS, Array
from opconform.families.elementwise import elementwise
from opconform.families.operands import FROM_MINUS_ONE, NOT_NEGATIVE, powers
from opconform.judge.elementwise import power, ulp
from opconform.spec import Op

UNARY, BINARY = elementwise(1), elementwise(2)


def unsettled_powers(x1: Array, x2: Array) -> Any:
    """An integer power that overflows. A complex power with a base of 0 or an operand that is not finite,
    unless it is 0 to a positive real power.
    """
    if x1.dtype.kind == "c":
        return ~np.isfinite(x1) | ~np.isfinite(x2) | ((x1 == 0) & ~((x2.real > 0) & (x2.imag == 0)))
    return x1.dtype.kind in "iu" and (x2 > 1) & (abs(np.float_power(x1, x2)) >= np.iinfo(x1.dtype).max + 1.0)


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
