"""A cell, and what goes into and comes out of running one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from opconform import platforms
from opconform.backend import Backend, Kernel
from opconform.results import CellResult, Status
from opconform.spec import Op


@dataclass(frozen=True)
class Cell:
    """One pytest item and one row of results."""

    backend: Backend
    platform: str
    mode: str
    op: Op
    dtype: str

    @property
    def id(self) -> str:
        return f"{self.backend.name}/{self.platform}/{self.mode}/{self.op.name}/{self.dtype}"

    @property
    def kernel(self) -> Kernel | None:
        return self.backend.kernels.get((self.op.name, self.mode, self.dtype))

    @property
    def profile(self) -> tuple[str, ...]:
        return self.kernel.profiles[platforms.hardware(self.platform)] if self.kernel else ()

    def result(self, status: Status, reason: str | None = None) -> CellResult:
        """A row for this cell with nothing counted yet."""
        kernel = self.kernel
        return CellResult(
            backend=self.backend.name,
            platform=self.platform,
            mode=self.mode,
            op=self.op.name,
            dtype=self.dtype,
            status=status,
            reason=reason,
            family=self.op.family,
            native=kernel is None or kernel.native,
            profile=list(self.profile),
        )

    def settled(self) -> CellResult | None:
        """The row of a cell that is unsupported or cannot run here; None if it has to be run."""
        if self.kernel is None:
            return self.result("unsupported", "the backend does not claim it")
        if reason := self.backend.absent(self.platform):
            return self.result("not_run", reason)
        if not self.backend.device(self.platform).supports(self.dtype):
            return self.result("unsupported", f"the device has no {self.dtype}")
        return None


@dataclass(frozen=True)
class Options:
    """What a run asks of every cell."""

    seed: int = 0
    level: int = 0
    without: tuple[str, ...] = ()
    also: tuple[str, ...] = ()
    # Run nothing but part `i` of `n` of the sweep, counting from 0.
    part: tuple[int, int] | None = None


class Excuse(Protocol):
    """A known-failure entry that applies to the cell."""

    @property
    def aspects(self) -> Sequence[str]: ...
    @property
    def reason(self) -> str: ...
    @property
    def url(self) -> str | None: ...

    def concerns(self, aspect: str, attrs: Mapping[str, Any]) -> bool:
        """Whether the entry speaks of a case with this aspect and these attributes."""

    def excuses(self, aspect: str, kind: str, attrs: Mapping[str, Any]) -> bool:
        """Whether the entry covers a failure of this kind in such a case."""


class Watch(Protocol):
    def __call__(self, index: int, shrinking: bool, may_hang: bool = False, /) -> None:
        """Called before the kernel sees a case, with its place in the plan and whether it is being shrunk.

        With `may_hang`, a known failure would excuse a timeout of this case.
        """


@dataclass(frozen=True)
class Death:
    """How an earlier attempt at the cell lost its process, at the last point that it gave to `Watch`.

    The next attempt does not repeat that call. A death in a planned case becomes that case's failure, and
    one during shrinking leaves the failure unshrunk. After a timeout that is not a known
    failure, nothing later in the plan runs.
    """

    index: int
    shrinking: bool
    kind: str
    message: str


class DeviceLostError(RuntimeError):
    """The kernel left the device unusable. The process must be replaced, as after a crash."""


@dataclass
class Outcome:
    """A cell's row, and the files that it refers to by relative path."""

    result: CellResult
    files: dict[str, bytes] = field(default_factory=dict)
