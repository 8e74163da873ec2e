import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
MAPPED = ("backends", "reference", "reports", "specs")


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    # A copy, so that an old build folder cannot supply what the configuration misses.
    source = tmp_path_factory.mktemp("source")
    for folder in ("opconform", *MAPPED):
        shutil.copytree(
            ROOT / folder, source / folder, symlinks=True, ignore=shutil.ignore_patterns("__pycache__")
        )
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)
    built = subprocess.run(
        [sys.executable, "-m", "build", "--wheel"], cwd=source, capture_output=True, text=True
    )
    assert built.returncode == 0, built.stdout + built.stderr
    with zipfile.ZipFile(next(source.glob("dist/*.whl"))) as archive:
        yield archive


def test_the_wheel_has_one_top_level_name(wheel):
    assert {name.split("/")[0] for name in wheel.namelist() if ".dist-info/" not in name} == {"opconform"}


def test_the_wheel_has_every_module_template_and_known_failures_file(wheel):
    expected = {
        Path(folder, name).relative_to(ROOT).as_posix()
        for folder, _, names in os.walk(ROOT / "opconform", followlinks=True)
        for name in names
        if "__pycache__" not in folder and not name.startswith(".")
    }
    assert "opconform/reports/templates/page.html" in expected
    assert expected - set(wheel.namelist()) == set()


def test_the_wheel_runs_the_gate_from_an_empty_folder(wheel, tmp_path):
    wheel.extractall(tmp_path / "site")
    (tmp_path / "empty").mkdir()
    script = (
        "import sys, opconform.cli as cli; assert '/site/' in cli.__file__;"
        "sys.exit(cli.main('run --backend numpy --op relu --dtype float32'.split()))"
    )
    env = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    ran = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path / "empty", env=env, capture_output=True, text=True
    )
    assert ran.returncode == 0, ran.stdout + ran.stderr
    assert [path.name for path in (tmp_path / "empty").iterdir()] == ["conformance-report"]
