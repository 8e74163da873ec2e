"""Each operator family through `check`, pytest and the command line, in CPU seconds.

It takes the family's first operator that the backend has in float32.
"""

import argparse
import contextlib
import sys
import tempfile
from functools import partial
from pathlib import Path

from measuring import OPCONFORM, command, cpu_seconds, phases, shares

# isort: split
import opconform
from opconform.backend import Backend
from opconform.gate import loading


def checked(backend: Backend, op: str, level: int) -> None:
    kernel = backend.kernels[op, "eager", "float32"]
    narrowing = kernel.narrowing
    # `check` knows nothing of a backend's known failures.
    with contextlib.suppress(AssertionError):
        opconform.check(
            op,
            kernel.function,
            level=level,
            on=backend.devices[0],
            profile=kernel.profiles,
            ranks=narrowing.ranks,
            attrs={name: list(values) for name, values in narrowing.attrs},
        )


def measure(name: str, level: int) -> None:
    backend = loading.load(name)
    claimed = [backend.ops[op] for op, *rest in backend.kernels if rest == ["eager", "float32"]]
    ops = {op.family: op.name for op in reversed(claimed) if not op.driver}
    print(f"{name}, level {level}")
    total = 0.0
    for family, op in sorted(ops.items()):
        with phases() as spent:
            seconds = cpu_seconds(partial(checked, backend, op, level))
        total += seconds
        print(f"  {family:<14} {op:<18} check {seconds:6.2f}  {shares(spent)}")
    selection = [
        f"--backend={name}",
        "--mode=eager",
        "--dtype=float32",
        *(f"--op={op}" for op in ops.values()),
    ]
    line = command(*OPCONFORM, "run", "-n1", f"--level={level}", *selection, statuses=(0, 1))
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "test_gate.py").write_text(f"import opconform\ntest = opconform.suite({name!r})\n")
        keys = " or ".join(f"eager/{op}/float32" for op in ops.values())
        tests = command(
            sys.executable, "-m", "pytest", f"-mlevel{level}", f"-k{keys}", cwd=folder, statuses=(0, 1)
        )
    print(f"  all {len(ops)}: check {total:.1f}, command line {line.cpu:.1f}, pytest {tests.cpu:.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--backend", action="append", help="default: numpy and numba")
    parser.add_argument("--level", action="append", type=int, help="default: 0 and 1")
    arguments = parser.parse_args()
    for name in arguments.backend or ["numpy", "numba"]:
        for level in arguments.level or [0, 1]:
            measure(name, level)


if __name__ == "__main__":
    main()
