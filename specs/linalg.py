"""The array API's linear algebra extension."""

from opconform.dtypes import ALL, INEXACT, NUMBERS
from opconform.families.contractions import vector_pairs
from opconform.families.matrices import (
    diagonals,
    linear_systems,
    matrices,
    normed_matrices,
    normed_vectors,
    powers,
    ranked_matrices,
    summed_diagonals,
)
from opconform.judge import bitwise, linear, norms, properties, residuals, sensitivity
from opconform.judge.bounded import bounded
from opconform.reference import linalg
from opconform.specs._extension import extension

_RECTANGULAR = matrices(square=False)
_CUTOFFS = {"rtol": (None, 0.01, 0.4, 1e-4)}

cross = extension(linalg.cross, inputs=vector_pairs(3), accuracy=bounded(sensitivity.cross), dtypes=NUMBERS)
outer = extension(linalg.outer, inputs="m, n", accuracy=linear(), dtypes=NUMBERS)
diagonal = extension(linalg.diagonal, inputs=diagonals, accuracy=bitwise(), dtypes=ALL)
trace = extension(linalg.trace, inputs=summed_diagonals, accuracy=linear(), dtypes=NUMBERS)

vector_norm = extension(
    linalg.vector_norm,
    inputs=normed_vectors,
    accuracy=bounded(norms.vector_norm, accumulates=True),
    dtypes=INEXACT,
)
matrix_norm = extension(
    linalg.matrix_norm, inputs=normed_matrices, accuracy=bounded(norms.matrix_norm, accumulates=True)
)

det = extension(linalg.det, inputs=matrices(determinant=True), accuracy=bounded(sensitivity.det))
slogdet = extension(
    linalg.slogdet, inputs=matrices(), accuracy=bounded(sensitivity.slogdet).also(sensitivity.nearly_singular)
)
matrix_power = extension(linalg.matrix_power, inputs=powers, accuracy=bounded(sensitivity.matrix_power))
matrix_rank = extension(
    linalg.matrix_rank,
    inputs=ranked_matrices,
    attrs=_CUTOFFS,
    accuracy=properties(sensitivity.matrix_rank).indexing(),
)
pinv = extension(linalg.pinv, inputs=_RECTANGULAR, attrs=_CUTOFFS, accuracy=properties(sensitivity.pinv))

solve = extension(linalg.solve, inputs=linear_systems, accuracy=properties(residuals.solve))
inv = extension(linalg.inv, inputs=matrices("invertible"), accuracy=properties(residuals.inv))
cholesky = extension(
    linalg.cholesky,
    inputs=matrices("positive definite"),
    attrs={"upper": (False, True)},
    accuracy=properties(residuals.cholesky),
)
qr = extension(
    linalg.qr,
    inputs=matrices("invertible", square=False),
    attrs={"mode": ("reduced", "complete")},
    accuracy=properties(residuals.qr),
)
svd = extension(
    linalg.svd,
    inputs=_RECTANGULAR,
    attrs={"full_matrices": (True, False)},
    accuracy=properties(residuals.svd),
)
svdvals = extension(linalg.svdvals, inputs=_RECTANGULAR, accuracy=properties(residuals.svdvals))
eigh = extension(linalg.eigh, inputs=matrices("Hermitian"), accuracy=properties(residuals.eigh))
eigvalsh = extension(linalg.eigvalsh, inputs=matrices("Hermitian"), accuracy=properties(residuals.eigvalsh))
eig = extension(linalg.eig, inputs=matrices("balanced"), accuracy=properties(residuals.eig))
eigvals = extension(linalg.eigvals, inputs=matrices("balanced"), accuracy=properties(residuals.eigvals))
