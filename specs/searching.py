"""Where the extremes, the non-zeros and the insertion points are."""

from opconform import reference
from opconform.dtypes import REALS
from opconform.families.axes import reduction
from opconform.judge.order import extreme_index
from opconform.spec import Op

ONE_AXIS = reduction(empty=False, several=False)

argmax = Op(reference.argmax, inputs=ONE_AXIS, accuracy=extreme_index(), dtypes=REALS)
argmin = Op(reference.argmin, inputs=ONE_AXIS, accuracy=extreme_index(), dtypes=REALS)
