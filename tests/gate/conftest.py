import json
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

from opconform import cli
from opconform.reports import files
from opconform.results import CellResult, Results, Run

PRELUDE = """
import ctypes, os, sys, time
import numpy as np
import opconform

backend = opconform.Backend("mine")

def right(x):
    return np.maximum(x, x.dtype.type(0))
"""


class Project:
    """A user's folder, outside the repository."""

    def __init__(self, path, capsys):
        self.path, self.capsys = path, capsys
        self.env = {key: value for key, value in os.environ.items() if not key.startswith("PYTEST_")}

    def write(self, name, text):
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text))
        return path

    def backend(self, body, name="mine.py"):
        return self.write(name, PRELUDE + textwrap.dedent(body))

    def relu(self, result="right(x)", dtypes=("float32",), name="mine.py", then=""):
        return self.backend(f"backend.op('relu', dtypes={dtypes!r})(lambda x: {result})\n{then}", name)

    def start(self, module, line, **options):
        command = [sys.executable, "-m", module, *line.split()]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        return subprocess.Popen(command, cwd=self.path, env=self.env, text=True, **pipes, **options)

    def _finish(self, process, status):
        try:
            output = process.communicate(timeout=300)[0]
        finally:
            process.kill()
        assert process.returncode == status, output
        assert "INTERNALERROR" not in output
        return output

    def opconform(self, line, status):
        return self._finish(self.start("opconform", line), status)

    def pytest(self, line, status):
        return self._finish(self.start("pytest", line), status)

    def call(self, line, status):
        """A command that runs no cell, in this process."""
        returned = cli.main(line.split())
        output = "".join(self.capsys.readouterr())
        assert returned == status, output
        return output

    def results(self, out="conformance-report"):
        return json.loads((self.path / out / "results.json").read_text())

    def rows(self, out="conformance-report"):
        """The rows of the cells that the backend claims, by "op/dtype"."""
        rows = self.results(out)["results"]
        return {f"{row['op']}/{row['dtype']}": row for row in rows if row["status"] != "unsupported"}

    @staticmethod
    def row(**fields):
        cell = {"backend": "mine", "platform": "x86_cpu", "mode": "eager", "op": "relu", "dtype": "float32"}
        return CellResult(**cell | {"status": "pass", "cases": 5} | fields)

    def save(self, out, rows, saved=None, **run):
        results = Results(run=Run(**{"seed": 0, "level": 0} | run), results=rows)
        files.write(results, Path(out), saved or {})


@pytest.fixture
def project(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    yield Project(tmp_path, capsys)
    for name, module in list(sys.modules.items()):
        if str(getattr(module, "__dict__", {}).get("__file__")).startswith(str(tmp_path)):
            del sys.modules[name]
