"""Matrix products and their generalisations."""

from opconform import reference
from opconform.dtypes import ALL, NUMBERS
from opconform.families.contractions import (
    contracted_axes,
    dense_layer,
    equations,
    matrix_product,
    vector_pairs,
)
from opconform.judge import bitwise, linear
from opconform.spec import Op, gradient
from opconform.specs._contraction_examples import DENSE, MATMUL

matmul = Op(reference.matmul, inputs=matrix_product(), accuracy=linear(), dtypes=NUMBERS, examples=MATMUL)
dense = Op(reference.dense, inputs=dense_layer, accuracy=linear(), dtypes=NUMBERS, examples=DENSE)
matrix_transpose = Op(reference.matrix_transpose, inputs="... m n", accuracy=bitwise(), dtypes=ALL)
tensordot = Op(reference.tensordot, inputs=contracted_axes, accuracy=linear(), dtypes=NUMBERS)
vecdot = Op(reference.vecdot, inputs=vector_pairs(), accuracy=linear(), dtypes=NUMBERS)
einsum = Op(reference.einsum, inputs=equations, accuracy=linear(), dtypes=NUMBERS)

matmul_grad = gradient(matmul, reference.matmul_grad, accuracy=linear())
dense_grad = gradient(dense, reference.dense_grad, accuracy=linear())
einsum_grad = gradient(einsum, reference.einsum_grad, accuracy=linear())
