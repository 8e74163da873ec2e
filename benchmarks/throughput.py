"""Cases and input elements a second on 16 operators, beside the usual Hypothesis idiom."""

from functools import partial

from measuring import cpu_seconds, phases, shares

# isort: split
import hypothesis
import numpy as np
from hypothesis.extra import numpy as arrays

import opconform
from opconform.backends.numpy import backend

OPERATORS = (
    *("add", "multiply", "divide", "exp", "log", "tanh", "sqrt", "sum"),
    *("mean", "max", "argmax", "cumulative_sum", "sort", "concat", "matmul", "where"),
)
DTYPES = ("float32", "float64")
IDIOM_EXAMPLES = 2000


def identity(value: object) -> object:
    if isinstance(value, np.ndarray):
        return value.shape, value.strides, hash(value.tobytes())
    return tuple(map(identity, value)) if isinstance(value, list | tuple) else repr(value)


def idiom() -> tuple[float, float]:
    """Distinct cases and elements a second."""
    seen = {}

    @hypothesis.seed(0)
    @hypothesis.settings(max_examples=IDIOM_EXAMPLES, database=None, deadline=None)
    @hypothesis.given(arrays.arrays(np.float32, arrays.array_shapes(max_dims=3, max_side=8)))
    def test(x: np.ndarray) -> None:
        seen[identity(x)] = x.size
        np.testing.assert_allclose(np.tanh(x), np.tanh(x.astype(np.float64)), rtol=1e-5, atol=1e-7)

    with np.errstate(all="ignore"):
        seconds = cpu_seconds(test)
    return len(seen) / seconds, sum(seen.values()) / seconds


def gate(seed: int, calls: set[object] | None = None) -> int:
    """The input elements of all cells. With `calls`, each call is noted there."""

    def noting(cell: object, kernel, /, *args: object, **attrs: object) -> object:
        calls.add((cell, identity(args), identity(list(attrs.items()))))
        return kernel(*args, **attrs)

    elements = 0
    for op in OPERATORS:
        for dtype in DTYPES:
            kernel = backend.kernels[op, "eager", dtype].function
            kernel = kernel if calls is None else partial(noting, (op, dtype), kernel)
            elements += opconform.check(op, kernel, dtypes=[dtype], seed=seed)[0].elements
    return elements


def main() -> None:
    seconds = cpu_seconds(lambda: gate(0))
    calls: set[object] = set()
    elements = gate(0, calls)
    cases, their_elements = idiom()
    print(f"idiom      {cases:9,.0f} distinct cases/s {their_elements:14,.0f} elements/s")
    print(f"opconform  {len(calls) / seconds:9,.0f} distinct cases/s {elements / seconds:14,.0f} elements/s")
    print(f"ratio      {len(calls) / seconds / cases:9.1f}")
    print(f"elements/s where the idiom runs 770 cases/s: {elements / seconds * 770 / cases:,.0f}")
    with phases() as spent:
        gate(1)
    print(shares(spent))


if __name__ == "__main__":
    main()
