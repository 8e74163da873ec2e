import contextlib
import os
import signal
import sys
import time
from pathlib import Path

import pytest

from opconform import catalogue
from opconform.cell import Cell, Options
from opconform.gate import loading, sandbox
from opconform.gate.known import Entry

WAITS = """
    @backend.op("relu", dtypes=["float32", "float64"])
    def relu(x):
        if x.dtype == "float64":
            open("pid.tmp", "w").write(str(os.getpid()))
            os.rename("pid.tmp", "pid")
            time.sleep(200)
        return right(x)
"""


def eventually(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def is_gone(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] == "Z"
    except OSError:
        return True


def test_crashes_and_a_hang_lose_no_cell(project):
    project.backend("""
        backend.op("relu")(lambda x: ctypes.string_at(0))
        # PyDLL keeps the interpreter's lock, as an endless loop in native code does.
        backend.op("matmul", dtypes="float32")(lambda a, b: ctypes.PyDLL(None).sleep(1000))
    """)
    project.opconform("run --backend mine.py --backend numpy --op relu --op matmul -n 2 --timeout 5", 1)
    rows = [row for row in project.results()["results"] if row["status"] != "unsupported"]
    crashed = [row for row in rows if (row["backend"], row["op"]) == ("mine", "relu")]
    assert len(crashed) == len(catalogue.resolve("relu").dtypes) >= 12
    for row in crashed:
        assert {failure["kind"] for failure in row["failures"]} == {"crash"}
        assert all("SIGSEGV" in failure["message"] and failure["case"] for failure in row["failures"])
    (hung,) = [row for row in rows if (row["backend"], row["op"]) == ("mine", "matmul")]
    assert [failure["kind"] for failure in hung["failures"]] == ["timeout"]
    assert {row["status"] for row in rows if row["backend"] == "numpy"} <= {"pass", "known"}
    assert "SIGSEGV" in project.call(f"replay conformance-report/{crashed[0]['failures'][0]['case']}", 1)


def test_every_way_to_die_is_a_crash_of_that_case_alone(project):
    project.backend("""
        from opconform.cell import DeviceLostError

        def lose_device():
            raise DeviceLostError("illegal address")

        ends = {
            "int8": os.abort,
            "int16": lambda: os._exit(0),
            "int32": lambda: sys.exit(0),
            "int64": lambda: os.kill(os.getpid(), 9),
            "uint8": lose_device,
        }
        backend.op("relu", dtypes=list(ends))(lambda x: right(x) if x.size else ends[x.dtype.name]())
    """)
    project.opconform("run --backend mine.py", 1)
    causes = {"int8": "SIGABRT", "int16": "status 0", "int32": "SystemExit", "int64": "SIGKILL"}
    for dtype, cause in (causes | {"uint8": "illegal address"}).items():
        row = project.rows()[f"relu/{dtype}"]
        assert [(failure["aspect"], failure["kind"]) for failure in row["failures"]] == [("empty", "crash")]
        assert cause in row["failures"][0]["message"]
        assert row["aspects"]["values"] == row["aspects"]["large"] == "pass"


def test_a_crash_is_known_only_to_an_entry_that_names_crashes(project):
    project.relu("right(x) if x.size else os.abort()")
    entry = '[[known]]\nop = "relu"\ndtypes = ["float32"]\naspects = ["empty"]\nreason = "r"\n'
    project.write("known.toml", entry)
    project.opconform("run --backend mine.py --known known.toml", 1)
    project.write("known.toml", entry + 'kinds = ["crash"]')
    project.opconform("run --backend mine.py --known known.toml", 0)
    assert project.rows()["relu/float32"]["status"] == "known"


def test_a_death_outside_any_case_is_still_a_crash(project):
    project.relu(then="os._exit(0) if os.path.exists('imported') else open('imported', 'w').close()")
    project.opconform("run --backend mine.py", 1)
    assert [failure["kind"] for failure in project.rows()["relu/float32"]["failures"]] == ["crash"]
    assert "cannot accept" in project.call("accept conformance-report --known known.toml", 1)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize(("workers", "number"), [(1, signal.SIGINT), (2, signal.SIGINT), (1, signal.SIGTERM)])
def test_an_interrupted_run_leaves_incomplete_results_and_no_process(project, workers, number):
    project.backend(WAITS)
    process = project.start("opconform", f"run --backend mine.py -n {workers}", start_new_session=True)
    eventually((project.path / "pid").exists)
    os.killpg(process.pid, number)
    output = process.communicate(timeout=60)[0]
    assert process.returncode == 130, output
    assert "Traceback" not in output
    assert not project.results()["run"]["complete"]
    assert project.rows()["relu/float64"]["status"] == "not_run"
    assert workers > 1 or project.rows()["relu/float32"]["status"] == "pass"
    eventually(lambda: is_gone((project.path / "pid").read_text()))
    project.call("report conformance-report --out merged", 3)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_kernel_does_not_outlive_a_killed_run(project):
    project.backend(WAITS)
    process = project.start("opconform", "run --backend mine.py")
    eventually((project.path / "pid").exists)
    process.kill()
    process.communicate()
    eventually(lambda: is_gone((project.path / "pid").read_text()))


@pytest.mark.parametrize(("listed", "status"), [("empty", "known"), ("large", "pass")])
def test_a_slow_case_is_cut_off_early_only_if_it_is_known_to_hang(project, monkeypatch, listed, status):
    monkeypatch.setattr(sandbox, "_KNOWN_HANG_SECONDS", 1.5)
    project.relu("(time.sleep(naps.pop()) if naps and not x.size else None, right(x))[1]", dtypes=["int8"])
    source = project.path / "mine.py"
    source.write_text(source.read_text() + "\nnaps = [4]\n")
    backend = loading.load(str(source))
    cell = Cell(backend, backend.platforms[0], "eager", backend.ops["relu"], "int8")
    entry = Entry(op="relu", dtypes=("int8",), aspects=(listed,), kinds=("timeout",), reason="Hangs.")
    with contextlib.closing(sandbox.Sandbox()) as box:
        assert box.run(str(source), cell, Options(), [entry], 3600).result.status == status


def test_a_cell_that_is_known_to_crash_cannot_spoil_a_later_one(project):
    project.backend("""
        spoiled = []
        backend.op("abs", dtypes="int8")(lambda x: spoiled.append(1) or np.abs(x))
        backend.op("negative", dtypes="int8")(lambda x: os.abort() if spoiled else np.negative(x))
    """)
    entry = 'op = "abs"\ndtypes = ["int8"]\naspects = ["large"]\nkinds = ["crash"]\nreason = "Overruns."'
    project.write("known.toml", f"[[known]]\n{entry}")
    project.opconform("run --backend mine.py -n 1", 1)
    project.opconform("run --backend mine.py -n 1 --known known.toml", 0)


def test_a_known_hang_hides_no_other_aspect(project):
    project.relu("time.sleep(1e6) if not x.size else right(x) + (x.size > 5000)", dtypes=["int8"])
    entry = 'op = "relu"\ndtypes = ["int8"]\naspects = ["empty"]\nkinds = ["timeout"]\nreason = "Hangs."'
    project.write("known.toml", f"[[known]]\n{entry}")
    project.opconform("run --backend mine.py --known known.toml --timeout 5", 1)
    aspects = project.rows()["relu/int8"]["aspects"]
    assert (aspects["empty"], aspects["large"]) == ("known", "fail")
