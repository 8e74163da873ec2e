"""Markdown that fits a pull-request comment, and `summary.md`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath
from urllib.parse import quote

from opconform.reports import overview
from opconform.reports.text import clip, headline, is_link, one_line, printable
from opconform.results import Results

# GitHub's limit on a comment. It counts characters; counting UTF-8 bytes is safe however they are defined.
LIMIT = 65_536
IN_FULL = 10


def _fence(text: str, shortest: int) -> str:
    return "`" * max([shortest, *(len(run) + 1 for run in re.findall("`+", text))])


def code(text: str) -> str:
    """Users' text as a code span: unlike an escape, that also stops mentions and automatic links."""
    line = clip(one_line(text), 400)
    fence = _fence(line, 1)
    padding = " " if "`" in line else ""
    return f"{fence}{padding}{line}{padding}{fence}" if line else ""


def _block(text: str) -> str:
    fence = _fence(text, 3)
    return f"{fence}text\n{printable(text)}\n{fence}"


def _size(text: str) -> int:
    return len(text.encode()) + 1


@dataclass(frozen=True)
class Section:
    """A heading and entries that can be left out one by one, from the end."""

    title: str
    entries: Sequence[str]
    # Lines that precede the entries, such as a table's heading.
    lead: str = ""

    def render(self, room: int, elsewhere: str) -> str:
        """As much as fits in `room` bytes. The heading and the count of what is left out always stay."""
        head = f"\n### {self.title}\n{self.lead}"
        tail = "\n_{:,} of {:,} left out to fit a comment; see " + elsewhere + "._"
        total = len(self.entries)
        room -= _size(head) + _size(tail.format(total, total))
        kept = []
        for entry in self.entries:
            room -= _size(entry)
            if room < 0:
                break
            kept.append(entry)
        if len(kept) < total:
            kept.append(tail.format(total - len(kept), total))
        return "\n".join([head, *kept])


def comment(title: str, sections: Sequence[Section], elsewhere: str) -> str:
    """A document within `LIMIT`. Earlier sections get the room first, but never all of it."""
    filled = [section for section in sections if section.entries]
    floor = LIMIT // 32
    parts = [f"## {title}"]
    for place, section in enumerate(filled, 1):
        room = LIMIT - sum(map(_size, parts)) - floor * (len(filled) - place)
        parts.append(section.render(room, elsewhere))
    return "\n".join(parts) + "\n"


def _totals(results: Results) -> Section:
    heading, *lines = overview.totals(results.results)
    rule = ["---", *["--:"] * (len(heading) - 1)]
    named = [[code(name).replace("|", r"\|"), *numbers] for name, *numbers in lines]
    top, second, *rest = (f"| {' | '.join(line)} |" for line in (heading, rule, *named))
    return Section("Cells", rest, f"\n{top}\n{second}")


def _name(finding: overview.Finding) -> str:
    return f"{code(finding.row.id)} {code(f'{finding.failure.aspect} ({finding.failure.kind})')}"


def _known(group: Sequence[overview.Finding]) -> str:
    row, failure = group[0].row, group[0].failure
    dtypes = ", ".join(dict.fromkeys(finding.row.dtype for finding in group))
    aspects = ", ".join(dict.fromkeys(finding.failure.aspect for finding in group))
    url = failure.url or ""
    link = f"[link](<{quote(url, safe=':/?#@!$&*+,;=%~[]')}>)" if is_link(url) else code(url)
    parts = map(code, (f"{row.backend}/{row.op}", dtypes, aspects))
    return f"- {' '.join(parts)}: {code(failure.reason or headline(failure.message))} {link}".rstrip()


def render(results: Results) -> str:
    """`summary.md`."""
    rows = results.results
    new = overview.distinct(rows)
    known = overview.grouped(
        overview.findings(rows, known=True),
        lambda finding: (finding.row.backend, finding.row.op, finding.failure.reason, finding.failure.url),
    )
    sections = [
        _totals(results),
        Section(
            "New failures",
            [
                f"{_name(each)}\n{_block(each.body(PurePosixPath(), 1500) + each.repeats)}\n"
                for each in new[:IN_FULL]
            ],
            "\nPaths are relative to the report's folder.\n",
        ),
        Section(
            "More new failures",
            [f"- {_name(each)}: {code(headline(each.failure.message))}" for each in new[IN_FULL:]],
        ),
        Section(
            "Runs that disagree",
            [
                f"- {code(name)}: {', '.join(overview.LABELS[row.status] for row in group)}"
                for name, group in overview.disputed(rows).items()
            ],
        ),
        Section(
            "Fixed, but still listed as known",
            [f"- {code(row.id)} {code(aspect)}: {code(why)}" for row in rows for aspect, why in row.fixed],
        ),
        Section("Notes", [f"- {code(note)}" for note in overview.caveats(results)]),
        Section(
            "Run",
            [
                f"- {name}: {', '.join(map(code, values))}"
                for name, values in overview.facts(results.run).items()
            ],
        ),
        Section("Known failures", [_known(group) for group in known.values()]),
    ]
    # A problem may quote a kernel's or a backend's own words.
    title = overview.verdict(results, code)[1]
    return comment(f"opconform: {title}", sections, "`index.html`")
