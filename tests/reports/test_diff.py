import pytest

from opconform.reports.diff import Kind, compare


@pytest.fixture
def states(make):
    """The rows of one cell, by a name for its state."""
    large, nan = make.failure(), make.failure("nan")
    named = {
        "pass": make.row(),
        "fail": make.row("sum", large),
        "reworded": make.row("sum", make.failure(message="Other words.")),
        "fail twice": make.row("sum", large, nan),
        "crash": make.row("sum", make.failure(kind="crash")),
        "known": make.row("sum", make.failure(known=True)),
        "unexplained": make.row(status="fail"),
        "without large": make.row(aspects={"values": "pass", "nan": "pass"}),
        "declines": make.row(declined=4),
        "unsupported": make.row(status="unsupported"),
        "not run": make.row(status="not_run"),
    }
    return {name: [row] for name, row in named.items()} | {
        "absent": [],
        "both": [named["fail"], named["pass"]],
    }


@pytest.mark.parametrize(
    ("old", "new", "regressed", "kinds"),
    [
        ("pass", "fail", True, [Kind.NEW_FAILURE]),
        ("pass", "unexplained", True, [Kind.NEW_FAILURE]),
        ("known", "fail", True, [Kind.NEW_FAILURE]),
        ("fail", "fail twice", True, [Kind.NEW_FAILURE]),
        ("fail", "crash", True, [Kind.NEW_FAILURE]),
        ("absent", "fail", True, [Kind.STARTED, Kind.NEW_FAILURE]),
        ("pass", "both", True, [Kind.DISPUTED, Kind.NEW_FAILURE]),
        ("pass", "absent", True, [Kind.STOPPED]),
        ("pass", "not run", True, [Kind.STOPPED]),
        ("fail", "unsupported", True, [Kind.STOPPED]),
        ("fail", "without large", True, [Kind.UNJUDGED]),
        ("pass", "known", False, [Kind.NEWLY_KNOWN]),
        ("fail", "known", False, [Kind.NEWLY_KNOWN]),
        ("fail", "pass", False, [Kind.FIXED]),
        ("known", "pass", False, [Kind.FIXED]),
        ("unexplained", "pass", False, [Kind.FIXED]),
        ("fail twice", "fail", False, [Kind.FIXED]),
        ("pass", "declines", False, [Kind.NARROWED]),
        ("not run", "pass", False, [Kind.STARTED]),
        ("fail", "reworded", False, []),
        ("unsupported", "absent", False, []),
    ],
)
def test_each_change_of_a_cell(make, states, old, new, regressed, kinds):
    diff = compare(*(make.results(make.row("other"), *states[name]) for name in (old, new)))
    assert [change.kind for change in diff.changes] == kinds
    assert diff.regressed is regressed
    for text in (diff.text(), diff.markdown()):
        assert ("No regressions" not in text) is regressed
        assert ("mine/x86_cpu/eager/sum/float32" in text) is bool(kinds)


def test_no_run_regresses_from_itself(make, states):
    for rows in states.values():
        results = make.results(make.row("other"), *rows)
        assert not compare(results, results).regressed


def test_an_incomplete_or_empty_new_run_is_a_regression(make):
    whole, partial = make.results(make.row()), make.results(make.row(), complete=False)
    assert compare(whole, partial).regressed
    assert compare(make.results(), make.results()).regressed
    assert not compare(partial, whole).regressed
    assert "The old run is incomplete." in compare(partial, whole).text()


def test_a_change_of_seed_or_version_is_noted(make):
    old, new = (make.results(make.row(), seed=n, versions={"numpy": "2.4", "mine": f"0.{n}"}) for n in (1, 2))
    assert compare(old, new).text() == (
        "Notes (2)\n  Seed: 1 -> 2\n  Versions: mine 0.1 -> mine 0.2\n\nNo regressions."
    )


def test_users_text_cannot_steer_the_terminal(make):
    assert compare(make.results(), make.hostile()).text().replace("\n", "").isprintable()
