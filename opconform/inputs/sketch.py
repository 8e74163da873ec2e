"""Running a family on given choices, within what the kernel supports."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from math import prod
from typing import Any, NamedTuple, cast

from opconform.dtypes import DType
from opconform.inputs.draft import Draft
from opconform.inputs.narrowing import Narrowing
from opconform.inputs.source import Choice, Decide, Family, Question, RejectedError, Source, Trace

# Rounding many lengths up to a kernel's multiple can ask for more than memory holds.
MAX_ELEMENTS = 2**23


class Sketch(NamedTuple):
    """A draft, and the choices that led to it."""

    draft: Draft
    trace: Trace

    @property
    def choices(self) -> dict[str, int]:
        return {name: value for name, (_, value) in self.trace.items()}

    @property
    def sizes(self) -> dict[str, int]:
        return {name: value for name, (choice, value) in self.trace.items() if choice.options is None}


def replaying(choices: Mapping[str, int]) -> Decide:
    """Takes these choices, and the simplest option for any other."""

    def decide(choice: Choice) -> int:
        return choices.get(choice.name, choice.least)

    return decide


# By the last answer: the family's next question, or how it ends.
_Branches = dict[Any, "_Fork | Sketch | None"]


class _Fork(NamedTuple):
    question: Question
    branches: _Branches


@dataclass
class _Runs:
    branches: _Branches = field(default_factory=dict)
    asked_dtype: bool = False


# A tree takes megabytes, so nothing else holds one: a sketcher is the key of caches that last longer.
@lru_cache(maxsize=16)
def _runs_of(family: Family, narrowing: Narrowing) -> _Runs:
    return _Runs()


@dataclass(frozen=True)
class Sketcher:
    family: Family
    dtype: DType
    narrowing: Narrowing

    @property
    def heeds_dtype(self) -> bool:
        """Whether the family has asked for the dtype, in any of the sketches just made."""
        return _runs_of(self.family, self.narrowing).asked_dtype

    def sketch(self, aspect: str, decide: Decide) -> Sketch | None:
        """The nearest call that the kernel supports, or None if there is none."""
        sketch = self._run(aspect, decide)
        while sketch is not None and (misfits := self.narrowing.misfits(sketch.draft)):
            candidates = (self._run(aspect, replaying(c)) for c in _repairs(sketch, misfits))
            sketch = next(
                (c for c in candidates if c and len(self.narrowing.misfits(c.draft)) < len(misfits)), None
            )
        if sketch is None or sketch.draft.elements > MAX_ELEMENTS or not self._supported(sketch.draft):
            return None
        restricted = self.narrowing.multiple_of is not None
        return None if restricted and prod(sketch.sizes.values()) > 16 * MAX_ELEMENTS else sketch

    def _run(self, aspect: str, decide: Decide) -> Sketch | None:
        """The family runs only for answers that are new. Most are the same in every dtype and aspect."""
        given = {"dtype": self.dtype, "aspect": aspect}
        runs = _runs_of(self.family, self.narrowing)
        branches, answer, answered = runs.branches, None, []
        while type(fork := branches.get(answer)) is _Fork:
            question, branches = fork
            answer = given[question] if isinstance(question, str) else decide(question)
            answered.append(answer)
        if answer in branches:
            return cast("Sketch | None", branches[answer])

        def ask(question: Question) -> Any:
            nonlocal branches, answer
            if answered:
                return answered.pop(0)
            runs.asked_dtype |= question == "dtype"
            fork = branches[answer] = _Fork(question, {})
            branches = fork.branches
            answer = given[question] if isinstance(question, str) else decide(question)
            return answer

        sketch = self._built(Source(self.narrowing, ask))
        branches[answer] = sketch
        return sketch

    def _built(self, source: Source) -> Sketch | None:
        try:
            draft = self.family(source)
            for name, values in self.narrowing.attrs:
                if name not in draft.form.attrs and name not in draft.form.keywords:
                    draft.form.attrs[name] = source.pick(name, values)
        except RejectedError:
            return None
        return Sketch(draft, source.trace)

    def _supported(self, draft: Draft) -> bool:
        ranks = self.narrowing.ranks
        if ranks is None or draft.lead is None or not draft.data:
            return True
        return len(draft.tensors[draft.data[draft.lead]].shape) in ranks


def _repairs(sketch: Sketch, misfits: dict[tuple[int, int], int]) -> Iterator[dict[str, int]]:
    """Changes to one size that may give the first misfit its length, the likeliest first."""
    (tensor, axis), wanted = next(iter(misfits.items()))
    length = sketch.draft.tensors[tensor].shape[axis]
    for name, size in sorted(sketch.sizes.items(), key=lambda item: abs(item[1] - length)):
        for value in dict.fromkeys([size + wanted - length, wanted, size * wanted // length]):
            if value != size and value > 0:
                yield sketch.choices | {name: value}
