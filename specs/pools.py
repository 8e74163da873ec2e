"""Pools."""

from typing import Any

from opconform import reference
from opconform.dtypes import REALS, Array
from opconform.families.windows import pool, rescaled
from opconform.judge import average, exact
from opconform.judge.routing import routed
from opconform.reference.pools import adapted, averaged
from opconform.spec import Op, gradient
from opconform.specs._window_examples import MAX_POOL2D


def _divisors(x: Array, **attrs: Any) -> Array:
    return (adapted if "output_size" in attrs else averaged)(x, **attrs)[1]


_MEAN = average(_divisors)
_COUNTING = {"count_include_pad": (True, False)}

max_pool1d = Op(reference.max_pool1d, inputs=pool(1), accuracy=exact(), dtypes=REALS)
max_pool2d = Op(reference.max_pool2d, inputs=pool(2), accuracy=exact(), dtypes=REALS, examples=MAX_POOL2D)
max_pool3d = Op(reference.max_pool3d, inputs=pool(3), accuracy=exact(), dtypes=REALS)
avg_pool1d = Op(reference.avg_pool1d, inputs=pool(1, dilated=False), accuracy=_MEAN, attrs=_COUNTING)
avg_pool2d = Op(reference.avg_pool2d, inputs=pool(2, dilated=False), accuracy=_MEAN, attrs=_COUNTING)
adaptive_avg_pool2d = Op(reference.adaptive_avg_pool2d, inputs=rescaled("output_size"), accuracy=_MEAN)

max_pool1d_grad = gradient(max_pool1d, reference.max_pool1d_grad, accuracy=routed())
max_pool2d_grad = gradient(max_pool2d, reference.max_pool2d_grad, accuracy=routed())
max_pool3d_grad = gradient(max_pool3d, reference.max_pool3d_grad, accuracy=routed())
avg_pool1d_grad = gradient(avg_pool1d, reference.avg_pool1d_grad)
avg_pool2d_grad = gradient(avg_pool2d, reference.avg_pool2d_grad)
adaptive_avg_pool2d_grad = gradient(adaptive_avg_pool2d, reference.adaptive_avg_pool2d_grad)
