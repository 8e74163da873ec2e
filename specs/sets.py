"""Distinct values, and membership."""

from opconform import reference
from opconform.dtypes import ALL, INTEGERS
from opconform.families.queries import membership, multiset
from opconform.judge import exact
from opconform.judge.order import distinct_values
from opconform.spec import Op

isin = Op(reference.isin, inputs=membership(), accuracy=exact(), dtypes=INTEGERS)
unique_values = Op(reference.unique_values, inputs=multiset(), accuracy=distinct_values(), dtypes=ALL)
unique_counts = Op(reference.unique_counts, inputs=multiset(), accuracy=distinct_values("counts"), dtypes=ALL)
unique_inverse = Op(
    reference.unique_inverse, inputs=multiset(), accuracy=distinct_values("inverse"), dtypes=ALL
)
unique_all = Op(
    reference.unique_all,
    inputs=multiset(),
    accuracy=distinct_values("indices", "inverse", "counts"),
    dtypes=ALL,
)
