"""The result model: what `results.json` holds, and all that a report may read."""

from typing import Any, Literal

from msgspec import Struct

FORMAT_VERSION = 1

Status = Literal["pass", "fail", "known", "unsupported", "not_run"]
AspectStatus = Literal["pass", "fail", "known"]


class Failure(Struct, kw_only=True):
    """The smallest failing case found for one aspect and kind."""

    aspect: str
    kind: str
    # Plain text. The first line is the diagnosis; the others give the inputs and the wrong value.
    message: str
    # The saved case and its stand-alone script, relative to the results file.
    case: str | None = None
    script: str | None = None
    known: bool = False
    # From the known-failure entry that excuses it.
    reason: str | None = None
    url: str | None = None
    # The attribute values that the failure was shown to need, and that every failing case had.
    attrs: dict[str, Any] = {}
    # Ordinary contiguous inputs of the same shapes fail too, so the fault is not about this aspect.
    incidental: bool = False


class CellResult(Struct, kw_only=True):
    """The verdict on one backend, platform, mode, operator and dtype."""

    backend: str
    platform: str
    mode: str
    op: str
    dtype: str
    status: Status
    # Judged kernel calls, and their input elements.
    cases: int = 0
    elements: int = 0
    # Only aspects with a judged case or a failure appear.
    aspects: dict[str, AspectStatus] = {}
    failures: list[Failure] = []
    # Why the cell is unsupported or did not run.
    reason: str | None = None
    family: str = ""
    # False when the adapter composes the operator from others.
    native: bool = True
    profile: list[str] = []
    # Output elements that were held to a finite bound.
    judged: int = 0
    # Cases that the kernel declined.
    declined: int = 0
    # Attributes and optional tensors that the kernel does not take.
    untested: list[str] = []
    # Each way in which the cell tested less than the default, as a phrase.
    narrowing: list[str] = []
    # The largest error as a share of its bound; None where results must be exact.
    worst: float | None = None
    # Unary elementwise operators: that error in units in the last place, and its input.
    worst_at: str | None = None
    # And (binary exponent of the input, largest share of the bound).
    curve: list[tuple[int, float]] = []
    # Known-failure entries that apply to this cell and excused nothing: (aspect, the entry's reason).
    fixed: list[tuple[str, str]] = []
    seconds: float = 0.0

    @property
    def id(self) -> str:
        return f"{self.backend}/{self.platform}/{self.mode}/{self.op}/{self.dtype}"


class Run(Struct, kw_only=True):
    """How a set of results was obtained."""

    seed: int
    level: int
    # False after an interruption, or in a merge that lacks a shard.
    complete: bool = True
    # (index from 1, count).
    shard: tuple[int, int] | None = None
    command: str = ""
    started: str = ""
    seconds: float = 0.0
    host: dict[str, str] = {}
    versions: dict[str, str] = {}
    # A description of the device, by "backend/platform".
    devices: dict[str, str] = {}
    selection: dict[str, list[str]] = {}
    # What a reader must know about the run as a whole: modes left out, missing shards, conflicts.
    notes: list[str] = []
    # Why the run is not green although no row need have failed: something asked for was not judged, say.
    problems: list[str] = []
    # In a merge, the runs that went into it.
    parts: list["Run"] = []


class Results(Struct, kw_only=True):
    """A results file. After a merge, one cell id has several rows where runs disagree."""

    format_version: int = FORMAT_VERSION
    run: Run
    results: list[CellResult]
