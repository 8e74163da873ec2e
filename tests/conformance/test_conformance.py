"""The gate. Select from it with marks: pytest -m "level0 and platform_x86_cpu" -n auto."""

import opconform

test_numpy = opconform.suite("numpy")
test_numba = opconform.suite("numba")
test_cupy = opconform.suite("cupy")
