"""The faults that docs/devices.md suggests for its Triton softmax are caught as it says."""

import re
import runpy
from pathlib import Path

import pytest

import opconform
from opconform import names

PAGE = Path(__file__).parents[2] / "docs" / "devices.md"


@pytest.mark.parametrize(
    ("right", "wrong", "fails", "passes"),
    [("columns * column_stride", "columns", "layout", "values"), ('-float("inf")', "0", "values", "empty")],
)
def test_a_planted_fault(right, wrong, fails, passes, tmp_path, monkeypatch):
    if not pytest.importorskip("torch").cuda.is_available():
        monkeypatch.setenv("TRITON_INTERPRET", "1")
    pytest.importorskip("triton")
    source = re.search(r"# triton_softmax.py\n(.*?)```", PAGE.read_text(), re.DOTALL)[1]
    (script := tmp_path / "faulty.py").write_text(source.replace(right, wrong))
    example = runpy.run_path(str(script))
    others = set(names.DEFAULT_ASPECTS) - {fails, passes}
    with pytest.raises(AssertionError) as caught:
        opconform.check(
            "softmax", example["softmax"], on=example["ON"], ranks=2, max_length=(2, 9), without=others
        )
    assert caught.value.results[0].aspects == {fails: "fail", passes: "pass"}
