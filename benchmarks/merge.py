"""How `opconform report` scales: the CPU time for ten times the results, over that for a usual run."""

import contextlib
import io
import tempfile
import time
from pathlib import Path

import msgspec

from opconform import cli, names
from opconform.results import CellResult, Failure, Results, Run

USUAL_CELLS = 5000
SHARDS = 4
ONE_FAILURE_IN = 50
REPEATS = 3


def write_shards(folder: Path, cells: int) -> list[str]:
    for shard in range(SHARDS):
        (folder / f"{shard}/failures").mkdir(parents=True)
        rows = []
        for number in range(shard, cells, SHARDS):
            op, dtype = divmod(number, len(names.DTYPES))
            row = CellResult(
                backend=f"backend{op // 200}",
                platform="x86_cpu",
                mode="eager",
                op=f"op{op % 200}",
                dtype=names.DTYPES[dtype],
                status="pass",
                cases=200,
                aspects=dict.fromkeys(names.DEFAULT_ASPECTS, "pass"),
            )
            if number % ONE_FAILURE_IN == 0:
                case = f"failures/{number}.npz"
                (folder / str(shard) / case).write_bytes(bytes(2000))
                row.status = row.aspects["nan"] = "fail"
                row.failures = [Failure(aspect="nan", kind="mismatch", message="Wrong.", case=case)]
            rows.append(row)
        results = Results(run=Run(seed=0, level=0, shard=(shard + 1, SHARDS)), results=rows)
        (folder / f"{shard}/results.json").write_bytes(msgspec.json.encode(results))
    return [str(folder / str(shard)) for shard in range(SHARDS)]


def seconds(cells: int) -> float:
    """The least of a few runs, which leaves out the first one's imports."""
    with tempfile.TemporaryDirectory() as folder:
        command = ["report", *write_shards(Path(folder), cells), "--out", f"{folder}/merged"]
        times = []
        for _ in range(REPEATS):
            began = time.process_time()
            with contextlib.redirect_stdout(io.StringIO()):
                assert cli.main(command) == 1
            times.append(time.process_time() - began)
    return min(times)


if __name__ == "__main__":
    usual, tenfold = seconds(USUAL_CELLS), seconds(10 * USUAL_CELLS)
    print(f"{USUAL_CELLS:,} cells: {usual:.2f} s; ten times: {tenfold:.2f} s; ratio {tenfold / usual:.1f}")
