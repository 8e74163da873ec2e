"""Where a kernel that returns zeros, errs in its last element or ignores an attribute is in fact right."""

from fnmatch import fnmatchcase
from typing import NamedTuple

from opconform import dtypes as dt


class Exemption(NamedTuple):
    # Names or globs, separated by spaces.
    ops: str
    fault: str
    reason: str
    dtypes: tuple[str, ...] = dt.ALL


EXEMPTIONS = (
    Exemption("sort argsort", "ignores stable", "A stable sort is right whether or not one was asked for."),
)


def exemption(op: str, dtype: str, fault: str) -> str | None:
    for entry in EXEMPTIONS:
        if (
            entry.fault == fault
            and dtype in entry.dtypes
            and any(fnmatchcase(op, o) for o in entry.ops.split())
        ):
            return entry.reason
    return None
