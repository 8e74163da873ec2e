import pytest

from opconform.gate import merge
from opconform.results import Failure


def failing(project, case="failures/a.npz", **fields):
    failure = Failure(aspect="nan", kind="mismatch", message="Wrong.", case=case)
    return project.row(status="fail", failures=[failure], **fields)


def test_a_missing_shard_is_not_covered_by_another_platforms(project):
    for platform in ("x86_cpu", "arm_cpu"):
        for index, dtype in enumerate(["int8", "int16"], 1):
            row = project.row(platform=platform, dtype=dtype)
            project.save(f"{platform}{index}", [row], shard=(index, 2), devices={f"mine/{platform}": "CPU"})
    assert "Missing shard 2/2" in project.call("report x86_cpu1 x86_cpu2 arm_cpu1 --out most", 3)
    assert not project.results("most")["run"]["complete"]
    project.call("report most arm_cpu2 --out all", 0)
    assert len(project.results("all")["results"]) == 4


def test_different_results_for_a_cell_are_all_kept_with_their_cases(project):
    project.save("a", [failing(project)], {"failures/a.npz": b"first"})
    project.save("b", [failing(project, cases=6)], {"failures/a.npz": b"second"})
    project.save("c", [project.row()])
    project.save("d", [project.row(seconds=9.0)])
    assert "disagree" in project.call("report a b c d --out merged", 1)
    rows = project.results("merged")["results"]
    assert [row["status"] for row in rows] == ["fail", "fail", "pass"]
    saved = [(project.path / "merged" / row["failures"][0]["case"]).read_bytes() for row in rows[:2]]
    assert saved == [b"first", b"second"]


def test_a_cell_that_ran_on_one_machine_replaces_its_absence_on_another(project):
    project.save("cpu", [project.row(status="not_run", cases=0, reason="no GPU")])
    project.save("gpu", [project.row()])
    assert "no GPU" in project.call("report cpu --out merged", 3)
    project.call("report cpu gpu --out merged", 0)
    assert [row["status"] for row in project.results("merged")["results"]] == ["pass"]


@pytest.mark.parametrize("case", ["../private.py", "failures/../../private.py", "failures/link.py"])
def test_a_results_file_cannot_have_other_files_published(project, case):
    private = project.write("private.py", "secret")
    project.save("a", [failing(project, case)], {"failures/other.npz": b""})
    (project.path / "a/failures/link.py").symlink_to(private)
    project.call("report a --out merged", 1)
    assert project.results("merged")["results"][0]["failures"][0]["case"] is None
    assert not (project.path / "merged/failures").exists()


def test_diff_fails_on_a_new_failure_and_on_a_vanished_cell(project):
    project.save("old", [project.row(), project.row(dtype="int8")])
    project.save("worse", [failing(project), project.row(dtype="int8")])
    project.save("fewer", [project.row()])
    project.call("diff old/results.json old/results.json", 0)
    project.call("diff worse old", 0)
    assert "relu" in project.call("diff old worse --markdown", 1)
    assert "int8" in project.call("diff old fewer", 1)


@pytest.mark.parametrize(
    ("damage", "said"),
    [
        (lambda text: text[: len(text) // 2], "truncated"),
        (lambda text: "", "truncated"),
        (lambda text: '{"tests": []}', "not an opconform results file"),
        (lambda text: text.replace('"pass"', '"fine"'), "not an opconform results file"),
        (lambda text: '{"format_version": 2}', "newer"),
        (lambda text: '{"a":' + "[" * 100_000, "nested too deeply|truncated"),
    ],
)
@pytest.mark.parametrize("command", ["report a --out merged", "diff a a", "accept a --known known.toml"])
def test_a_bad_results_file_exits_2(project, damage, said, command):
    project.save("a", [project.row()])
    path = project.path / "a/results.json"
    path.write_text(damage(path.read_text()))
    output = project.call(command, 2)
    assert any(words in output for words in said.split("|"))


def test_a_results_file_past_the_limit_is_refused(project):
    with (project.path / "big.json").open("wb") as file:
        file.truncate(merge.RESULTS_LIMIT + 1)
    assert "limit of 256 MB" in project.call("report big.json", 2)
