"""CuPy's adapter without a GPU.

Its kernels run on array-api-strict's second device, whose arrays refuse to turn into NumPy's unasked and
to meet those of another device, as CuPy's do.
"""

import math
import subprocess
import sys
from types import SimpleNamespace

import array_api_strict as strict
import numpy as np
import pytest
from scipy import special

import opconform
from opconform import catalogue, reference
from opconform.backends import cupy, numpy
from opconform.cell import Cell, Options
from opconform.devices.namespace import NamespaceDevice
from opconform.runner import run_cell

DEVICE = NamespaceDevice("array_api_strict", strict.Device("device1"))
# Which values a kernel gets does not change how they travel.
SLOW = ("precision", "inf", "zeros", "subnormal", "extremes", "large")
CORE = ["image_gradients", "pad", "concat", "matmul", "conv1d", "conv2d", "max_pool2d", "dense", "relu"]


def through_host(routine):
    """A routine beyond the standard. Like CuPy's, it takes and gives arrays on the device only."""
    return lambda x, *args, **kwargs: DEVICE.put(np.asarray(routine(DEVICE.get(x), *args, **kwargs)))


# SciPy's erfc loses accuracy in its tail, and its logsumexp gives a 0-d input an axis.
SPECIAL = vars(special) | {"erfc": np.vectorize(math.erfc), "logsumexp": reference.logsumexp}
STAND_IN = cupy.build(
    SimpleNamespace(**vars(strict), pad=through_host(np.pad)),
    SimpleNamespace(rsqrt=through_host(lambda x: 1 / np.sqrt(x))),
    SimpleNamespace(**{name: through_host(SPECIAL[name]) for name in special.__all__}),
    DEVICE,
)


def run(backend, op, dtype, **options):
    cell = Cell(backend, backend.platforms[0], "eager", catalogue.resolve(op), dtype)
    return run_cell(cell, Options(**options)).result


@pytest.mark.parametrize("op", [*CORE, "pad.grad"])
def test_kernels_stay_on_the_device(op):
    result = run(STAND_IN, op, "float64", without=SLOW)
    assert result.status == "pass", result.failures
    assert {"values", "empty", "layout", "state"} <= set(result.aspects)


@pytest.mark.parametrize(
    "op", ["erf", "erfc", "sigmoid", "log_sigmoid", "rsqrt", "softmax", "log_softmax", "logsumexp"]
)
def test_special_routines_are_called_with_the_operators_meaning(op):
    without = [aspect for aspect in opconform.names.ASPECTS if aspect != "values"]
    result = run(STAND_IN, op, "float64", without=tuple(without))
    assert (result.status, result.native) == ("pass", True), result.failures


@pytest.mark.parametrize(
    ("kernel", "message"),
    [
        (lambda x: np.maximum(DEVICE.get(x), 0), "not an array of array_api_strict"),
        (lambda x: strict.maximum(x, 0).to_device(strict.Device("CPU_DEVICE")), "it is on"),
        (lambda x: DEVICE.put(np.maximum(np.asarray(x), 0)), "Raises"),
    ],
)
def test_a_kernel_that_leaves_the_device_fails(kernel, message):
    with pytest.raises(AssertionError, match=message):
        opconform.check("relu", kernel, dtypes=["float64"], on=DEVICE)


def test_it_covers_the_operators_that_numpy_does():
    assert set(cupy.backend.ops) == set(numpy.backend.ops)


def test_only_single_precision_arithmetic_may_flush():
    flushing = {
        (op, dtype)
        for (op, _, dtype), k in cupy.backend.kernels.items()
        if "flush_subnormals" in k.profiles["gpu"]
    }
    assert {dtype for _, dtype in flushing} == {"float32", "complex64"}
    assert ("relu", "float32") in flushing
    assert ("concat", "float32") not in flushing


def test_without_cupy_its_cells_are_listed_and_not_run():
    script = """
import sys
sys.modules["cupy"] = None
from opconform.backends.cupy import backend
from opconform.cell import Cell
result = Cell(backend, backend.platforms[0], "eager", backend.ops["relu"], "float32").settled()
print(result.status, result.reason)
"""
    said = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert said.startswith("not_run")
    assert "cupy cannot be imported" in said
