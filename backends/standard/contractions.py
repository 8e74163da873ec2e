"""Matrix products and their generalisations."""

from typing import Any

from opconform.backends.standard.table import direct, extra, standard

direct("matrix_transpose", "tensordot", "vecdot")


@standard("matmul")
def matmul(xp: Any, a: Any, b: Any, *, transpose_a: bool, transpose_b: bool) -> Any:
    return xp.matmul(a.mT if transpose_a else a, b.mT if transpose_b else b)


@extra("dense")
def dense(xp: Any, x: Any, weight: Any, *, bias: Any) -> Any:
    if bias is not None:
        # As the weight of a constant feature the bias joins the sum, which is then rounded only once.
        x = xp.concat([x, xp.ones_like(xp.sum(x, axis=-1, keepdims=True), dtype=x.dtype)], axis=-1)
        weight = xp.concat([weight, bias[:, None]], axis=-1)
    return xp.matmul(x, weight.T)


# Where the innermost loop is not over a summed axis, each term is added to the float16 output itself.
@extra("einsum", native=True, claims=[{"dtypes": ["float16"], "profile": "half_accumulator"}, {}])
def einsum(xp: Any, operands: Any, *, equation: str) -> Any:
    return xp.einsum(equation, *operands)
