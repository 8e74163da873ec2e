"""Writes the pages that are made from the specs and from the known-failure files: `make docs`."""

import re
from collections.abc import Callable, Iterable, Iterator
from importlib.resources import files
from pathlib import Path

from opconform import catalogue
from opconform import dtypes as dt
from opconform.gate import known
from opconform.reports.overview import grouped
from opconform.spec import Op

GROUPS = {
    "all": dt.ALL,
    "integers": dt.INTEGERS,
    "signed": dt.SIGNED,
    "unsigned": dt.UNSIGNED,
    "floats": dt.FLOATS,
    "complex": dt.COMPLEX,
}
# By the word that a reason starts with.
KINDS = {
    "": ("Wrong results and crashes", "Each was confirmed outside the harness."),
    "Refuses: ": ("Refusals", "The backend raises a clean error on valid input."),
    "Documented: ": (
        "Documented differences",
        "The backend differs on purpose, or says that it has this limit.",
    ),
}


def table(heading: Iterable[str], rows: Iterable[Iterable[str]]) -> Iterator[str]:
    heading = list(heading)
    for row in (heading, ["---"] * len(heading), *rows):
        yield "| " + " | ".join(" ".join(cell.split()).replace("|", r"\|") for cell in row) + " |"


def text(prose: str) -> str:
    return re.sub(r"[\\`*_<>\[\]&~$]", r"\\\g<0>", prose)


def spelled(dtypes: Iterable[str]) -> str:
    left, words = [dtype for dtype in dt.ALL if dtype in set(dtypes)], []
    for name, members in GROUPS.items():
        if set(members) <= set(left):
            left = [dtype for dtype in left if dtype not in members]
            words.append(name)
    return ", ".join(left + words)


def described(function: Callable[..., object] | None) -> str:
    return (function and function.__doc__) or ""


def operators() -> Iterator[str]:
    ops = list(catalogue.operators().values())
    gradients = sum(op.forward is not None for op in ops)
    yield "# Operators"
    yield f"{len(ops) - gradients} operators and {gradients} gradients. `make docs` writes this page."
    yield (
        "Where frameworks disagree, the order of authority is IEEE 754, the Python array API standard\n"
        "(2025.12), ONNX, then what PyTorch, JAX and MindSpore share. Images are channels-first. `floats`\n"
        "are float16, bfloat16, float32 and float64. [Checking a kernel](checking.md) says how arguments\n"
        "arrive, and [How close is right](numerics.md) explains the rules that each family lists."
    )
    for family, members in grouped(ops, lambda op: op.family).items():
        rules = list(dict.fromkeys(op.accuracy.description for op in members if not op.driver))

        def row(op: Op, rules: list[str] = rules) -> list[str]:
            call = op.name if op.driver else op.describe_call()
            rule = "" if op.driver else str(rules.index(op.accuracy.description) + 1)
            return [f"`{call}`", described(op.reference), spelled(op.dtypes), rule, described(op.undefined)]

        yield f"## {family}"
        yield "\n".join(table(["Operator", "Meaning", "Dtypes", "Rule", "Not judged"], map(row, members)))
        yield "\n".join(f"{number}. {rule}" for number, rule in enumerate(rules, 1))


def findings() -> Iterator[str]:
    folder = Path(str(files("opconform.backends") / "known"))
    entries = [(path.stem, entry) for path in sorted(folder.glob("*.toml")) for entry in known.read(path)]
    bugs = grouped(entries, lambda pair: (pair[0], pair[1].reason))
    yield "# Findings"
    yield (
        "What the gates find in the versions that `make frameworks` pins, on an x86 CPU.\n"
        "`make docs` writes this page from [the known-failure files](../backends/known).\n"
        "Entries with one cause share a row. array-api-strict runs on NumPy, and repeats some of\n"
        "its faults. CuPy has not run on a GPU: its rows come from running its Python code on NumPy arrays."
    )
    for prefix, (title, meaning) in KINDS.items():
        rows = [
            [
                backend,
                ", ".join(dict.fromkeys(f"`{entry.op}`" for _, entry in group)),
                spelled({dtype for _, entry in group for dtype in entry.dtypes}),
                text(reason.removeprefix(prefix)),
            ]
            for (backend, reason), group in bugs.items()
            if prefix == max(filter(reason.startswith, KINDS), key=len)
        ]
        counts = ", ".join(f"{name} {len(own)}" for name, own in grouped(rows, lambda row: row[0]).items())
        yield f"## {title}\n\n{meaning} There are {len(rows)}: {counts}."
        yield "\n".join(table(["Backend", "Operators", "Dtypes", "What happens"], rows))


def pages() -> dict[Path, str]:
    folder = Path(__file__).parent
    return {
        folder / f"{page.__name__}.md": "\n\n".join(filter(None, page())) + "\n"
        for page in (operators, findings)
    }


if __name__ == "__main__":
    for path, content in pages().items():
        path.write_text(content)
