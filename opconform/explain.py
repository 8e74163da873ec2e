"""From the first failing case of a kind to a failure that explains itself."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Any

from opconform.case import Case
from opconform.diagnosis import Diagnosis, diagnose
from opconform.message import describe
from opconform.names import PROFILES
from opconform.rig import Rig
from opconform.shrinker import Failing, Shrinker
from opconform.trial import Finding

# Kernel calls for shrinking one failure. A backend that compiles for each shape gets far fewer.
BUDGET, COMPILING_BUDGET = 400, 24


@dataclass
class Explained:
    failing: Failing
    diagnosis: Diagnosis = field(default_factory=Diagnosis)
    notes: list[str] = field(default_factory=list)

    def message(self, rig: Rig, more_notes: Iterable[str] = ()) -> str:
        case, mismatch = self.failing.case, self.failing.finding.mismatch
        return describe(rig.cell.op, case, mismatch, self.diagnosis.conditions, [*self.notes, *more_notes])


def _error(finding: Finding) -> str:
    """Which exception it is about, if any. Another one is another fault."""
    return finding.mismatch.problem.partition(":")[0] if finding.kind == "exception" else ""


def explain(
    rig: Rig, failing: Failing, same: Callable[[Finding, dict[str, Any]], bool], *, known: bool
) -> Explained:
    """`same` says whether a finding on a case with some settings is still this failure."""

    def fails(case: Case) -> Finding | None:
        settings = case.form.settings(rig.cell.op.signature)
        found = (one for one in rig.trial.run(case).findings if _error(one) == _error(failing.finding))
        return next((finding for finding in found if same(finding, settings)), None)

    if not fails(failing.case):
        note = "It passed when run again: the kernel is not deterministic, or depends on earlier calls."
        return Explained(failing, notes=[note])
    compiles = rig.limits.budget is not None and not rig.limits.by_rank
    budget = (COMPILING_BUDGET if compiles else BUDGET) / (4 if known else 1)
    shrinker = Shrinker(rig.sketcher, rig.options.seed, fails, budget)
    failing = shrinker.shrink(failing)
    diagnosis = Diagnosis() if compiles and known else diagnose(rig.cell.op, failing, shrinker)
    # Other values need no new compilation.
    shrinker.budget = BUDGET / (16 if known else 4)
    return Explained(shrinker.simplify_values(failing), diagnosis)


def passing_profile(rig: Rig, failures: list[Failing]) -> str | None:
    """A note that names the fewest profiles under which the whole cell would pass."""
    declared = rig.trial.profile
    if any(failing.finding.mismatch.wrong is None for failing in failures):
        return None
    others = [name for name in PROFILES if name not in declared]

    def passes(added: Iterable[str], cases: Iterable[Case]) -> bool:
        trial = replace(rig.trial, profile=declared | set(added))
        return not any(trial.run(case).findings for case in cases)

    cases = [failing.case for failing in failures]
    # A failure that comes and goes, as from memory that is never written, would seem cured by any profile.
    if not passes(others, cases) or any(passes((), [case]) for case in cases):
        return None
    candidates = (added for count in (1, 2) for added in combinations(others, count) if passes(added, cases))
    for _, added in zip(range(3), candidates, strict=False):
        if passes(added, map(rig.case, rig.steps)):
            spelled = repr(added[0]) if len(added) == 1 else repr(list(added))
            return f"Every case passes under profile={spelled}. Declare it if that arithmetic is intended."
    return None
