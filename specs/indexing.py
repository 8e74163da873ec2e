"""Operators that read or write at indices."""

from opconform import reference
from opconform.dtypes import ALL, NUMBERS
from opconform.families.indices import classes, looked_up, scattered, taken, taken_along
from opconform.judge import bitwise, exact, linear
from opconform.spec import Op, gradient

take = Op(reference.take, inputs=taken, accuracy=bitwise(), dtypes=ALL)
take_along_axis = Op(reference.take_along_axis, inputs=taken_along, accuracy=bitwise(), dtypes=ALL)
embedding = Op(reference.embedding, inputs=looked_up, accuracy=bitwise(), dtypes=ALL)
one_hot = Op(reference.one_hot, inputs=classes, accuracy=bitwise(), dtypes=ALL)
scatter_add = Op(reference.scatter_add, inputs=scattered, accuracy=linear(), dtypes=NUMBERS)

take_grad = gradient(take, reference.take_grad, accuracy=linear())
embedding_grad = gradient(embedding, reference.embedding_grad, accuracy=linear())
scatter_add_grad = gradient(scatter_add, reference.scatter_add_grad, accuracy=exact())
