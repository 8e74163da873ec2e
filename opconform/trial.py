"""One case on one kernel: place the inputs, call, and judge what came back and what was left behind."""

import traceback
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from opconform import dtypes as dt
from opconform.case import Case
from opconform.cell import DeviceLostError
from opconform.devices.base import Device, NotAnArrayError
from opconform.dtypes import Array, DType
from opconform.errors import UsageError
from opconform.fenv import KernelModes
from opconform.inputs import layouts
from opconform.judge.expected import AGREED, Comparison
from opconform.judge.verdict import Expectation, Mismatch, Stage
from opconform.spec import Op

# More than an allocator keeps of one small size.
DIRTY_BLOCKS = 16
_LATER_PROBLEMS = {
    "kept": "The next call overwrites this call's result",
    "second": "A second call, on other values of the same shapes, is wrong",
    "in place": "A call after the inputs changed in place is wrong",
}


@dataclass(frozen=True)
class Finding:
    aspect: str
    kind: str
    mismatch: Mismatch


class Result(NamedTuple):
    findings: tuple[Finding, ...] = ()
    declined: bool = False
    # Whether the case counts towards a pass, and how many output elements were judged.
    counts: bool = True
    judged: int = 0
    comparison: Comparison = AGREED


DECLINED = Result(declined=True, counts=False)


class _Placed(NamedTuple):
    array: Any
    # What holds the array, and its bytes before the call.
    buffer: Any = None
    before: bytes = b""


def held_dtypes(case: Case, expectation: Expectation | None = None) -> Iterator[DType]:
    """Those of the input arrays, and of the outputs that have no choice of dtype."""
    yield from (x.dtype for i, x in enumerate(case.tensors) if case.layouts.get(i) != layouts.SCALAR)
    if expectation:
        yield from (one.dtype for one in expectation.outputs.each if not one.is_index)


def _holds(array: Array, content: bytes) -> bool:
    """Whether these are the array's bytes. Unlike `tobytes`, this does not copy a contiguous array."""
    return array.nbytes == len(content) and content.startswith(array.ravel())


def _exception(error: BaseException) -> str:
    where = traceback.extract_tb(error.__traceback__)[-1]
    text = str(traceback.TracebackException.from_exception(error, lookup_lines=False)).strip()
    text = text if len(text) <= 1500 else f"{text[:1500]} ..."
    first, _, rest = f"Raises {type(error).__name__}{': ' if text else ''}{text}".partition("\n")
    return "\n".join([first, *filter(None, [rest]), f"raised in {where.name}, line {where.lineno}"])


@dataclass
class Trial:
    """A kernel, ready to be tried on cases."""

    op: Op
    function: Callable[..., Any]
    passed: tuple[str, ...]
    device: Device
    profile: frozenset[str]
    aspects: Collection[str]
    modes: KernelModes

    def run(self, case: Case, expectation: Expectation | None = None) -> Result:
        """`expectation` is the case's own, for a caller that tries several kernels on it."""
        if case.validity == "invalid":
            return self._refuses(case)
        try:
            expectation = expectation or self._expect(case)
        except UsageError as error:
            # A user's own reference says what is valid, as the maximum of nothing is not.
            if (
                case.aspect == "empty"
                and self.op.family == "custom"
                and isinstance(error.__cause__, ValueError)
            ):
                return Result(counts=False)
            raise
        placed = self._place(case)
        try:
            with self.device.holding(held_dtypes(case, expectation)):
                self._dirty(case, expectation)
                raw = self._call(case, placed)
                verdict = expectation.judge(*self._fetch(raw))
                spoiled = self._spoiled(case, placed) if "state" in self.aspects else None
                if case.later is not None and not (spoiled or verdict.mismatch):
                    spoiled = self._remembers(case, placed, raw, expectation)
        except NotAnArrayError as error:
            return Result((Finding(case.aspect, "mismatch", Mismatch(str(error))),))
        except _KernelError as raised:
            if isinstance(raised.error, NotImplementedError) or case.validity == "optional":
                return DECLINED
            return Result((Finding(case.aspect, "exception", Mismatch(_exception(raised.error))),))
        findings = []
        if (mismatch := verdict.mismatch) and (aspect := mismatch.aspect or case.aspect) in self.aspects:
            findings.append(Finding(aspect, "mismatch", mismatch))
        if spoiled:
            findings.append(Finding("state", "mismatch", spoiled))
        return Result(tuple(findings), False, verdict.counts, verdict.judged, verdict.comparison)

    def _expect(self, case: Case) -> Expectation:
        try:
            return Expectation(self.op, case, self.profile)
        except UsageError:
            raise
        except Exception as error:
            shapes = ", ".join(str(list(tensor.shape)) for tensor in case.tensors)
            raise UsageError(
                f"The reference of {self.op.name} fails on {case.dtype} inputs of shapes {shapes} with "
                f"attributes {case.form.attrs}: {type(error).__name__}: {error}"
            ) from error

    def _refuses(self, case: Case) -> Result:
        try:
            with self.device.holding(held_dtypes(case)):
                outputs, _ = self._fetch(self._call(case, self._place(case)))
        except _KernelError:
            return Result()
        except NotAnArrayError:
            outputs = []
        shapes = "".join(f", returning shape {output.shape}" for output in outputs[:1])
        return Result((Finding(case.aspect, "mismatch", Mismatch(f"Accepts an invalid input{shapes}")),))

    def is_view(self, case: Case, layout: str | None) -> bool:
        """Where a view would hide a write into an input, the inputs of `state` cases are whole arrays."""
        return self.device.views and bool(layout or not self.device.loses_writes or case.aspect != "state")

    def _place(self, case: Case) -> list[_Placed]:
        device, placed, watched = self.device, [], "state" in self.aspects or case.later is not None
        for i, values in enumerate(case.tensors):
            layout = case.layouts.get(i)
            if layout == layouts.SCALAR:
                placed.append(_Placed(values.item()))
            elif layout is None and not watched:
                placed.append(_Placed(device.put(values.copy())))
            elif self.is_view(case, layout):
                view = layouts.view_of(layout, values.shape)
                flat = layouts.buffer(values, view)
                before, buffer = flat.tobytes(), device.put(flat)
                placed.append(_Placed(device.view(buffer, view), buffer, before))
            else:
                array = device.put(values.copy())
                placed.append(_Placed(array, array, values.tobytes()))
        return placed

    def _dirty(self, case: Case, expectation: Expectation) -> None:
        """Freed memory may hold zeros, or the very answer that the reference has just computed."""
        thorough = case.aspect in ("empty", "state")
        for expected in expectation.outputs.each[:2]:
            if thorough and expected.dtype.kind == "b" and expected.value.all():
                # Any other junk reads as true, which is the right answer here.
                [self.device.put(np.zeros_like(expected.value)) for _ in range(DIRTY_BLOCKS)]
            elif thorough and self.device.supports(dt.name(expected.dtype)):
                self.device.dirty(expected.value.shape, expected.dtype, DIRTY_BLOCKS)
            # A reference that computed wider has left no answer of the output's own dtype behind.
            elif self.device.name == "numpy" and (
                expected.value.dtype == expected.dtype or expected.value.size < 2**14
            ):
                self.device.dirty(expected.value.shape, expected.dtype, 1)

    def _call(self, case: Case, placed: list[_Placed]) -> Any:
        args, given = case.form.arguments([one.array for one in placed])
        if self.op.forward and isinstance(args[0], list):
            args[0] = tuple(args[0])
        defaults = self.op.signature.defaults
        kwargs = {name: given[name] if name in given else defaults[name] for name in self.passed}
        return self._guarded(self.function, *args, **kwargs)

    def _guarded(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        self.modes.resume()
        try:
            return function(*args, **kwargs)
        except (NotAnArrayError, DeviceLostError, KeyboardInterrupt, SystemExit):
            raise
        # Test frameworks' skips derive from BaseException, and would otherwise pass for a green run.
        except BaseException as error:
            if self.device.is_lost():
                raise DeviceLostError(_exception(error)) from error
            raise _KernelError(error) from error
        finally:
            self.modes.suspend()

    def _fetch(self, raw: Any) -> tuple[list[Array], bool]:
        """An asynchronous device reports a kernel's error only when its result is read."""
        many = isinstance(raw, tuple | list)
        return [self._guarded(self.device.get, one) for one in (raw if many else [raw])], many

    def _spoiled(self, case: Case, placed: list[_Placed]) -> Mismatch | None:
        """An input that the call changed, or a write beside one."""
        for i, (array, buffer, before) in enumerate(placed):
            if buffer is None:
                continue
            values = case.tensors[i]
            written = not _holds(self.device.get(buffer), before)
            changed = tuple(array.shape) != values.shape or (
                (written or self.device.rebinds) and not _holds(self.device.get(array), values.tobytes())
            )
            if changed or written:
                name = case.form.names(self.op.signature)[i]
                beside = f"Writes outside its input {name}, into the memory beside it"
                return Mismatch(f"Changes its input {name}" if changed else beside, stage="inputs")
        return None

    def _remembers(self, case: Case, placed: list[_Placed], raw: Any, first: Expectation) -> Mismatch | None:
        """A result that a later call overwrites, or a later call that sees stale inputs."""
        assert case.later is not None
        other = replace(case, tensors=case.later, later=None)
        second = self._expect(other)

        def wrong(expectation: Expectation, result: Any, stage: Stage) -> Mismatch | None:
            mismatch = expectation.judge(*self._fetch(result)).mismatch
            if mismatch is None or mismatch.aspect == "zeros":
                return None
            return replace(mismatch, problem=_LATER_PROBLEMS[stage], stage=stage)

        again = self._call(other, self._place(other))
        found = wrong(first, raw, "kept") or wrong(second, again, "second")
        if found or not self.device.views:
            return found
        self._call(case, placed)
        for one, values in zip(placed, case.later, strict=True):
            self.device.overwrite(one.array, values)
        return wrong(second, self._call(other, placed), "in place")


class _KernelError(Exception):
    """Sets an exception of the kernel apart from one of the harness."""

    def __init__(self, error: BaseException) -> None:
        super().__init__()
        self.error = error
