"""A backend: a named set of kernels, and where and how they run."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from opconform import catalogue, devices, names, platforms
from opconform import dtypes as dt
from opconform.binding import Binding, bind
from opconform.devices import Device
from opconform.errors import UsageError
from opconform.inputs.narrowing import Lengths, Narrowing
from opconform.spec import Op

Function = Callable[..., Any]
Signatures = Callable[[str, int], int | None] | None
Names = str | Iterable[str] | None
# For all hardware, or by kind of hardware.
Profiles = Mapping[str, Names] | Names


@dataclass(frozen=True)
class Kernel:
    """One claim of a backend: this function computes this operator, within these limits."""

    op: Op
    function: Function
    binding: Binding
    narrowing: Narrowing
    # By kind of hardware.
    profiles: Mapping[str, tuple[str, ...]]
    without: tuple[str, ...]
    also: tuple[str, ...]
    native: bool
    signatures: Signatures
    # Dtypes that were named are a promise. Otherwise a kernel may decline a whole dtype.
    names_dtypes: bool
    # A kernel registered for its modes by name is already compiled where it needs to be.
    names_modes: bool


def _by_hardware(profile: Profiles) -> dict[str, tuple[str, ...]]:
    given = profile if isinstance(profile, Mapping) else dict.fromkeys(names.HARDWARE, profile)
    named = {names.match("hardware", kind, names.HARDWARE): own for kind, own in given.items()}
    return {kind: names.match_all("profile", named.get(kind), names.PROFILES) for kind in names.HARDWARE}


class Backend:
    """A set of kernels under one name.

    `on` says what arrays the kernels take; several give one platform each. `platforms` defaults to
    those of `on`. `profile` applies to every kernel. `known` is the backend's known-failures file, and
    `packages` are the distributions whose versions the report gives, the framework first.

    For slow compilers, `budget(mode, dtype, level)` caps the distinct shapes of a cell, and
    `nightly_modes` run at level 0 only when named, or where `gated(op, mode, dtype)` is true.
    `compiler(kernel)` makes the compiled mode's kernel from the eager one, in place of the device's own.
    """

    def __init__(
        self,
        name: str,
        *,
        on: str | Device | Sequence[str | Device] = "numpy",
        platforms: Names = None,
        modes: Names = "eager",
        profile: Profiles = None,
        known: str | Path | None = None,
        packages: Sequence[str] = (),
        budget: Callable[[str, str, int], int | None] | None = None,
        nightly_modes: Names = None,
        gated: Callable[[str, str, str], bool] | None = None,
        compiler: Callable[[Function], Function] | None = None,
    ) -> None:
        if not isinstance(name, str) or not name.strip():
            raise UsageError(f"A backend needs a name, not {name!r}.")
        self.name = name.strip()
        self.devices = [devices.resolve(one) for one in (on if isinstance(on, list | tuple) else [on])]
        self.platforms = names.match_all("platform", platforms, names.PLATFORMS) or self._own_platforms()
        self.modes = names.match_all("mode", modes, names.MODES)
        if not (self.devices and self.modes):
            raise UsageError(f"Backend {self.name!r} needs at least one kind of array and one mode.")
        self.profiles = _by_hardware(profile)
        self.known = None if known is None else Path(known)
        self.packages = tuple(packages)
        self.budget = budget
        self.nightly_modes = names.match_all("mode", nightly_modes, names.MODES)
        self.gated = gated
        self.compiler = compiler
        # What `--backend` would take to find this backend again. The gate's loader sets it.
        self.source: str = ""
        # By (operator, mode, dtype).
        self.kernels: dict[tuple[str, str, str], Kernel] = {}
        # Every operator that has a kernel, the user's own included.
        self.ops: dict[str, Op] = {}

    def _own_platforms(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(platforms.for_hardware(device.hardware) for device in self.devices))

    def is_nightly(self, mode: str, op: str, dtype: str) -> bool:
        return mode in self.nightly_modes and not (self.gated and self.gated(op, mode, dtype))

    def leads(self, op: Op, mode: str, dtype: str) -> bool:
        """Whether this is the dtype, among those claimed for the operator, that level 0 tries hardest."""
        return dtype == dt.lead([name for name in op.dtypes if (op.name, mode, name) in self.kernels])

    def device(self, platform: str) -> Device:
        """The device that serves a platform."""
        return next((d for d in self.devices if d.hardware == platforms.hardware(platform)), self.devices[0])

    def absent(self, platform: str) -> str | None:
        """Why the backend cannot run on that platform here, or None if it can."""
        device = self.device(platform)
        matches = device.hardware == platforms.hardware(platform)
        if not matches and device.hardware != "cpu":
            return f"{device.name} arrays do not live on {platform}"
        return platforms.absent(platform, through_device=matches) or device.absent()

    def op[F: Function](
        self,
        op: str | Op,
        *,
        dtypes: object = None,
        modes: Names = None,
        profile: Profiles = None,
        ranks: int | Iterable[int] | None = None,
        attrs: Mapping[str, Any] | None = None,
        multiple_of: Lengths = None,
        max_length: Lengths = None,
        without: Names = (),
        also: Names = (),
        native: bool = True,
        signatures: Signatures = None,
    ) -> Callable[[F], F]:
        """A decorator that registers a kernel, for all of the operator's dtypes unless some are named.

        For a kernel that is compiled for each rank and layout, `signatures(dtype, level)` caps how many.
        """
        spec = catalogue.resolve(op)
        if self.ops.get(spec.name, spec) is not spec:
            raise UsageError(f"Backend {self.name!r} has two different operators named {spec.name!r}.")
        claimed = spec.dtypes if dtypes is None else spec.own_dtypes(dt.parse(dtypes))
        in_modes = names.match_all("mode", modes, self.modes) or self.modes
        narrowing = Narrowing.parse(spec.signature, ranks, attrs, multiple_of, max_length)
        own = _by_hardware(profile)
        profiles = {kind: tuple(dict.fromkeys(self.profiles[kind] + own[kind])) for kind in own}
        dropped = names.match_all("aspect", without, names.ASPECTS)
        added = names.match_all("aspect", also, names.ASPECTS)

        def register(function: F) -> F:
            kernel = Kernel(
                op=spec,
                function=function,
                binding=bind(spec, function, narrowing),
                narrowing=narrowing,
                profiles=profiles,
                without=dropped,
                also=added,
                native=native,
                signatures=signatures,
                names_dtypes=dtypes is not None,
                names_modes=modes is not None,
            )
            keys = [(spec.name, mode, dtype) for mode in in_modes for dtype in claimed]
            if taken := next((key for key in keys if key in self.kernels), None):
                raise UsageError(
                    f"Backend {self.name!r} has two kernels for {'/'.join(taken)}, so one would go untested. "
                    "Give them different dtypes or modes."
                )
            self.kernels.update(dict.fromkeys(keys, kernel))
            self.ops[spec.name] = spec
            return function

        return register
