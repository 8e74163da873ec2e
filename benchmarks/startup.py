"""How soon `opconform --help` answers, and what the plugin adds to a pytest run that does not use it."""

import sys
import tempfile
from pathlib import Path

from measuring import OPCONFORM, command

REPEATS = 9


def main() -> None:
    bare, helped = (
        min(command(*line).wall for _ in range(REPEATS))
        for line in ((sys.executable, "-c", "pass"), (*OPCONFORM, "--help"))
    )
    print(f"opconform --help: {helped:.3f} s, {helped / bare:.1f} times a bare interpreter")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "test_other.py").write_text("def test_other():\n    assert 1 + 1 == 2\n")
        pairs = [
            [
                command(sys.executable, "-m", "pytest", "-q", *off, cwd=folder).wall
                for off in ([], ["-pno:opconform"])
            ]
            for _ in range(REPEATS)
        ]
    on, off = map(min, zip(*pairs, strict=True))
    print(
        f"pytest: {off:.3f} s without the plugin; it adds {(on - off) * 1000:.0f} ms ({on / off:.3f} times)"
    )


if __name__ == "__main__":
    main()
