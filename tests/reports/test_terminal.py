import io
import re
import shlex
from pathlib import Path

from rich.console import Console

from opconform.reports.terminal import print_summary


def summary(results, out="report", encoding="utf-8", **options):
    stream = io.TextIOWrapper(io.BytesIO(), encoding=encoding, newline="")
    console = Console(file=stream, **{"width": 80, "force_terminal": False, "color_system": None} | options)
    print_summary(results, console, Path(out))
    stream.seek(0)
    return stream.read()


def test_a_new_failure_is_printed_in_full_and_a_known_one_is_not(make):
    text = summary(make.every_status())
    assert text.startswith("""
FAIL  mine/eager/sum/float32  large
  Wrong once the reduced length passes 4096: 4096 is right, 4097 is wrong.
  x         float32[4097], contiguous
  got       4096.0
  replay    opconform replay report/failures/sum.npz
""")
    assert text.count("Wrong once") == 1
    assert re.search(r"^mine/x86_cpu/eager +5 +4 +1 +3 +2 +100$", text, re.MULTILINE)
    assert text.endswith("1 new failure in 1 cell.\nReport: report/index.html\n")


def test_the_replay_command_survives_a_shell(make):
    out = "-it's $(here) " + "long " * 30
    [command] = re.findall("replay    (.*)", summary(make.every_status(), out))
    assert shlex.split(command) == ["opconform", "replay", f"./{out}/failures/sum.npz"]


def test_hundreds_of_failures_are_capped_without_hiding_an_operator(make):
    rows = [make.row("sum", make.failure(), dtype=f"d{number}") for number in range(300)]
    text = summary(make.results(*rows, make.row("max", make.failure(message="Drops NaN.\ngot 1"))))
    assert "  Drops NaN.\n  got 1" in text
    assert text.count("\nFAIL ") == 60
    assert "and 241 more new failures" in text


def test_a_large_table_is_folded_and_split_only_in_a_terminal(make):
    rows = [
        make.row(
            f"op{number}", *[make.failure(known=True)] * (number == 7), backend=f"backend_no_{b}", family="f"
        )
        for number in range(250)
        for b in range(7)
    ]
    piped, narrow = (summary(make.results(*rows), force_terminal=terminal) for terminal in (False, True))
    assert re.search(r"^op7( +known 1/1){7}$", piped, re.MULTILINE)
    assert re.search(r"^\(249 in f\)( +pass 249){7}$", piped, re.MULTILINE)
    assert max(map(len, narrow.splitlines())) <= 80
    assert narrow.count("known 1/1") == 7


def test_what_limits_a_green_run_is_said(make):
    row = make.row(
        declined=3, untested=["axis"], narrowing=["ranks 2"], native=False, fixed=[("nan", "Old.")]
    )
    text = summary(make.results(row, make.row(), shard=(1, 3), notes=["A note."]))
    for phrase in (
        "FIXED mine/x86_cpu/eager/sum/float32 nan",
        "DISAGREE mine/x86_cpu/eager/sum/float32 pass, pass",
        "A note.",
        "shard 1 of 3",
        "declined 3 cases",
        "untested: 1 cell (sum)",
        "Narrowed",
        "Composed",
    ):
        assert phrase in text


def test_an_incomplete_or_empty_run_is_not_called_good(make):
    for results, phrase in (
        (make.results(make.row(), complete=False), "The run is incomplete."),
        (make.results(make.row(status="not_run")), "Nothing ran."),
        (make.results(), "Nothing ran."),
    ):
        assert summary(results).splitlines()[-2] == phrase


def test_users_text_stays_text_in_any_encoding(make):
    for encoding, letter in (("utf-8", "é"), ("ascii", r"\xe9")):
        text = summary(make.hostile(), encoding=encoding, force_terminal=True)
        assert "[bold]b[/nope]" in text
        assert rf"\ud800\uffff {letter} end" in text
        assert not re.search("[\x00\x1b\x9b\r\u202e]", text)
