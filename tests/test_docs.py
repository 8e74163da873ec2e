"""The docs' examples run, and their links lead somewhere."""

import importlib.util
import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"(?:<!-- needs: (.+?) -->\s*)?^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)


def blocks(page):
    return BLOCK.findall(page.read_text())


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=lambda page: page.name)
def test_examples_run(page, tmp_path):
    """A block that starts with a file's name is saved under it. The others run as one script."""
    script, commands = [], []
    for needs, source in blocks(page):
        if not all(map(importlib.util.find_spec, re.findall(r"\w+", needs))):
            continue
        if named := re.match(r"# (\w+\.py)\n", source):
            (tmp_path / named[1]).write_text(source)
            is_test = named[1].startswith("test_")
            commands.append(["-m", "pytest", "-q", named[1]] if is_test else [named[1]])
        else:
            script.append(source)
    if script:
        (tmp_path / "page.py").write_text("\n".join(script))
        commands.append(["page.py"])
    if not commands:
        pytest.skip("every example needs a framework that is not installed")
    env = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
    for command in commands:
        done = subprocess.run(
            [sys.executable, *command], cwd=tmp_path, env=env, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", one).lower().replace(" ", "-") for one in headings]


def test_generated_pages_are_current():
    for path, content in runpy.run_path(str(ROOT / "docs/generate.py"))["pages"]().items():
        assert path.read_text() == content, f"Run `make docs` to rewrite {path.name}."
