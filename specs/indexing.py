"""Operators that read or write at indices."""

from opconform import reference
from opconform.dtypes import NUMBERS
from opconform.families.indices import scattered
from opconform.judge import linear
from opconform.spec import Op

scatter_add = Op(reference.scatter_add, inputs=scattered, accuracy=linear(), dtypes=NUMBERS)
