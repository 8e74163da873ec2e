"""The faults that docs/devices.md suggests for its Triton softmax are caught as it says."""

import re
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

PAGE = Path(__file__).parents[2] / "docs" / "devices.md"
CHECK = """
import opconform.names

others = set(opconform.names.DEFAULT_ASPECTS) - set({aspects})
try:
    opconform.check("softmax", softmax, on=ON, ranks=2, max_length=(2, 9), without=others)
except AssertionError as error:
    print([error.results[0].aspects[aspect] for aspect in {aspects}])
"""


@pytest.mark.skipif(not (find_spec("torch") and find_spec("triton")), reason="needs torch and triton")
@pytest.mark.parametrize(
    ("right", "wrong", "fails", "passes"),
    [("columns * column_stride", "columns", "layout", "values"), ('-float("inf")', "0", "values", "empty")],
)
def test_a_planted_fault(right, wrong, fails, passes, tmp_path):
    """In a new process, since the interpreter has to be chosen before anything imports Triton."""
    source = re.search(r"# triton_softmax.py\n(.*?)```", PAGE.read_text(), re.DOTALL)[1]
    script = tmp_path / "faulty.py"
    script.write_text(source.replace(right, wrong) + CHECK.format(aspects=[fails, passes]))
    done = subprocess.run([sys.executable, script], capture_output=True, text=True)
    assert done.stdout.strip() == "['fail', 'pass']", done.stderr
