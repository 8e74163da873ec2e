"""The array API's linear algebra extension."""

from typing import Any

from opconform.backends.standard.table import Claims, direct, standard

_FACTORS = ("cholesky", "eig", "eigh", "eigvals", "eigvalsh", "qr", "svd", "svdvals")
_FUNCTIONS = ("det", "inv", "matrix_norm", "matrix_rank", "pinv", "slogdet", "solve")
direct(*(f"linalg.{name}" for name in (*_FACTORS, *_FUNCTIONS, "diagonal", "outer")))

# A strided sum adds each term to the float16 output itself.
direct("linalg.trace", claims=[{"dtypes": ["float16"], "profile": "half_accumulator"}, {}])

# Float16 products, powers and sums are each stored in a float16 array.
_IN_HALF: Claims = [{"dtypes": ["float16"], "profile": ["half_accumulator", "stepwise_half"]}, {}]
direct("linalg.cross", "linalg.vector_norm", claims=_IN_HALF)


@standard("linalg.matrix_power")
def matrix_power(xp: Any, x: Any, *, n: int) -> Any:
    return xp.linalg.matrix_power(x, n)
