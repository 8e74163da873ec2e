"""Where the extremes, the non-zeros and the insertion points are."""

from opconform import reference
from opconform.dtypes import ALL, REALS
from opconform.families.axes import reduction
from opconform.families.queries import LONE_NONZERO, LONE_ZERO, SOME_ZEROS, lookup, truths, with_axes
from opconform.judge import exact
from opconform.judge.order import extreme_index, insertion_points
from opconform.spec import Op

ONE_AXIS = reduction(empty=False, several=False)

argmax = Op(reference.argmax, inputs=ONE_AXIS, accuracy=extreme_index(), dtypes=REALS)
argmin = Op(reference.argmin, inputs=ONE_AXIS, accuracy=extreme_index(), dtypes=REALS)
searchsorted = Op(reference.searchsorted, inputs=lookup(), accuracy=insertion_points(), dtypes=REALS)

all = Op(reference.all, inputs=truths(reduction(), LONE_ZERO), accuracy=exact(), dtypes=ALL)
any = Op(reference.any, inputs=truths(reduction(), LONE_NONZERO), accuracy=exact(), dtypes=ALL)
count_nonzero = Op(
    reference.count_nonzero, inputs=truths(reduction(), SOME_ZEROS), accuracy=exact().indexing(), dtypes=ALL
)
nonzero = Op(
    reference.nonzero,
    inputs=truths(with_axes(), SOME_ZEROS, LONE_NONZERO),
    accuracy=exact().indexing(-1),
    dtypes=ALL,
)
