from pathlib import Path
from xml.etree.ElementTree import fromstring

import pytest
import xmlschema

from opconform.reports import junit


@pytest.fixture(scope="module")
def valid():
    schema = xmlschema.XMLSchema(Path(__file__).with_name("junit.xsd"))

    def parse(results):
        root = fromstring(junit.render(results))
        schema.validate(root)
        return root

    return parse


def test_only_a_pass_is_a_plain_test_case(make, valid):
    root = valid(make.every_status())
    assert [root.get(name) for name in ("tests", "failures", "errors")] == ["15", "1", "0"]
    assert root[0].get("skipped") == "9"
    assert [case.get("name") for case in root.iter("testcase") if len(case) == 0] == [
        f"right{number}/float32" for number in range(5)
    ]
    assert {each.get("message") for each in root.iter("skipped")} == {
        "known: Drifts.",
        "unsupported",
        "not run: no device",
    }
    assert "opconform replay failures/sum.npz" in root.find(".//failure").text


def test_an_incomplete_or_empty_run_is_an_error(make, valid):
    for results in (
        make.results(make.row(), complete=False),
        make.results(make.row(status="unsupported")),
        make.results(),
    ):
        assert valid(results).get("errors") == "1"


def test_a_failed_row_without_a_recorded_failure_still_fails(make, valid):
    root = valid(make.results(make.row(status="fail", reason="The worker vanished.")))
    assert root.find(".//failure").get("message") == "The worker vanished."


def test_rows_of_one_cell_get_distinct_names(make, valid):
    root = valid(make.results(make.row(), make.row("sum", make.failure())))
    assert len({case.get("name") for case in root.iter("testcase")}) == 2


def test_users_text_stays_text(make, valid):
    text = valid(make.hostile()).find(".//failure").text
    assert "</script><img" in text
    assert r"\x1b[2J\x00\x9b\r\u202e\ud800\uffff é" in text
