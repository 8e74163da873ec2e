import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import opconform
from opconform.cell import Cell, Options
from opconform.gate import loading
from opconform.runner import run_cell

BACKEND = loading.load(str(Path(__file__).with_name("faulty_kernels.py")))
WITHOUT_OPCONFORM = "import runpy, sys; sys.modules['opconform'] = None; runpy.run_path(sys.argv[1])"


def scripts(backend, op, dtype, folder):
    outcome = run_cell(Cell(backend, backend.platforms[0], "eager", backend.ops[op], dtype), Options())
    (folder / "failures").mkdir()
    for name, content in outcome.files.items():
        (folder / name).write_bytes(content)
    return {failure.aspect: folder / failure.script for failure in outcome.result.failures}


def run(script, **variables):
    command = [sys.executable, "-c", WITHOUT_OPCONFORM, script]
    return subprocess.run(
        command, env=os.environ | variables, capture_output=True, text=True, cwd=script.parent
    )


@pytest.mark.parametrize(
    ("op", "dtype", "aspect", "error"),
    [
        ("relu", "float32", "nan", "AssertionError"),
        ("relu", "float64", "layout", "AssertionError"),
        ("relu", "int32", "state", "AssertionError"),
        ("relu", "int64", "state", "AssertionError"),
        ("relu", "int8", "values", "AssertionError"),
        ("relu", "bfloat16", "large", "AssertionError"),
        ("sum", "float32", "large", "AssertionError"),
        ("negative", "float32", "zeros", "AssertionError"),
        ("negative", "complex64", "zeros", "AssertionError"),
        ("exp", "float32", "values", "AssertionError"),
        ("exp", "complex64", "values", "AssertionError"),
        ("concat", "int8", "large", "ValueError"),
        ("concat", "int8", "errors", "AssertionError"),
    ],
)
def test_a_script_fails_without_opconform_until_the_kernel_is_mended(op, dtype, aspect, error, tmp_path):
    script = scripts(BACKEND, op, dtype, tmp_path)[aspect]
    broken, mended = run(script), run(script, MENDED="1")
    assert f"\n{error}" in broken.stderr, broken.stderr + script.read_text()
    assert not broken.stdout
    assert mended.stdout == "The failure is gone.\n", mended.stderr + script.read_text()
    assert len(script.read_text().splitlines()) < 90


def test_a_kernel_that_cannot_be_copied_leaves_a_line_to_fill_in(tmp_path):
    state = np.random.default_rng(0)
    backend = opconform.Backend("mine")
    backend.op("relu", dtypes=["float32"])(lambda x: x + np.float32(state.random() > -1))
    assert "Set `kernel` on this line" in run(scripts(backend, "relu", "float32", tmp_path)["values"]).stderr
