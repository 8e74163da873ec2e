"""Runs one cell: every planned case, then the explanation of each kind of failure."""

import re
import time
import zlib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any, cast

from opconform import saved, vacuity
from opconform.case import Case
from opconform.cell import Cell, Death, Excuse, Options, Outcome, Watch
from opconform.explain import Explained, explain, passing_profile
from opconform.inputs.plan import Step
from opconform.inputs.recipe import Recipe
from opconform.judge.verdict import Mismatch
from opconform.message import describe
from opconform.names import ASPECTS
from opconform.reproducer import script
from opconform.results import AspectStatus, CellResult, Failure
from opconform.rig import Rig, rigged
from opconform.shrinker import Failing
from opconform.tally import Tally
from opconform.trial import Finding

# Each crash costs a process. After this many that one entry excuses, the cases that it covers are left out.
KNOWN_CRASHES = 6

# An aspect, a kind, and the place of the entry that excuses the failure, if one does.
Key = tuple[str, str, int | None]


@dataclass
class _Group:
    """The failing cases with one key."""

    index: int
    first: Failing
    # The settings that all of them share.
    common: dict[str, Any]


@dataclass
class _Search:
    rig: Rig
    excuses: Sequence[Excuse]
    watch: Watch
    deaths: Sequence[Death]
    tally: Tally
    groups: dict[Key, _Group] = field(default_factory=dict)
    crashes: Counter[Key] = field(default_factory=Counter)
    # The (entry, aspect) pairs that a judged case put to the test.
    tested: set[tuple[int, str]] = field(default_factory=set)
    cut_short: set[str] = field(default_factory=set)

    def key(self, aspect: str, kind: str, settings: dict[str, Any]) -> Key:
        return (
            aspect,
            kind,
            next((i for i, e in enumerate(self.excuses) if e.excuses(aspect, kind, settings)), None),
        )

    def run(self) -> None:
        deaths = {death.index: death for death in self.deaths if not death.shrinking}
        for index, step in enumerate(self.rig.steps):
            case = self.rig.case(step)
            if death := deaths.get(index):
                key = self._record(
                    index, step, case, Finding(case.aspect, death.kind, Mismatch(death.message))
                )
                self.crashes[key] += 1
                if death.kind == "timeout" and key[2] is None:
                    self.cut_short |= {later.aspect for later in self.rig.steps[index:]}
                    return
            elif self.crashes and self._would_crash(case):
                self.cut_short.add(case.aspect)
            else:
                settings = self._settings(case) if self.excuses else {}
                self.watch(index, False, self.key(case.aspect, "timeout", settings)[2] is not None)
                result = self.rig.trial.run(case)
                self.tally.add(case, result)
                for finding in result.findings:
                    self._record(index, step, case, finding)
                if self.excuses and result.counts:
                    self.tested |= {
                        (i, case.aspect)
                        for i, e in enumerate(self.excuses)
                        if e.concerns(case.aspect, settings)
                    }

    def _settings(self, case: Case) -> dict[str, Any]:
        return case.form.settings(self.rig.cell.op.signature)

    def _would_crash(self, case: Case) -> bool:
        settings = self._settings(case)
        # Each hang costs a long wait, so after one that an entry excuses, none of its cases run.
        hung = {entry for _, kind, entry in self.crashes if kind == "timeout"}
        if self.key(case.aspect, "timeout", settings)[2] in hung:
            return True
        key = self.key(case.aspect, "crash", settings)
        return self.crashes[key] >= (1 if key[2] is None else KNOWN_CRASHES)

    def _record(self, index: int, step: Step, case: Case, finding: Finding) -> Key:
        settings = self._settings(case)
        key = self.key(finding.aspect, finding.kind, settings)
        failing = Failing(case, finding, step if isinstance(step, Recipe) else None)
        group = self.groups.setdefault(key, _Group(index, failing, settings))
        group.common = {name: value for name, value in group.common.items() if settings.get(name) == value}
        return key

    def explained(self) -> dict[Key, Explained]:
        fatal = {death.index for death in self.deaths if death.shrinking}
        timed_out = any(death.kind == "timeout" for death in self.deaths)
        found = {}
        for key, group in self.groups.items():
            if key[1] in ("crash", "timeout") or group.index in fatal or timed_out:
                found[key] = Explained(group.first)
            else:
                self.watch(group.index, True)
                found[key] = explain(
                    self.rig,
                    group.first,
                    lambda finding, settings, key=key: (
                        self.key(finding.aspect, finding.kind, settings) == key
                    ),  # type: ignore[misc]
                    known=key[2] is not None,
                )
        return found

    def hints(self) -> list[str]:
        new = [group for key, group in self.groups.items() if key[2] is None]
        profile = None
        if new and not self.deaths:
            self.watch(new[0].index, True)
            profile = passing_profile(self.rig, [group.first for group in new])
        return [*self.rig.kernel.binding.hints, *filter(None, [profile])]


def file_stem(cell: Cell, key: Key) -> str:
    """Safe on any file system. A checksum keeps apart the names that had to be changed."""
    aspect, kind, entry = key
    parts = [cell.id.replace("/", "-"), aspect, *([] if kind == "mismatch" else [kind])]
    name = "-".join(parts + ([] if entry is None else [f"known{entry + 1}"]))
    safe = re.sub(r"[^a-z0-9_.-]", "_", name.lower())[:160]
    return f"failures/{safe}" + ("" if safe == name else f"-{zlib.crc32(ascii(name).encode()):08x}")


def run_cell(
    cell: Cell,
    options: Options,
    excuses: Sequence[Excuse] = (),
    *,
    watch: Watch | None = None,
    deaths: Sequence[Death] = (),
    save: bool = True,
) -> Outcome:
    """The same cell, options and deaths always give the same cases."""
    if settled := cell.settled():
        return Outcome(settled)
    if cell.op.driver:
        driver = import_module(cell.op.driver)
        return cast(Outcome, driver.run_cell(cell, options, excuses, watch, deaths, save))
    started = time.perf_counter()
    outcome = Outcome(cell.result("pass"))
    with rigged(cell, options) as rig:
        drafts = [step.sketch.draft for step in rig.steps if isinstance(step, Recipe)][:1]
        plots = any(draft.elementwise and len(draft.tensors) == 1 for draft in drafts)
        search = _Search(rig, excuses, watch or (lambda *_: None), deaths, Tally(plots))
        search.run()
        _report_failures(search, outcome, save)
        _conclude(search, outcome)
    outcome.result.seconds = round(time.perf_counter() - started, 4)
    return outcome


def _report_failures(search: _Search, outcome: Outcome, save: bool) -> None:
    if not search.groups:
        return
    rig, explained = search.rig, search.explained()
    hints = search.hints()
    for key in sorted(explained, key=lambda key: (key[2] is not None, ASPECTS.index(key[0]))):
        aspect, kind, entry = key
        one, common = explained[key], search.groups[key].common
        failure = Failure(
            aspect=aspect,
            kind=kind,
            message=one.message(rig, hints if entry is None else ()),
            known=entry is not None,
            incidental=one.diagnosis.incidental,
            attrs={name: value for name, value in one.diagnosis.attrs.items() if name in common},
        )
        if entry is not None:
            failure.reason, failure.url = search.excuses[entry].reason, search.excuses[entry].url
        if save:
            failure.case = f"{file_stem(rig.cell, key)}.npz"
            outcome.files[failure.case] = saved.dump(rig.cell, one.failing.case)
            failure.script = f"{file_stem(rig.cell, key)}.py"
            source = script(rig, one.failing.case, one.failing.finding.mismatch, failure.message)
            outcome.files[failure.script] = source.encode()
        outcome.result.failures.append(failure)


def set_statuses(result: CellResult, judged: Iterable[str]) -> None:
    """The status of the cell and of each aspect, from its failures and the aspects that were judged."""
    statuses: dict[str, AspectStatus] = dict.fromkeys(judged, "pass")
    for failure in sorted(result.failures, key=lambda failure: not failure.known):
        statuses[failure.aspect] = "known" if failure.known else "fail"
    result.aspects = {aspect: statuses[aspect] for aspect in ASPECTS if aspect in statuses}
    if result.failures:
        result.status = "known" if all(failure.known for failure in result.failures) else "fail"


def _conclude(search: _Search, outcome: Outcome) -> None:
    rig, tally, result = search.rig, search.tally, outcome.result
    tally.write(result)
    result.untested = list(rig.kernel.binding.untested) + _never_varied(rig)
    result.narrowing = rig.narrowing + [
        f"{a} cut short by a crash or timeout" for a in ASPECTS if a in search.cut_short
    ]
    set_statuses(result, tally.aspects)
    used = {(entry, aspect) for aspect, _, entry in search.groups}
    result.fixed = [
        (aspect, search.excuses[entry].reason)
        for entry, aspect in sorted(search.tested - used)
        if aspect not in search.cut_short
    ]
    # Agreeing on empty outputs is not a test. Refusing invalid input is one, if that is all that was asked.
    refused = tally.cases and all(step.aspect == "errors" for step in rig.steps)
    if not (result.failures or tally.judged or refused):
        _unjudged(rig, result)
    elif result.status != "fail" and rig.cell.op.family == "custom" and (why := vacuity.found(rig)):
        result.status = "fail"
        result.failures.append(Failure(aspect="values", kind="unjudged", message=why))


def _unjudged(rig: Rig, result: CellResult) -> None:
    # Named dtypes are a promise on the backend's first device. Another may lack some of them.
    promised = rig.kernel.names_dtypes and rig.trial.device is rig.cell.backend.devices[0]
    if result.declined and not promised:
        result.status, result.reason, result.aspects = "unsupported", "the kernel declines its cases", {}
        return
    cause = (
        f"the kernel declined {result.declined} cases" if result.declined else "no case has a judged element"
    )
    result.status = "fail"
    result.failures = [Failure(aspect="values", kind="unjudged", message=f"Nothing was judged: {cause}.")]


def _never_varied(rig: Rig) -> list[str]:
    """Attributes that the kernel takes, but for which the spec gives no values to try."""
    unset = set(rig.kernel.binding.passed)
    for step in rig.steps:
        form = step.sketch.draft.form if isinstance(step, Recipe) else step.form
        unset -= {*form.attrs, *form.keywords}
        if not unset:
            break
    return sorted(unset)


def replay(cell: Cell, stored: saved.SavedCase) -> str | None:
    """The failure's message, or None if the case now passes."""
    if cell.op.driver:
        return cast(str | None, import_module(cell.op.driver).replay(cell, stored))
    with rigged(cell, Options(also=(stored.case.aspect,))) as rig:
        if dropped := [
            name
            for name, value in stored.case.form.settings(cell.op.signature).items()
            if name in rig.kernel.binding.untested and value and value != cell.op.signature.defaults[name]
        ]:
            return f"Not judged: the kernel no longer takes {dropped[0]!r}."
        result = rig.trial.run(stored.case)
        if result.findings:
            return describe(cell.op, stored.case, result.findings[0].mismatch)
        return (
            "Not judged: the kernel declines this case."
            if result.declined and stored.case.validity == "valid"
            else None
        )
