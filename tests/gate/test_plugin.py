import pytest

from opconform import platforms

HERE = platforms.for_hardware("cpu")
ELSEWHERE = "arm_cpu" if HERE == "x86_cpu" else "x86_cpu"
SUITE = "test_conformance = opconform.suite(backend)\ndel backend\ndef test_other(): pass\n"


@pytest.mark.parametrize("options", ["", "-n 2 --import-mode=importlib"])
def test_a_suite_runs_level_0_and_writes_the_report(project, options):
    project.relu(dtypes=["float32", "int8"], name="tests/test_mine.py", then=SUITE)
    output = project.pytest(f"--strict-markers {options}", 0)
    assert "3 passed" in output
    assert "skipped" not in output
    assert {row["status"] for row in project.rows().values()} == {"pass"}
    assert any(row["status"] == "unsupported" for row in project.results()["results"])


def test_a_failure_shows_its_replay_line_and_a_known_one_is_an_xfail(project):
    project.relu("np.abs(x)", name="test_mine.py", then=SUITE)
    output = project.pytest("", 1)
    case = f"conformance-report/{project.rows()['relu/float32']['failures'][0]['case']}"
    assert f"opconform replay {project.path / case}" in output
    assert "FAIL" in project.call(f"replay {case}", 1)
    project.call("accept conformance-report --known known.toml", 0)
    assert "1 xfailed" in project.pytest("--opconform-known=known.toml", 0)


def test_marks_select_levels_and_platforms(project):
    project.relu(name="test_mine.py", then=SUITE)

    def selected(expression):
        process = project.start("pytest", "--collect-only -q -m " + expression.replace(" ", ""))
        return [
            line.partition("test_conformance::")[2]
            for line in process.communicate()[0].split()
            if "/relu/" in line
        ]

    cell = f"mine/{HERE}/eager/relu/float32"
    assert selected(f"(env_onecard)and(platform_{HERE})") == [cell]
    assert selected("level1") == [f"{cell}[level1]"]
    assert selected("(level0)or(level2)") == [f"{cell}[level2]"]
    assert not (project.path / "conformance-report").exists()


@pytest.mark.parametrize("options", ["", "-n 1"])
def test_a_selection_that_judges_nothing_is_not_green(project, options):
    absent = (
        f"far = opconform.Backend('far', platforms='{ELSEWHERE}')\nfar.op('relu', dtypes='int8')(right)\n"
    )
    project.relu(name="test_mine.py", then=SUITE + absent + "test_far = opconform.suite(far)")
    assert "this machine is" in project.pytest(f"-m platform_{ELSEWHERE} {options}", 1)
    assert project.rows()["relu/int8"]["status"] == "not_run"
    assert "Nothing was judged" in project.pytest(f"-m platform_arm_ascend_training {options}", 5)


def test_a_run_that_deselects_the_suite_is_left_alone(project):
    project.relu("np.abs(x)", name="test_mine.py", then=SUITE)
    assert "= opconform =" not in project.pytest("-k test_other", 0)
    assert not (project.path / "conformance-report").exists()


def test_a_cell_whose_worker_vanishes_is_a_failure(project):
    project.relu(dtypes=["int8", "int16"], name="test_mine.py", then=SUITE)
    project.write(
        "conftest.py", "import os\ndef pytest_runtest_call(item):\n  if 'int16' in item.name: os._exit(0)"
    )
    project.pytest("-n 1", 1)
    assert {name: row["status"] for name, row in project.rows().items()} == {
        "relu/int8": "pass",
        "relu/int16": "fail",
    }


def test_a_suite_without_the_plugin_fails(project):
    project.relu(name="test_mine.py", then=SUITE)
    assert "plugin is off" in project.pytest("-p no:opconform", 1)


def test_an_unrelated_run_imports_no_engine_and_reads_no_settings(project):
    project.write("pyproject.toml", "[tool.opconform]\nunknown = 1")
    project.write(
        "test_other.py",
        """
        import sys
        def test_light():
            assert not {"numpy", "msgspec", "opconform.gate"} & set(sys.modules)
        """,
    )
    project.pytest("", 0)
    assert not (project.path / "conformance-report").exists()
