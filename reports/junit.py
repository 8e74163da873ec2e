"""`junit.xml`: a suite for each backend, platform and mode, and a test case for each cell."""

from collections.abc import Sequence
from pathlib import PurePosixPath
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from opconform.reports import overview
from opconform.reports.text import headline, one_line, printable
from opconform.results import CellResult, Results

# Parsers built on libxml2 refuse a text node of ten million bytes.
MESSAGE_LIMIT = 20_000


def render(results: Results) -> bytes:
    root = Element("testsuites", name="opconform")
    properties = {name.lower(): "; ".join(values) for name, values in overview.facts(results.run).items()}
    for column, rows in overview.by_column(results.results).items():
        _suite(root, "/".join(column), _cases(rows), properties)
    # Without this, a CI server would show an interrupted or empty run as green.
    if problems := overview.problems(results):
        case = Element("testcase", classname="opconform", name="run", time="0")
        error = SubElement(case, "error", type="run", message=one_line(" ".join(problems)))
        error.text = printable("\n".join(overview.caveats(results)))
        _suite(root, "opconform", [case], properties)
    for name in ("tests", "failures", "errors"):
        root.set(name, str(sum(int(suite.attrib[name]) for suite in root)))
    root.set("time", f"{results.run.seconds:.3f}")
    indent(root)
    return bytes(tostring(root, encoding="utf-8", xml_declaration=True)) + b"\n"


def _suite(root: Element, name: str, cases: Sequence[Element], properties: dict[str, str]) -> None:
    suite = SubElement(root, "testsuite", name=one_line(name), tests=str(len(cases)))
    for attribute, tag in (("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
        suite.set(attribute, str(sum(case.find(tag) is not None for case in cases)))
    suite.set("time", f"{sum(float(case.attrib['time']) for case in cases):.3f}")
    listed = SubElement(suite, "properties")
    for key, value in properties.items():
        SubElement(listed, "property", name=key, value=one_line(value))
    suite.extend(cases)


def _cases(rows: Sequence[CellResult]) -> list[Element]:
    # CI servers keep only one of several cases with the same name.
    return [
        _case(row, f" (result {place} of {len(group)})" if len(group) > 1 else "")
        for group in overview.grouped(rows, lambda row: row.id).values()
        for place, row in enumerate(group, 1)
    ]


def _case(row: CellResult, suffix: str) -> Element:
    case = Element(
        "testcase",
        classname=one_line(f"{row.backend}.{row.platform}.{row.mode}"),
        name=one_line(f"{row.op}/{row.dtype}{suffix}"),
        time=f"{row.seconds:.3f}",
    )
    if row.status == "pass":
        if limits := overview.limits(row):
            SubElement(case, "system-out").text = printable(f"Tested with limits: {', '.join(limits)}.")
        return case
    failures = overview.failures(row)
    if new := [failure for failure in failures if not failure.known]:
        kinds = ", ".join(dict.fromkeys(failure.kind for failure in new))
        outcome = SubElement(case, "failure", type=one_line(kinds), message=headline(new[0].message))
    else:
        reason = "; ".join(dict.fromkeys(filter(None, [row.reason, *(each.reason for each in failures)])))
        message = ": ".join(filter(None, [overview.LABELS[row.status], reason]))
        outcome = SubElement(case, "skipped", type=row.status, message=one_line(message))
    outcome.text = printable(
        "\n\n".join(
            f"{'KNOWN' if failure.known else 'FAIL'}  {row.id}  {failure.aspect} ({failure.kind})\n"
            + overview.Finding(row, failure).body(PurePosixPath(), MESSAGE_LIMIT)
            for failure in failures
        )
    )
    return case
