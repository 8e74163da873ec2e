"""Users' text made safe to show, and the phrases that every report shares."""

import re
import shlex
from pathlib import PurePath

# Controls other than tab and newline, line separators, the marks that reorder text, lone surrogates and the
# two code points that XML forbids.
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_WEB_ADDRESS = re.compile(r"https?://[^\s/]\S*", re.IGNORECASE)


def printable(text: str) -> str:
    """`text`, with each character that could steer a terminal or break a file spelt as an escape."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def one_line(text: str) -> str:
    return " ".join(printable(text).split())


def clip(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[:limit]}... ({len(text) - limit:,} more characters)"


def headline(message: str) -> str:
    """A message's first line, which is its diagnosis."""
    return clip(one_line(message.strip().partition("\n")[0]), 200)


def is_link(url: str) -> bool:
    return bool(_WEB_ADDRESS.fullmatch(url)) and printable(url) == url


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def replay_command(case: PurePath | str) -> str:
    path = str(case)
    # A path that starts with a dash would be read as an option.
    return shlex.join(["opconform", "replay", f"./{path}" if path.startswith("-") else path])
