"""Where a kernel that returns zeros, errs in its last element or ignores an attribute is in fact right."""

from typing import NamedTuple

from opconform import dtypes as dt


class Exemption(NamedTuple):
    # Separated by spaces.
    ops: str
    fault: str
    reason: str
    dtypes: tuple[str, ...] = dt.ALL


EXEMPTIONS = (
    Exemption("sort argsort", "ignores stable", "A stable sort is right whether or not one was asked for."),
    Exemption(
        "sign.grad ceil.grad floor.grad trunc.grad round.grad",
        "returns zeros",
        "The function is piecewise constant, so its gradient is zero.",
    ),
    Exemption("top_k", "ignores sorted", "Sorted results are right whether or not they were asked for."),
    Exemption(
        "astype reshape",
        "ignores copy",
        "The values are the same, and whether a result shares its input's memory is not judged.",
    ),
    Exemption(
        "sum.grad mean.grad var.grad max.grad median.grad logsumexp.grad",
        "ignores keepdims",
        "It changes only the shape in which dy arrives, and a kernel can reshape dy without knowing it.",
    ),
)


def exemption(op: str, dtype: str, fault: str) -> str | None:
    fitting = (e for e in EXEMPTIONS if e.fault == fault and dtype in e.dtypes and op in e.ops.split())
    return next((entry.reason for entry in fitting), None)
