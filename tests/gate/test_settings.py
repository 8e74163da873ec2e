import re
import shutil
import subprocess
from pathlib import Path

import pytest

from opconform import UsageError
from opconform.gate import settings

DOCS = Path(__file__).parents[2] / "docs"


def test_options_override_the_project_whose_paths_start_at_its_file(project):
    table = '[tool.opconform]\nBackend = ["numpy", "b.py:gpu"]\ndtype = "Float32"\n'
    table += 'seed = 3\nknown = "k.toml"\nstrict = true'
    (project.path / "pyproject.toml").write_bytes(b"\xef\xbb\xbf" + table.replace("\n", "\r\n").encode())
    (below := project.path / "src").mkdir()
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(below)
        chosen = settings.resolve({"seed": 0, "strict": False, "level": None}, below)
    assert chosen == settings.Settings(
        backend=["numpy", f"{project.path}/b.py:gpu"], dtype=["float32"], known=f"{project.path}/k.toml"
    )


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("sead = 1", "Did you mean 'seed'"),
        ('level = "high"', "level"),
        ("op = [1]", "op"),
        ("seed =", "TOML"),
    ],
)
def test_a_bad_setting_names_the_file(project, line, said):
    project.write("pyproject.toml", f"[tool.opconform]\n{line}")
    with pytest.raises(UsageError, match=f"pyproject.toml.*{said}"):
        settings.resolve({}, project.path)


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not on the PATH")
def test_the_documented_workflow_is_valid(project):
    workflow = re.search(r"```yaml\n(# \.github/.*?)```", (DOCS / "ci.md").read_text(), re.DOTALL)[1]
    checked = subprocess.run(["actionlint", "-"], input=workflow, text=True, capture_output=True)
    assert checked.returncode == 0, checked.stdout
