"""The level 0 gate on NumPy over the array API standard, with one worker and two, beside array-api-tests."""

import argparse
import sys

from measuring import OPCONFORM, command

# isort: split
from opconform import dtypes as dt
from opconform.backends.standard.table import TABLE


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", metavar="DIR", help="a checkout of array-api-tests, with its submodule")
    parser.add_argument("--peer-python", default=sys.executable, help="an interpreter that can run it")
    arguments = parser.parse_args()
    ops = [f"--op={name}" for name, row in TABLE.items() if row.standard]
    dtypes = [f"--dtype={dtype}" for dtype in dt.ALL if dtype not in dt.HALVES]
    one, two = (command(*OPCONFORM, "run", "--backend=numpy", f"-n{n}", *ops, *dtypes) for n in (1, 2))
    print(f"{len(ops)} operators, one worker: {one.cpu:.1f} CPU s, largest process {one.megabytes:.0f} MB")
    print(f"two workers: {one.wall / two.wall:.2f} times as fast ({one.wall:.1f} s, {two.wall:.1f} s)")
    if arguments.peer:
        line = (arguments.peer_python, "-m", "pytest", "-q", "-pno:opconform", "array_api_tests")
        peer = command(*line, cwd=arguments.peer, statuses=(0, 1), ARRAY_API_TESTS_MODULE="numpy")
        print(f"array-api-tests: {peer.cpu:.1f} CPU s; the gate takes {one.cpu / peer.cpu:.2f} of that")


if __name__ == "__main__":
    main()
