import tomllib
from pathlib import Path

import pytest

from opconform import Backend, UsageError
from opconform.gate import documents, known
from opconform.results import Failure

ENTRY = '[[known]]\nop = "relu"\ndtypes = ["float32"]\naspects = ["nan"]\nreason = "Drops NaN."\n'


def parse(text):
    return known.parse(text, Path("known.toml"), [Backend("mine")])


def failing(project, aspect="nan", attrs=None, **fields):
    failure = Failure(aspect=aspect, kind="mismatch", message="Wrong.\nx  ...", attrs=attrs or {})
    return project.row(status="fail", failures=[failure], **fields)


def accepted(project, rows, text=None, **run):
    if text is not None:
        project.write("known.toml", text)
    project.save("report", rows, **run)
    project.call("accept report --known known.toml", 0)
    return (project.path / "known.toml").read_text()


def test_an_entry_hides_nothing_new_and_is_reported_once_fixed(project):
    def kernel(body):
        project.backend(f"""
            @backend.op("max", dtypes="float32", attrs={{"axis": [None, 0]}})
            def kernel(x, *, axis=None):
                return {body}
        """)

    project.write("known.toml", ENTRY.replace("relu", "max"))
    project.write("pyproject.toml", '[tool.opconform]\nbackend = "mine.py"\nknown = "known.toml"')
    kernel("np.fmax.reduce(x, axis)")
    project.opconform("run --out before", 0)
    assert project.rows("before")["max/float32"]["status"] == "known"
    kernel("np.fmax.reduce(x, axis) + np.float32(1) if x.size > 5000 else np.fmax.reduce(x, axis)")
    project.opconform("run --out after", 1)
    assert project.rows("after")["max/float32"]["aspects"]["large"] == "fail"
    project.call("diff before after", 1)
    project.call("accept after", 0)
    project.opconform("run", 0)
    kernel("np.max(x, axis)")
    assert "FIXED" in project.opconform("run --strict", 1)
    project.call("report conformance-report --out lenient", 0)
    project.call("accept conformance-report", 0)
    assert not tomllib.loads((project.path / "known.toml").read_text())


def test_a_file_as_windows_saves_it_reads_like_a_clean_one(tmp_path):
    path = tmp_path / "known.toml"
    path.write_bytes(
        b"\xef\xbb\xbf" + ENTRY.upper().replace("DROPS NAN", "Drops NaN").replace("\n", "\r\n").encode()
    )
    assert known.read(path, [Backend("mine")]) == parse(ENTRY)


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("aspects", "aspect", "entry 2 .* Did you mean 'aspects'"),
        ('"relu"', '"rleu"', "entry 2 .* Did you mean 'relu'"),
        ('"nan"', '"nans"', "entry 2 .* Did you mean 'nan'"),
        ('["float32"]', "[]", "entry 2 .* is empty"),
        ('reason = "Drops NaN."', "", "entry 2 .*'reason' is missing"),
        ("Drops NaN.", " ", "entry 2 .*'reason' is missing"),
        ("reason", "attrs = {axis = 0}\nreason", "entry 2 .* Unknown attribute of relu 'axis'"),
        ("reason", 'versions = "two"\nreason', "entry 2 .*specifier"),
        ("reason", "url = 3\nreason", "entry 2 .*url"),
        ("[[known]]", "[[know]]", r"Did you mean 'known'"),
        ('"relu"', '"relu', "not valid TOML"),
        ('"relu"', "[" * 5000, "nested too deeply|not valid TOML"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_entry_is_named(old, new, said):
    with pytest.raises(UsageError, match=said):
        parse(ENTRY + ENTRY.replace(old, new))


def test_a_file_past_the_limit_is_refused(tmp_path):
    with (tmp_path / "big").open("wb") as file:
        file.truncate(documents.TOML_LIMIT + 1)
    with pytest.raises(UsageError, match="limit of 4 MB"):
        known.read(tmp_path / "big")


def test_an_entry_excuses_only_what_it_names():
    (entry,) = parse(ENTRY.replace("relu", "max") + 'attrs = {axis = ["None", [0, 1], 2]}\nmodes = "eager"')
    assert [entry.excuses("nan", "mismatch", {"axis": axis}) for axis in (None, (0, 1), 2)] == [True] * 3
    assert not any(entry.excuses("nan", "mismatch", {"axis": axis}) for axis in (0, (2,), (1, 0)))
    assert not any(entry.excuses("nan", kind, {"axis": 2}) for kind in ("crash", "timeout", "unjudged"))
    assert not entry.excuses("inf", "mismatch", {"axis": 2})
    assert entry.names_cell("any", "arm_cpu", "eager", "max", "float32")
    assert not entry.names_cell("any", "arm_cpu", "compiled", "max", "float32")
    assert not entry.names_cell("any", "arm_cpu", "eager", "max", "float64")


@pytest.mark.parametrize(
    ("line", "holds"),
    [
        ('versions = ">=2"', True),
        ('versions = "<2"', False),
        ('versions = {pytest = ">=9", numpy = ">=2"}', True),
        ('versions = {not-installed-anywhere = ">=0"}', False),
        ('backends = ["MINE"]', True),
        ('backends = ["other"]', False),
    ],
)
def test_versions_and_backends_limit_an_entry(line, holds):
    assert parse(ENTRY + line)[0].holds_for(Backend("mine", packages=["numpy"])) is holds


def test_accept_writes_no_more_than_failed_and_only_once(project):
    pairs = [("float32", "nan"), ("float64", "nan"), ("float64", "inf")]
    rows = [failing(project, aspect, {"axis": [0, 1]}, op="max", dtype=dtype) for dtype, aspect in pairs]
    text = accepted(project, rows, "# Ours.\n" + ENTRY)
    assert text.startswith("# Ours.\n" + ENTRY)
    added = parse(text)[1:]
    assert sorted((d, a) for entry in added for d in entry.dtypes for a in entry.aspects) == sorted(pairs)
    for entry in added:
        assert (entry.backends, entry.kinds, entry.modes) == (("mine",), ("mismatch",), ("eager",))
        assert entry.concerns(entry.aspects[0], {"axis": (0, 1)})
        assert not entry.concerns(entry.aspects[0], {"axis": 0})
    assert accepted(project, rows) == text


def test_accept_carries_over_what_the_backends_own_file_excused(project):
    failure = Failure(aspect="nan", kind="mismatch", message="Wrong.", known=True, reason="Theirs.")
    text = accepted(project, [project.row(status="known", failures=[failure])])
    assert [entry.reason for entry in parse(text)] == ["Theirs."]


def test_accept_removes_only_what_ran_and_keeps_comments(project):
    wide = ENTRY.replace('["float32"]', '["float32", "float64"]  # both')
    other = "\n# About max.\n" + ENTRY.replace("relu", "max")
    fixed = project.row(fixed=[("nan", "Drops NaN.")])
    text = accepted(project, [fixed], wide + other)
    assert text == wide.replace('"float32", ', "") + other
    assert accepted(project, [fixed], ENTRY + other) == other.lstrip()
    # The entry speaks of every platform and mode, and these runs leave one open.
    assert accepted(project, [fixed, project.row(platform="arm_cpu", status="not_run")], ENTRY) == ENTRY
    assert accepted(project, [fixed], ENTRY, selection={"mode": ["eager"]}) == ENTRY
    shared = accepted(project, [fixed], ENTRY + 'backends = ["mine", "other"]\n')
    assert [entry.backends for entry in parse(shared)] == [("other",)]
