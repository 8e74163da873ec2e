"""Makes a failing case small: options, sizes and layout on its recipe, and then its values."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from math import prod
from typing import NamedTuple

import numpy as np

from opconform import dtypes as dt
from opconform.case import Case
from opconform.inputs import layouts, specials
from opconform.inputs.fills import BY_NAME, Fill
from opconform.inputs.recipe import EVERY, Recipe
from opconform.inputs.sketch import Sketcher, replaying
from opconform.trial import Finding

SPECIAL_ASPECTS = ("nan", "inf", "zeros", "subnormal", "extremes")
# A call on this many elements costs about as much again as one on none.
ELEMENTS_PER_CALL = 2**14


class Failing(NamedTuple):
    case: Case
    finding: Finding
    recipe: Recipe | None = None


@dataclass
class Shrinker:
    sketcher: Sketcher
    seed: int
    # The finding on a case, if it is the same failure as the one being shrunk.
    fails: Callable[[Case], Finding | None]
    # In calls rather than seconds, so that the result does not depend on the machine.
    budget: float

    def attempt(self, recipe: Recipe | None) -> Failing | None:
        """Whether a recipe fails. This is free of the budget's limit, though it draws on it."""
        if recipe is None:
            return None
        self.budget -= 1 + recipe.sketch.draft.elements / ELEMENTS_PER_CALL
        case = recipe.build(self.sketcher.dtype, self.seed)
        finding = self.fails(case)
        return Failing(case, finding, recipe) if finding else None

    def changed(self, recipe: Recipe, choices: dict[str, int]) -> Recipe | None:
        """The recipe with other choices, if that is another valid call within its aspect."""
        sketch = self.sketcher.sketch(recipe.aspect, replaying(recipe.sketch.choices | choices))
        if sketch is None or sketch.choices == recipe.sketch.choices:
            return None
        if recipe.pinned and len(recipe.pinned) != len(sketch.draft.data):
            return None
        return replace(recipe, sketch=sketch)

    def plain_fills(self) -> list[Fill]:
        fills = (BY_NAME[name] for name in ("all ones", "few distinct values", "ordinary values"))
        return [fill for fill in fills if dt.kind(self.sketcher.dtype) in fill.kinds]

    def shrink(self, failing: Failing) -> Failing:
        if failing.recipe is None:
            return failing
        self.best = failing
        self._isolate()
        # A length at which ones fail stays true once the values have been simplified.
        if self._recipe.aspect not in SPECIAL_ASPECTS and not self._recipe.pinned:
            self._take(replace(self._recipe, fill=self.plain_fills()[0]))
        # A value that lies deep keeps its share of the length, so bisection would stop short of a threshold.
        name = self._recipe.fill.name
        if name.endswith(" deep") and (last := BY_NAME.get(name.replace(" deep", " last"))):
            self._take(replace(self._recipe, fill=last))
        while self.budget > 0:
            before = self.best
            self._sizes()
            self._options()
            if self.best is before:
                break
        return self.best

    @property
    def _recipe(self) -> Recipe:
        assert self.best.recipe is not None
        return self.best.recipe

    def _take(self, recipe: Recipe | None, *, salts: int = 1) -> bool:
        """Moves to a recipe if it is simpler and still fails, with these values or with others like them."""
        if recipe is None or (recipe.sketch is not self._recipe.sketch and not self._simpler(recipe)):
            return False
        for extra in range(1 if recipe.pinned else salts):
            if self.budget > 0 and (failing := self.attempt(replace(recipe, salt=recipe.salt + extra))):
                self.best = failing
                return True
        return False

    def _simpler(self, recipe: Recipe) -> bool:
        def weight(one: Recipe) -> tuple[int, int, int]:
            picks = [value for choice, value in one.sketch.trace.values() if choice.options]
            return one.sketch.draft.elements, sum(picks), sum(one.sketch.sizes.values())

        on_topic = {
            "empty": 0 in recipe.sketch.sizes.values(),
            "layout": bool(recipe.laid_out()),
            "broadcast": any(choice.broadcasts and value for choice, value in recipe.sketch.trace.values()),
        }
        new, old = weight(recipe), weight(self._recipe)
        return on_topic.get(recipe.aspect, True) and (
            new < old or (new[1] < old[1] and new[0] <= 2 * old[0] + 8)
        )

    def _isolate(self) -> None:
        """An elementwise fault that follows the values shows again in an array of those values alone."""
        case, mismatch, recipe = self.best.case, self.best.finding.mismatch, self._recipe
        if recipe.target == EVERY:
            any(self._take(replace(recipe, target=i)) for i in range(min(len(case.tensors), 5)))
        if not recipe.sketch.draft.elementwise or mismatch.got is None or mismatch.wrong is None:
            return
        if not mismatch.claim and case.later is None:
            shape, at = mismatch.got.shape, mismatch.wrong[0]
            if np.broadcast_shapes(*(tensor.shape for tensor in case.tensors)) == shape:
                pinned = tuple(np.broadcast_to(case.tensors[i], shape).flat[at] for i in case.data)
                self._take(replace(self._recipe, pinned=pinned))

    def _options(self) -> None:
        for name in list(self._recipe.sketch.trace):
            choice, value = self._recipe.sketch.trace.get(name, (None, 0))
            if choice is not None and choice.options:
                any(self._take(r, salts=2) for i in range(min(value, 4)) for r in self._with_option(name, i))

    def _with_option(self, name: str, index: int) -> Iterator[Recipe | None]:
        recipe = self._recipe
        plain = self.changed(recipe, {name: index})
        yield plain
        # The option may take away the axis that is long; then another has to carry its length.
        if plain and (
            lost := [v for k, v in recipe.sketch.sizes.items() if k not in plain.sketch.sizes and v != 1]
        ):
            for other, size in plain.sketch.sizes.items():
                yield self.changed(recipe, {name: index, other: size * int(np.prod(lost))})

    def _sizes(self) -> None:
        sizes = self._recipe.sketch.sizes
        least = {name: self._recipe.sketch.trace[name][0].least for name in sizes}
        longest = max(sizes, key=sizes.__getitem__, default=None)
        # Most faults need one size at most.
        rest = {name: least[name] for name, size in sizes.items() if size and name != longest}
        self._take(self.changed(self._recipe, rest), salts=2)
        for name in sorted(sizes, key=sizes.__getitem__, reverse=True):
            if name in self._recipe.sketch.trace:
                self._size(name, least[name])
        # A fault that follows the number of elements is clearest with all of them on one axis.
        sizes = self._recipe.sketch.sizes
        long = [name for name, size in sizes.items() if size > 1]
        if len(long) > 1 and (product := prod(sizes[name] for name in long)) > 8:
            for keep in sorted(long, key=sizes.__getitem__, reverse=True)[:2]:
                merged = self.changed(self._recipe, dict.fromkeys(long, 1) | {keep: product})
                if merged and self._merge(merged, keep):
                    break

    def _merge(self, merged: Recipe, name: str) -> bool:
        small = merged.sketch.draft.elements <= self._recipe.sketch.draft.elements
        if small and self.budget > 0 and (failing := self.attempt(merged)):
            self.best = failing
            self._size(name, 1)
            return True
        return False

    def _size(self, name: str, least: int) -> None:
        """Short lengths first, since a fault need not be monotone in the length; then bisection."""

        def size() -> int:
            return self._recipe.sketch.sizes.get(name, 0)

        low = least - 1
        for length in (*range(least, 6), *(2**power + step for power in range(3, 21) for step in (0, 1))):
            if length >= size() or self._take(
                self.changed(self._recipe, {name: length}), salts=3 if length < 4 else 1
            ):
                break
            low = length
        while low + 1 < size() and self.budget > 0:
            # A threshold is often the length at which the fault was found.
            middle = size() - 1 if size() & (size() - 2) == 1 else (low + size()) // 2
            if not self._take(self.changed(self._recipe, {name: middle})):
                low = middle

    def simplify_values(self, failing: Failing) -> Failing:
        """Replaces what it can with ones, keeping a value of the kind that the aspect is about."""
        case, recipe = failing.case, failing.recipe
        if recipe is None or recipe.sketch.draft.avoid or recipe.layout in layouts.REPEATING:
            return failing

        def special(one: Case) -> bool:
            return any(specials.holds(one.aspect, one.tensors[i]) for i in one.data)

        keep = case.aspect in SPECIAL_ASPECTS and special(case)
        spans = [(i, 0, case.tensors[i].size) for i in case.data if not recipe.sketch.draft.tensors[i].adjust]
        for i, start, stop in spans:
            values = failing.case.tensors[i].copy()
            part = values.reshape(-1)[start:stop]
            if self.budget <= 0:
                break
            if (part == 1).all():
                continue
            part[...] = 1
            simpler = failing.case.with_tensors(
                [*failing.case.tensors[:i], values, *failing.case.tensors[i + 1 :]]
            )
            self.budget -= 1 + values.size / ELEMENTS_PER_CALL
            if (not keep or special(simpler)) and (finding := self.fails(simpler)):
                failing = Failing(simpler, finding, recipe)
            elif stop - start > 1 and len(spans) < 48:
                spans += [(i, start, (start + stop) // 2), (i, (start + stop) // 2, stop)]
        return failing
