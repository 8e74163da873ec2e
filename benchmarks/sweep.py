"""A float32 `exp` sweep against its floor, and whether it finds one wrong input of the 2^32."""

import json
import tempfile
import time
from pathlib import Path

from measuring import OPCONFORM, command

# isort: split
import numpy as np

CHUNK = 2**16
PLANTED = """
import numpy as np, opconform
backend = opconform.Backend("planted")
backend.op("exp")(lambda x: np.where(x == np.float32(-37.123455), 0, np.exp(x)))
"""


def floor() -> float:
    """The kernel and one float64 `np.exp`, on chunks that stay in cache, with no allocation."""
    narrow, wide, spent = np.empty(CHUNK, np.float32), np.empty(CHUNK), 0.0
    with np.errstate(all="ignore"):
        for start in range(0, 2**32, CHUNK):
            x = np.arange(start, start + CHUNK, dtype=np.uint32).view(np.float32)
            began = time.process_time()
            np.exp(x, out=narrow)
            np.exp(x, out=wide, dtype=np.float64)
            spent += time.process_time() - began
    return spent


def main() -> None:
    line = (*OPCONFORM, "sweep", "--op=exp", "--dtype=float32")
    cost, least = command(*line, "--backend=numpy"), floor()
    print(f"sweep {cost.cpu:.1f} CPU s ({cost.wall:.1f} s), floor {least:.1f}: {cost.cpu / least:.2f} times")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "planted.py").write_text(PLANTED)
        command(*line, "--backend=planted.py", "--out=.", cwd=folder, statuses=(1,))
        (row,) = json.loads(Path(folder, "results.json").read_text())["results"]
    print(row["failures"][0]["message"])


if __name__ == "__main__":
    main()
