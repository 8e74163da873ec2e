import importlib.util
import json
import socket
import subprocess
import sys

import pytest

from opconform import catalogue, platforms

HERE = platforms.for_hardware("cpu")
ELSEWHERE = "arm_cpu" if HERE == "x86_cpu" else "x86_cpu"


def test_a_right_kernel_passes_whatever_the_folders_pytest_settings(project):
    project.relu()
    project.write("conftest.py", "raise SystemExit(9)")
    project.write("pytest.ini", "[pytest]\naddopts = --collect-only")
    project.env["PYTEST_ADDOPTS"] = "-k nothing"
    output = project.opconform(f"run --backend mine.py --platform PLATFORM_{HERE.upper()} --op ReLU", 0)
    assert "index.html" in output
    assert {name: row["status"] for name, row in project.rows().items()} == {"relu/float32": "pass"}
    assert len(project.results()["results"]) == len(catalogue.resolve("relu").dtypes)
    written = {path.name for path in (project.path / "conformance-report").iterdir()}
    assert written == {"results.json", "junit.xml", "summary.md", "index.html"}


def test_a_wrong_kernel_fails_and_replays_until_it_is_mended(project):
    project.relu("np.abs(x)")
    output = project.opconform("run --backend mine.py --out report", 1)
    case = f"report/{project.rows('report')['relu/float32']['failures'][0]['case']}"
    assert f"opconform replay {case}" in output
    assert "FAIL" in project.call(f"replay {case}", 1)
    assert "PASS" in project.call(f"replay {case} --backend numpy", 0)
    # A file that arrives with a case is not imported on the case's word.
    project.relu("np.abs(x)", name="sent/theirs.py")
    project.opconform("run --backend sent/theirs.py --out sent", 1)
    sent = f"sent/{project.rows('sent')['relu/float32']['failures'][0]['case']}"
    assert "--backend" in project.call(f"replay {sent}", 2)
    project.relu("right(x) if True else None")
    assert "PASS" in project.call(f"replay {case}", 0)


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("--backend nmpy", "Did you mean 'numpy'"),
        ("--backend mien.py", "Did you mean 'mine.py'"),
        ("--backend json", "no such object"),
        ("--backend mine.py:right", "of type function"),
        ("--backend mine.py --backend twin/mine.py", "both named 'mine'"),
        ("--backend mine.py --op rleu", "Did you mean 'relu'"),
        ("--backend mine.py --op zz*", "No operator matches"),
        ("--dtype flaot32", "Did you mean 'float32'"),
        ("--platform x86_cp", "Did you mean 'x86_cpu'"),
        ("--mode eger", "Did you mean 'eager'"),
        ("--without nans", "Did you mean 'nan'"),
        ("--shard 0/3", "from 1"),
        ("--shard 4/3", "from 1"),
        ("--level 3", "0, 1 or 2"),
        ("--seed -1", "seed"),
        ("--timeout nan", "positive"),
        ("-n many", "workers"),
        ("--backend mine.py --known absent.toml", "Cannot read absent.toml"),
        ("--backend mine.py --out mine.py/report", "Cannot write the report"),
    ],
)
def test_a_wrong_call_is_refused_before_the_run(project, line, said):
    project.relu()
    project.relu(name="twin/mine.py")
    assert said in project.call(f"run {line}", 2)
    assert not (project.path / "conformance-report").exists()


@pytest.mark.parametrize(
    ("code", "said"),
    [("import absent_kernels", "absent_kernels"), ("sys.exit(0)", "SystemExit"), ("def (", "SyntaxError")],
)
def test_a_backend_that_fails_to_import_shows_its_own_error(project, code, said):
    project.backend(code)
    output = project.call("run --backend mine.py", 2)
    assert said in output
    assert 'mine.py", line' in output
    assert "loading.py" not in output


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("--dtype float32 --dtype float64", "dtype float64"),
        (f"--platform {ELSEWHERE}", "this machine is"),
        ("--mode compiled", "mode compiled"),
        ("--op relu --op matmul", "op matmul"),
    ],
)
def test_what_is_named_and_not_judged_exits_3(project, line, said):
    project.relu()
    assert said in project.opconform(f"run --backend mine.py {line}", 3)


def test_a_kernel_that_declines_everything_is_not_green(project):
    project.backend("@backend.op('relu')\ndef relu(x): raise NotImplementedError")
    process = project.start("opconform", "run --backend mine.py --dtype float32")
    assert "Nothing was judged" in process.communicate()[0]
    assert process.returncode in (1, 3)


@pytest.mark.skipif(importlib.util.find_spec("cupy") is not None, reason="CuPy is installed")
def test_cupy_without_a_gpu_exits_3_even_beside_a_backend_that_passes(project):
    project.relu()
    assert "backend cupy" in project.opconform("run --backend cupy --backend mine.py --op relu", 3)
    assert {row["status"] for row in project.results()["results"] if row["backend"] == "cupy"} >= {"not_run"}


def test_a_built_in_without_its_framework_names_the_extra(project, monkeypatch):
    monkeypatch.setitem(sys.modules, "opconform.backends.jax", None)
    assert "opconform[jax]" in project.call("run --backend JAX", 3)


def test_a_nightly_mode_is_left_out_with_a_note(project):
    project.backend("""
        backend = opconform.Backend("mine", modes=["eager", "compiled"], nightly_modes="compiled")
        backend.op("relu", dtypes="float32", modes=["eager", "compiled"])(right)
    """)
    project.opconform("run --backend mine --op relu", 0)
    assert {row["mode"] for row in project.results()["results"]} == {"eager"}
    assert "mode compiled was left out" in project.results()["run"]["notes"][0]


def test_shards_workers_and_a_socket_worker_all_give_the_same_results(project):
    project.relu("np.abs(x) if x.dtype == 'int8' else right(x)", ["int8", "int32", "float32", "float64"])

    def findings(out):
        rows = project.results(out)["results"]
        assert (project.path / out / project.rows(out)["relu/int8"]["failures"][0]["case"]).is_file()
        return [(row["op"], row["dtype"], row["status"], row["cases"], row["aspects"]) for row in rows]

    project.opconform("run --backend mine.py -n 1 --out one", 1)
    project.opconform("run --backend mine.py -n 2 --out two", 1)
    assert findings("two") == findings("one")

    statuses = []
    for index in (1, 2, 3):
        process = project.start("opconform", f"run --backend mine.py --shard {index}/3 --out part{index}")
        process.communicate()
        statuses.append(process.returncode)
    assert sorted(statuses) == [0, 0, 1]
    assert [len(project.rows(f"part{index}")) for index in (1, 2, 3)] == [2, 1, 1]
    project.call("report part1 part2 part3 --out merged", 1)
    assert findings("merged") == findings("one")
    assert project.results("merged")["run"]["complete"]

    remote = project.path / "remote"
    remote.mkdir()
    serve = (
        "import socket, sys; from execnet.gateway_base import get_execmodel;"
        "from execnet.script import socketserver as s; s.execmodel = get_execmodel('thread');"
        "s.startserver(socket.socket(fileno=int(sys.argv[1])))"
    )
    with socket.create_server(("127.0.0.1", 0)) as listener:
        command = [sys.executable, "-c", serve, str(listener.fileno())]
        server = subprocess.Popen(command, cwd=remote, env=project.env, pass_fds=[listener.fileno()])
        try:
            address = f"127.0.0.1:{listener.getsockname()[1]}"
            project.opconform(f"run --backend mine.py --tx socket={address} --out far", 1)
        finally:
            server.kill()
            server.wait()
    assert findings("far") == findings("one")
    assert not list(remote.rglob("*.npz"))


def test_a_name_that_falls_to_another_shard_is_not_missed(project):
    project.relu(dtypes=["float32", "float64"])
    project.opconform("run --backend mine.py --dtype float32 --dtype float64 --shard 1/2", 0)
    assert list(project.rows()) == ["relu/float32"]


def test_list_gives_names_and_dtypes(project):
    listed = {op["name"]: op["dtypes"] for op in json.loads(project.call("list --json", 0))}
    assert listed == {name: list(op.dtypes) for name, op in catalogue.operators().items()}
    assert "relu" in project.call("list", 0)


def test_help_imports_no_engine():
    script = "import sys, opconform.cli; print({'numpy', 'pytest', 'rich', 'msgspec'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


def test_the_reports_of_a_run_that_left_something_unjudged_are_not_green(project):
    project.relu(dtypes=["int8"])
    project.opconform("run --backend mine.py --op relu --op abs", 3)
    project.call("report conformance-report --out merged", 3)
    for folder in ("conformance-report", "merged"):
        assert "No new failures" not in (project.path / folder / "summary.md").read_text()
        assert 'errors="1"' in (project.path / folder / "junit.xml").read_text()
