"""Operators that make an array from numbers or from a pattern."""

from opconform import reference
from opconform.dtypes import ALL, INEXACT, NUMBERS, REALS
from opconform.families.creation import filled, identity, intervals, matrices_and_diagonal, ranges
from opconform.families.joining import coordinates
from opconform.judge import bitwise
from opconform.judge.grids import evenly_spaced
from opconform.spec import Op

arange = Op(reference.arange, inputs=ranges, accuracy=evenly_spaced(), dtypes=REALS)
linspace = Op(reference.linspace, inputs=intervals, accuracy=evenly_spaced(), dtypes=INEXACT)
full = Op(reference.full, inputs=filled, accuracy=bitwise(), dtypes=ALL)
eye = Op(reference.eye, inputs=identity, accuracy=bitwise(), dtypes=ALL)
tril = Op(reference.tril, inputs=matrices_and_diagonal, accuracy=bitwise(), dtypes=ALL)
triu = Op(reference.triu, inputs=matrices_and_diagonal, accuracy=bitwise(), dtypes=ALL)
meshgrid = Op(reference.meshgrid, inputs=coordinates, accuracy=bitwise(), dtypes=NUMBERS)
