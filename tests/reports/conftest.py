"""Builders of small results, for the tests of every report."""

import pytest

from opconform.results import CellResult, Failure, Results, Run

MESSAGE = """Wrong once the reduced length passes 4096: 4096 is right, 4097 is wrong.
x         float32[4097], contiguous
got       4096.0"""


class Make:
    # Markup for each of the formats, terminal escapes, a text-direction mark and what XML or UTF-8 forbid.
    nasty = (
        '</script><img src=x onerror="window.ran=1"> ]]> [bold]b[/nope] ``` \\| @someone **x** [a](b) '
        "{{ 7 }} \x1b[2J\x00\x9b\r\u202e\ud800\uffff é end"
    )

    @staticmethod
    def failure(aspect="large", kind="mismatch", **fields):
        return Failure(aspect=aspect, kind=kind, **{"message": MESSAGE} | fields)

    @staticmethod
    def row(op="sum", *failures, **fields):
        """A row whose status and aspects follow from its failures, unless they are given."""
        verdicts = {failure.aspect: "known" if failure.known else "fail" for failure in failures}
        status = fields.get("status") or min(verdicts.values(), default="pass")
        defaults = {"backend": "mine", "platform": "x86_cpu", "mode": "eager", "dtype": "float32"}
        if status in ("pass", "known", "fail"):
            defaults |= {"cases": 10, "aspects": dict.fromkeys(("values", "nan", "large"), "pass") | verdicts}
        return CellResult(op=op, failures=list(failures), **defaults | {"status": status} | fields)

    @staticmethod
    def results(*rows, **fields):
        return Results(run=Run(**{"seed": 0, "level": 0} | fields), results=list(rows))

    def every_status(self):
        return self.results(
            *(self.row(f"right{number}") for number in range(5)),
            *(self.row(f"old{number}", self.failure(known=True, reason="Drifts.")) for number in range(4)),
            self.row("sum", self.failure(case="failures/sum.npz")),
            *(self.row(f"absent{number}", status="unsupported") for number in range(3)),
            *(self.row(f"away{number}", status="not_run", reason="no device") for number in range(2)),
        )

    def hostile(self):
        """Results with `nasty` in every field that holds text."""
        text = self.nasty
        names = dict.fromkeys(("backend", "platform", "mode", "dtype", "family", "reason"), text)
        lists = {name: [text] for name in ("profile", "untested", "narrowing")}
        texts = dict.fromkeys(("case", "script", "reason", "url"), text) | {"message": f"{text}\n```\n{text}"}
        failures = [
            self.failure(text, text, known=known, attrs={text: text}, **texts) for known in (True, False)
        ]
        row = self.row(text, *failures, fixed=[(text, text)], **names, **lists)
        tables = {name: {text: text} for name in ("host", "versions", "devices")}
        return self.results(
            row,
            self.row(text, status="not_run", **names),
            command=text,
            started=text,
            notes=[text],
            selection={text: [text]},
            complete=False,
            **tables,
        )


@pytest.fixture(scope="session")
def make():
    return Make()
