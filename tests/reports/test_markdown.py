import re

import pytest
from markdown_it import MarkdownIt

from opconform.reports import diff, markdown

PARSER = MarkdownIt("commonmark").enable("table")


def tokens(text):
    return [each for token in PARSER.parse(text) for each in (token, *(token.children or ()))]


def test_totals_keep_the_statuses_apart(make):
    text = markdown.render(make.every_status())
    assert text.startswith("## opconform: 1 new failure in 1 cell.")
    assert "| backend | pass | known | fail | unsupported | not run | cases |" in text
    assert "| `mine/x86_cpu/eager` | 5 | 4 | 1 | 3 | 2 | 100 |" in text
    assert "left out" not in text


@pytest.mark.parametrize("message", ["short", "\N{ROCKET}" * 3000, "\0" * 3000, "`" * 3000], ids=range(4))
def test_any_number_of_failures_fits_a_comment_and_is_accounted_for(make, message):
    rows = [make.row(f"op{number}", make.failure(message=message)) for number in range(1500)]
    results = make.results(*rows, notes=["Compiled modes were left out."])
    for text in (markdown.render(results), diff.compare(make.results(), results).markdown()):
        assert 60_000 < len(text.encode()) <= 65_536
        shown = set(
            re.findall(r"/(op\d+)/float32` `[^`]*large|/(op\d+)/float32` `+ ?absent -> fail  ?l", text)
        )
        omitted = re.findall(r"_([\d,]+) of [\d,]+ left out", text.partition("### Cells that started")[0])
        assert len(shown) + sum(int(number.replace(",", "")) for number in omitted) == 1500
    assert "Compiled modes were left out." in markdown.render(results)


def test_users_text_appears_only_as_code(make):
    results = make.hostile()
    for text in (markdown.render(results), diff.compare(make.results(), results).markdown()):
        text.encode()
        assert not re.search("[\x00\x1b\x9b\r\u202e]", text)
        holders = {token.type for token in tokens(text) if "@someone" in token.content}
        assert holders - {"inline", "fence"} == {"code_inline"}
        assert not {token.type for token in tokens(text)} & {"html_inline", "html_block", "link_open"}


@pytest.mark.parametrize(
    ("url", "links"),
    [
        ("https://example.org/a_(b)?c=1#d", ["https://example.org/a_%28b%29?c=1#d"]),
        ("HTTP://example.org/>)<b>", ["HTTP://example.org/%3E%29%3Cb%3E"]),
        ("javascript:alert(1)", []),
        ("//example.org", []),
    ],
)
def test_only_web_addresses_become_links(make, url, links):
    text = markdown.render(make.results(make.row("max", make.failure(known=True, reason="Why.", url=url))))
    assert [token.attrs["href"] for token in tokens(text) if token.type == "link_open"] == links


def test_a_merge_shows_each_part_and_each_disagreement(make):
    parts = [make.results(seed=seed, command=f"opconform run --seed {seed}").run for seed in (1, 2)]
    text = markdown.render(make.results(make.row(), make.row("sum", make.failure()), parts=parts))
    assert "- Seed: `1`, `2`" in text
    assert "`opconform run --seed 1`, `opconform run --seed 2`" in text
    assert "- `mine/x86_cpu/eager/sum/float32`: pass, fail" in text
