"""Sorting, and the greatest few."""

from opconform import reference
from opconform.dtypes import REALS
from opconform.families.axes import ordering, selection
from opconform.judge.order import best_few, sorted_values, sorting_indices
from opconform.judge.ranks import subgradient
from opconform.spec import Op, gradient
from opconform.specs.statistics import rows_with_nan

# Stability does not show in values, and the vectorised sorts are the unstable ones.
sort = Op(reference.sort, inputs=ordering(stable=False), accuracy=sorted_values(), dtypes=REALS)
argsort = Op(reference.argsort, inputs=ordering(stable=True), accuracy=sorting_indices(), dtypes=REALS)
top_k = Op(
    reference.top_k, inputs=selection(), attrs={"sorted": (True, False)}, accuracy=best_few(), dtypes=REALS
)

top_k_grad = gradient(
    top_k, reference.top_k_grad, inputs=selection(), accuracy=subgradient(), undefined=rows_with_nan
)
