"""How long a large report takes to write, open and filter, in headless Chromium.

Run `python benchmarks/page.py [--cells N]`. The results are synthetic. Each figure is also given as a ratio
to a report with a tenth of the cells.
"""

import argparse
import itertools
import math
import random
import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from opconform.names import DEFAULT_ASPECTS, DTYPES, MODES
from opconform.reports.files import write
from opconform.results import CellResult, Failure, Results, Run

FAMILIES = ("elementwise", "reduction", "shape", "indexing", "linalg", "convolution", "activation", "loss")
BACKENDS = ("alpha", "beta", "gamma", "delta", "epsilon", "zeta", "eta")
MESSAGE = """Wrong once the reduced length passes 4096: 4096 is right, 4097 is wrong.
x         float32[4097], contiguous
attrs     axis=0
got       4096.0
expected  4097.0  (exact for these inputs)"""
# Sets a control, and resolves with the milliseconds until the frame that shows the effect has been painted.
CHANGE = """([id, value]) => new Promise(resolve => {
    const start = performance.now(), control = document.getElementById(id);
    control.value = value;
    control.dispatchEvent(new Event("input", {bubbles: true}));
    requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - start)));
})"""
PAINTED = "new Promise(done => requestAnimationFrame(() => setTimeout(() => done(performance.now()))))"


def synthetic(cells: int) -> tuple[Results, dict[str, bytes]]:
    """250 operators on 7 backends in 2 modes, with as many dtypes as it takes."""
    chance = random.Random(0)
    files = {}
    rows = []
    grid = itertools.product(
        sorted(DTYPES, key=lambda name: "float" not in name), range(250), BACKENDS, MODES
    )
    for dtype, number, backend, mode in itertools.islice(grid, cells):
        family = FAMILIES[number % len(FAMILIES)]
        op = f"{family}_{number}"
        row = CellResult(
            backend=backend, platform="x86_cpu", mode=mode, op=op, dtype=dtype, status="pass", family=family
        )
        rows.append(row)
        luck = random.Random(f"{backend}{op}").random()
        if luck < 0.2 or chance.random() < 0.1:
            row.status, row.reason = "unsupported", "the backend does not claim it"
            continue
        row.cases = chance.randrange(50, 400)
        row.elements = row.judged = row.cases * chance.randrange(9000)
        row.aspects = dict.fromkeys(DEFAULT_ASPECTS, "pass")
        row.native = luck > 0.25
        row.untested = ["axis"] if 0.3 < luck < 0.33 else []
        if "float" in dtype:
            row.worst = chance.random() ** 3
            if family == "elementwise":
                row.curve = [
                    (e, row.worst * abs(math.cos(e / 40)) * chance.random()) for e in range(-126, 128, 2)
                ]
        if luck > 0.94 and chance.random() < 0.4:
            known = luck < 0.99
            stem = f"failures/{row.id.replace('/', '-')}-large"
            files |= {
                f"{stem}.npz": b"",
                f"{stem}.py": b"import numpy as np\n\n" + b"x = np.ones(4097)\n" * 30,
            }
            failure = Failure(aspect="large", kind="mismatch", message=MESSAGE, known=known)
            failure.case, failure.script = f"{stem}.npz", f"{stem}.py"
            if known:
                failure.reason, failure.url = "The sum is kept in half precision.", "https://example.org/1"
            row.status = row.aspects["large"] = "known" if known else "fail"
            row.failures = [failure]
    run = Run(seed=0, level=0, command="opconform run --seed 0", versions=dict.fromkeys(BACKENDS, "1.0"))
    return Results(run=run, results=rows), files


def measure(cells: int, out: Path, page: Page) -> dict[str, float]:
    results, files = synthetic(cells)
    start = time.process_time()
    write(results, out, files)
    writing = time.process_time() - start
    opening = []
    for _ in range(3):
        page.goto("about:blank")
        page.goto((out / "index.html").as_uri())
        opening.append(page.evaluate(PAINTED))
    changes = [("q", "e"), ("q", "elem"), ("q", "4097"), ("q", ""), ("show", "failures"), ("show", "")]
    changes += [("dtype", "float16"), ("dtype", ""), ("view", "accuracy"), ("view", "")]
    filtering = [page.evaluate(CHANGE, change) for change in changes * 3]
    return {
        "cells": len(results.results),
        "write all files, ms of CPU time": writing * 1000,
        "index.html, kB": (out / "index.html").stat().st_size / 1000,
        "open, median ms": statistics.median(opening),
        "filter, median ms": statistics.median(filtering),
        "filter, slowest ms": max(filtering),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cells", type=int, default=20_000)
    cells = parser.parse_args().cells
    chromium = shutil.which("chromium") or sys.exit("chromium is not on PATH")
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        small, large = (measure(size, Path(scratch), page) for size in (cells // 10, cells))
    for name, value in large.items():
        print(f"{name:32}{small[name]:10,.0f}{value:10,.0f}{value / small[name]:8.1f}x")
