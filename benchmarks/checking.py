"""The CPU seconds of `check` on one operator in float32, for NumPy's kernel and for a wrong one."""

import statistics
import sys
from functools import partial

from measuring import cpu_seconds

# isort: split
import numpy as np

import opconform
from opconform.backends.numpy import backend


def spoiled(kernel, /, *args: object, **attrs: object) -> object:
    """Wrong in the last element of all but short outputs, and so in most aspects."""
    result = kernel(*args, **attrs)
    first = np.array(result[0] if isinstance(result, tuple | list) else result)
    if first.size > 4:
        first.flat[-1] = not first.flat[-1]
    return (first, *result[1:]) if isinstance(result, tuple | list) else first


def checked(op: str, kernel: object) -> None:
    try:
        opconform.check(op, kernel)
    except AssertionError:
        return


def main() -> None:
    ops = sys.argv[1:] or [op for op, _, dtype in backend.kernels if dtype == "float32"]
    kernels = {op: backend.kernels[op, "eager", "float32"].function for op in ops}
    for label, wrap in (("right", lambda kernel: kernel), ("wrong", lambda kernel: partial(spoiled, kernel))):
        seconds = {op: cpu_seconds(partial(checked, op, wrap(kernel))) for op, kernel in kernels.items()}
        slowest = ", ".join(f"{op} {seconds[op]:.2f}" for op in sorted(seconds, key=seconds.get)[:-9:-1])
        print(f"{label}: median {statistics.median(seconds.values()):.2f} s of {len(ops)}; slowest {slowest}")


if __name__ == "__main__":
    main()
