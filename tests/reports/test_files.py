import json
import math
import os
import stat
from pathlib import Path

import msgspec
import pytest

from opconform.errors import UsageError
from opconform.reports.files import REPORTS, write
from opconform.results import Results


def read(out):
    """msgspec is a strict reader: it refuses NaN and lone surrogates."""
    return msgspec.json.decode((out / "results.json").read_bytes(), type=Results)


def listing(folder):
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}


def test_the_folder_holds_the_reports_and_the_saved_files(make, tmp_path):
    out, results = tmp_path / "a" / "b", make.every_status()
    write(results, out, {"failures/sum.npz": b"\x00\xff"})
    assert listing(out) == {*REPORTS, "failures/sum.npz"}
    assert (out / "failures/sum.npz").read_bytes() == b"\x00\xff"
    assert read(out) == results


def test_no_rows(make, tmp_path):
    write(make.results(), tmp_path, {})
    assert read(tmp_path).results == []


def test_permissions_follow_the_umask(make, tmp_path):
    before = os.umask(0o027)
    try:
        write(make.every_status(), tmp_path, {})
    finally:
        os.umask(before)
    assert {stat.S_IMODE(path.stat().st_mode) for path in tmp_path.iterdir()} == {0o640}


def test_a_replaced_file_keeps_its_permissions(make, tmp_path):
    (tmp_path / "index.html").touch(0o600)
    write(make.every_status(), tmp_path, {})
    assert stat.S_IMODE((tmp_path / "index.html").stat().st_mode) == 0o600


def test_other_files_survive_and_an_open_report_stays_whole(make, tmp_path):
    write(make.every_status(), tmp_path, {"failures/sum.npz": b"case"})
    (tmp_path / "failures/mine.txt").write_text("mine")
    with (tmp_path / "results.json").open() as reader:
        write(make.results(make.row()), tmp_path, {})
        assert len(json.load(reader)["results"]) == 15
    assert len(read(tmp_path).results) == 1
    assert listing(tmp_path) == {*REPORTS, "failures/sum.npz", "failures/mine.txt"}


@pytest.mark.parametrize(
    "name",
    ["../x", "failures/../../x", "{root}/x", "link/x", "", ".", "a\0b", "index.html", "Results.json/x"],
)
def test_a_bad_path_is_refused_before_anything_is_written(make, tmp_path, name):
    out = tmp_path / "out"
    out.mkdir()
    (out / "link").symlink_to(tmp_path)
    with pytest.raises(UsageError, match="Cannot save"):
        write(make.every_status(), out, {"failures/fine.py": b"", name.format(root=tmp_path): b""})
    assert os.listdir(tmp_path) == ["out"]
    assert os.listdir(out) == ["link"]


def test_a_failed_write_names_the_file_and_leaves_no_draft(make, tmp_path):
    (tmp_path / "junit.xml").mkdir()
    with pytest.raises(UsageError, match=r"Cannot write .*junit\.xml"):
        write(make.every_status(), tmp_path, {})
    assert listing(tmp_path) == {"results.json"}


def test_a_relative_folder(make, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(make.every_status(), Path(), {"failures/sum.npz": b""})
    assert listing(tmp_path) == {*REPORTS, "failures/sum.npz"}


@pytest.mark.parametrize("error", [math.inf, math.nan])
def test_numbers_that_json_lacks_can_be_read_back(make, tmp_path, error):
    failure = make.failure(attrs={"value": -math.inf, "axes": (0, 1)})
    write(make.results(make.row("pad", failure, worst=error, curve=[(3, error)])), tmp_path, {})
    [row] = read(tmp_path).results
    assert row.worst == row.curve[0][1] > 1e300
    assert row.failures[0].attrs == {"value": "-inf", "axes": [0, 1]}


def test_users_text_is_kept_in_the_results(make, tmp_path):
    write(make.hostile(), tmp_path, {})
    assert read(tmp_path).run.command == make.nasty.replace("\ud800", r"\ud800")
