"""Runs a cell of `cell_dict`: every script, then the shrinking of the first to break each rule."""

import time
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

import msgspec
import numpy as np

from opconform import runner, saved
from opconform.case import Case, Form
from opconform.cell import Cell, Death, Excuse, Options, Outcome, Watch
from opconform.containers import machine, scripts
from opconform.containers.adapter import Containers
from opconform.containers.model import Model
from opconform.containers.player import Check, Player
from opconform.containers.rules import DECLARED, RULES
from opconform.containers.steps import CHANGES, READS, Script, source
from opconform.dtypes import FLOAT32
from opconform.errors import UsageError
from opconform.names import ASPECTS
from opconform.results import CellResult, Failure

# Drawn scripts, by mode and level.
DRAWN = {"eager": (12, 200, 1000), "compiled": (1, 20, 100)}
# Each crash costs a process, so after this many the rest of the plan is left out.
CRASHES = 6

# A rule, and the kind of its failure.
Key = tuple[str, str]


def _compiled_part(script: Script, attributes: Sequence[str]) -> Script:
    """Changes and refusals run eagerly in any mode, so only the changes that lead to a read are kept."""
    model, kept = Model(attributes), []
    for step in script:
        if step.action in (*CHANGES, *READS) and not model.refusal(step):
            kept.append(step)
        model.apply(step)
    return tuple(kept)


def plan(mode: str, options: Options, attributes: Sequence[str]) -> list[Script]:
    drawn = machine.draw(DRAWN[mode][options.level], options.seed, attributes)
    if mode == "eager":
        return [*scripts.enumerated(attributes), *drawn]
    chosen = [*scripts.core(), *(scripts.changes() if options.level else ()), *drawn]
    return [_compiled_part(script, attributes) for script in chosen]


def _smaller(script: Script) -> Iterator[Script]:
    """Without one step, or one pair of a step. The model gives any such script a meaning."""
    for i, step in enumerate(script):
        yield (*script[:i], *script[i + 1 :])
        for j in range(len(step.pairs) if len(step.pairs) > 1 else 0):
            yield (*script[:i], step._replace(pairs=step.pairs[:j] + step.pairs[j + 1 :]), *script[i + 1 :])


def _message(script: Script, check: Check) -> str:
    died = check.kind in ("crash", "timeout")
    headline = "The process is lost in these steps" if died else RULES[check.rule].demand
    lines = [f"{'' if i else 'steps':<9} {source(step)}" for i, step in enumerate(script[: check.place + 1])]
    return "\n".join([f"{'' if died else 'Breaks the rule: '}{headline}.", *lines, check.problem or ""])


def _excuse(excuses: Sequence[Excuse], rule: str, kind: str) -> Excuse | None:
    return next((e for e in excuses if e.excuses(RULES[rule].aspect, kind, {"rule": rule})), None)


@dataclass
class _Search:
    cell: Cell
    adapter: Containers
    result: CellResult
    without: Sequence[str] = ()
    # For each key, the first script with such a failure, and that script's place in the plan.
    broken: dict[Key, tuple[int, Script, Check]] = field(default_factory=dict)
    tested: set[str] = field(default_factory=set)
    cut_short: bool = False

    def play(self, script: Script) -> Iterator[Check]:
        return Player(self.cell, self.adapter).play(script)

    def run(
        self, planned: list[Script], excuses: Sequence[Excuse], watch: Watch, deaths: Sequence[Death]
    ) -> None:
        fatal = {death.index: death for death in deaths if not death.shrinking}
        # Each hang costs the whole timeout, so after one that an entry excuses, none of its scripts run.
        hung: list[Excuse] = []
        for index, script in enumerate(planned):
            if death := fatal.get(index):
                check = Check(len(script) - 1, self._last_change(script), death.message, death.kind)
                self.broken.setdefault((check.rule, check.kind), (index, script, check))
                self.cut_short = True
                if death.kind == "timeout":
                    if not (entry := _excuse(excuses, check.rule, "timeout")):
                        return
                    hung.append(entry)
                if sum(other <= index for other in fatal) >= CRASHES:
                    return
                continue
            if hung and _excuse(hung, self._last_change(script), "timeout"):
                continue
            watch(index, False)
            for check in self.play(script):
                if RULES[check.rule].aspect not in self.without:
                    self._count(script, check)
                    if check.problem:
                        self.broken.setdefault((check.rule, check.kind), (index, script, check))

    def _last_change(self, script: Script) -> str:
        """A lost process does not say which step it was in, so the script's subject takes the blame."""
        model, rule = Model(self.adapter.attributes), "new"
        for step in script:
            rule = model.rule(step) if step.action in CHANGES else rule
            model.apply(step)
        return rule

    def _count(self, script: Script, check: Check) -> None:
        if self.cell.mode == "eager" or script[check.place].action in READS:
            self.tested.add(check.rule)
            self.result.cases += 1
            self.result.elements += check.elements
            self.result.judged += check.judged

    def shrunk(self, script: Script, check: Check) -> tuple[Script, Check]:
        def breaking(candidate: Script) -> tuple[Script, Check] | None:
            alike = (
                c for c in self.play(candidate) if c.problem and (c.rule, c.kind) == (check.rule, check.kind)
            )
            return next(((candidate[: c.place + 1], c) for c in alike), None)

        script = script[: check.place + 1]
        # Reads rarely matter, and each costs a compilation.
        lean = (*(step for step in script[:-1] if step.action in CHANGES), script[-1])
        found = breaking(lean) or (script, check)
        while smaller := next(filter(None, map(breaking, _smaller(found[0]))), None):
            found = smaller
        return found


@contextmanager
def _opened(cell: Cell, without: Sequence[str] = ()) -> Iterator[_Search]:
    assert cell.kernel is not None
    device = cell.backend.device(cell.platform)
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"), device.settings(False):
        yield _Search(cell, cell.kernel.function(), cell.result("pass"), (*cell.kernel.without, *without))


def run_cell(
    cell: Cell,
    options: Options,
    excuses: Sequence[Excuse],
    watch: Watch | None,
    deaths: Sequence[Death],
    save: bool,
) -> Outcome:
    started, watch = time.perf_counter(), watch or (lambda *_: None)
    with _opened(cell, options.without) as search:
        outcome = Outcome(search.result)
        search.run(plan(cell.mode, options, search.adapter.attributes), excuses, watch, deaths)
        risky = {death.index for death in deaths}
        timed_out = any(death.kind == "timeout" for death in deaths)
        for (rule, kind), (index, script, check) in search.broken.items():
            if index not in risky and not timed_out:
                watch(index, True)
                script, check = search.shrunk(script, check)
            aspect, attrs = RULES[rule].aspect, {"rule": rule}
            failure = Failure(aspect=aspect, kind=kind, message=_message(script, check), attrs=attrs)
            if entry := _excuse(excuses, rule, kind):
                failure.known, failure.reason, failure.url = True, entry.reason, entry.url
            if save:
                failure.case = f"{runner.file_stem(cell, (aspect, kind, None))}-{rule}.npz"
                form = Form((), {}, {"steps": script[: check.place + 1]})
                outcome.files[failure.case] = saved.dump(cell, Case(aspect, FLOAT32, form, [], ()))
            outcome.result.failures.append(failure)
        _conclude(search, excuses)
    outcome.result.seconds = round(time.perf_counter() - started, 4)
    return outcome


def _conclude(search: _Search, excuses: Sequence[Excuse]) -> None:
    result = search.result
    result.failures.sort(key=lambda failure: (failure.known, ASPECTS.index(failure.aspect)))
    result.untested = [f"rule {rule}" for rule in DECLARED if rule not in search.adapter.declares]
    result.narrowing = [f"without {aspect}" for aspect in ASPECTS if aspect in search.without]
    result.narrowing += ["only reads are compiled"] * (result.mode == "compiled")
    result.narrowing += ["cut short by a crash or timeout"] * search.cut_short
    for aspect in ASPECTS:
        tested = [{"rule": rule} for rule in search.tested if RULES[rule].aspect == aspect]
        result.fixed += [
            (aspect, entry.reason)
            for entry in excuses
            if not search.cut_short
            and any(entry.concerns(aspect, attrs) for attrs in tested)
            and not any(
                f.aspect == aspect and entry.excuses(aspect, f.kind, f.attrs) for f in result.failures
            )
        ]
    if not (result.cases or result.failures):
        message = "Nothing was judged: every aspect of a container was left out."
        result.failures = [Failure(aspect="values", kind="unjudged", message=message)]
    runner.set_statuses(result, (RULES[rule].aspect for rule in search.tested))


def replay(cell: Cell, stored: saved.SavedCase) -> str | None:
    """The message of the saved script's last step, or of a change before it that now goes wrong."""
    try:
        script = msgspec.convert(stored.case.form.attrs.get("steps"), Script)
    except msgspec.ValidationError as error:
        raise UsageError(f"The saved case holds no script of {cell.op.name} ({error}).") from None
    with _opened(cell) as search:
        checks = list(search.play(script))
    if broken := [check for check in checks if check.problem and check.place == checks[-1].place]:
        alike = [check for check in broken if RULES[check.rule].aspect == stored.case.aspect]
        return _message(script, (alike or broken)[0])
    reached = checks and checks[-1].place == len(script) - 1
    return None if reached else "Not judged: the adapter does not declare the rule of the last step."
