"""The sketches that the enumerator visits: anchors, each option, pairs of options, ladders of lengths.

None of this depends on the run's seed, so neither does finding a fault at a boundary.
"""

import itertools
from collections.abc import Iterator, Mapping
from functools import cached_property
from math import prod
from random import Random

from opconform.inputs.sketch import Sketch, Sketcher, replaying
from opconform.inputs.source import Choice, Decide

Choices = dict[str, int]

# Odd, and past whole vectors and tiles, so that each has a body and a tail.
SHORT, VECTOR, LONG = 7, 67, 4099


class Shapes:
    """The choices that one family offers, and ways to set them."""

    def __init__(self, sketcher: Sketcher, thorough: bool) -> None:
        self._thorough = thorough
        self._sketcher = sketcher
        self._rng = Random(0)

    def sketch(self, aspect: str, choices: Mapping[str, int]) -> Sketch | None:
        return self._sketcher.sketch(aspect, replaying(choices))

    def _complete(
        self, forced: Mapping[str, int], *, vary: bool = False, aspect: str = "values"
    ) -> Sketch | None:
        """`forced`, small sizes that differ, and usual or random options."""
        for attempt in range(12):
            sizes = itertools.cycle((3, 2, 5, 4))
            # A restricted kernel may not support the usual options.
            decide = self._chooser(forced, sizes, vary or attempt > 0, aspect)
            if sketch := self._sketcher.sketch(aspect, decide):
                return sketch
        return None

    def _chooser(self, forced: Mapping[str, int], sizes: Iterator[int], vary: bool, aspect: str) -> Decide:
        def decide(choice: Choice) -> int:
            if choice.name in forced:
                return forced[choice.name]
            if choice.options is None:
                return self._rng.randint(choice.least, choice.least + 5) if vary else next(sizes)
            free = vary and (aspect == "broadcast" or not choice.broadcasts)
            return self._rng.randrange(len(choice.options)) if free else choice.usual

        return decide

    @cached_property
    def usual(self) -> Sketch | None:
        return self._complete({})

    def picks(self) -> list[tuple[Choice, int]]:
        """The choices among options that the usual call makes, each with the one that it takes."""
        return [pick for pick in self.usual.trace.values() if pick[0].options] if self.usual else []

    @cached_property
    def survey(self) -> dict[str, tuple[Choice, Choices]]:
        """Every choice, with the options that have to be forced for the family to ask for it."""
        found: dict[str, tuple[Choice, Choices]] = {}
        contexts: list[Choices] = [{}]
        for context in contexts:
            sketch = self._complete(context) if context else self.usual
            for name, (choice, _) in sketch.trace.items() if sketch else ():
                if name not in found:
                    found[name] = choice, context
                    if len(context) < 2:
                        contexts += [context | {name: i} for i in range(len(choice.options or ()))]
        return found

    def sizes(self) -> list[tuple[Choice, Choices]]:
        return [entry for entry in self.survey.values() if entry[0].options is None]

    def options(self, *, broadcasts: bool = False) -> list[Choices]:
        """Each option that is not the usual one, alone."""
        return [
            context | {choice.name: i}
            for choice, context in self.survey.values()
            for i in range(len(choice.options or ()))
            if choice.broadcasts == broadcasts and i != choice.usual
        ]

    def sized(
        self, forced: Choices, length: int, room: int, *, name: str | None = None, vary: bool = False
    ) -> Choices | None:
        """Size `name`, or the main one, at `length`, and the others sharing a product of at most `room`."""
        sketch = self._complete(forced, vary=vary)
        if sketch is None or (name is not None and name not in sketch.trace):
            return None
        sizes = [choice for choice, _ in sketch.trace.values() if choice.options is None]
        main = name or next((c.name for c in sizes if c.long), sizes[-1].name if sizes else "")
        if name is None and sizes and not sketch.trace[main][0].long:
            length = min(length, VECTOR if length <= LONG else 2**9 + 1)
        others = [choice for choice in sizes if choice.name != main]
        if vary:
            self._rng.shuffle(others)
        choices = sketch.choices | {main: length}
        cap = 5 if length <= SHORT or len(others) == 1 else 19 if length == VECTOR and name is None else 2**7
        for left, choice in zip(range(len(others), 0, -1), others, strict=True):
            share = min(cap, max(round(room ** (1 / left)), min(room, 2)))
            # Lengths that differ tell the axes apart.
            share -= share > 2 and share in (choices[c.name] for c in others[: len(others) - left])
            choices[choice.name] = share
            room = max(1, room // share)
        return choices | {key: value for key, value in forced.items() if key != main}

    def anchor(self, length: int, forced: Choices | None = None, *, vary: bool = False) -> Choices | None:
        if length == SHORT:
            sketch = self._complete(forced or {}, vary=vary)
            long = [name for name, (c, _) in sketch.trace.items() if c.long] if sketch else []
            return sketch and sketch.choices | dict.fromkeys(long[:1], SHORT) | (forced or {})
        room = 200 if length == VECTOR else self._rows(length)
        return self.sized(forced or {}, length, room if len(self.sizes()) > 1 else 1, vary=vary)

    def _rows(self, length: int) -> int:
        """How many rows of a long length to take. Lengths are where the time goes."""
        rows = 1 + (not self.elementwise)
        return rows + 1 + (length < LONG) if self._thorough and length <= LONG else rows

    @property
    def elementwise(self) -> bool:
        return bool(self.usual and self.usual.draft.elementwise)

    def alike(self, length: int, *, vary: bool, volume: int) -> Choices | None:
        """Every size at about `length`, or as near as `volume` allows. From 16 up they differ a little."""
        sketch = self._complete({}, vary=vary)
        if sketch is None or not (names := list(sketch.sizes)):
            return None
        length = max(min(length, 2), min(length, int(volume ** (1 / len(names)))))
        return sketch.choices | {name: length + (i % 3 if length > 15 else 0) for i, name in enumerate(names)}

    def pairs(self, most: int, aspect: str = "values", *, of: int = 2) -> list[Choices]:
        """Random settings, each kept only if it holds `of` options that no earlier one held together."""
        kept: list[Choices] = []
        seen: set[tuple[tuple[str, int], ...]] = set()
        misses = 0
        while len(kept) < most and misses < 8 and (sketch := self._complete({}, vary=True, aspect=aspect)):
            picks = [(name, value) for name, (choice, value) in sketch.trace.items() if choice.options]
            new = {*itertools.combinations(picks, of), *((pick,) for pick in picks)} - seen
            if new and prod(sketch.sizes.values()) <= 2**16:
                seen |= new
                kept.append(sketch.choices)
                misses = 0
            else:
                misses += 1
        return kept

    def ladder(self, choice: Choice, context: Choices, lengths: list[int]) -> list[Choices | None]:
        """One size at each of `lengths` while the others stay small, with usual and random options."""
        rungs: list[Choices | None] = []
        for length in lengths:
            room = max(1 + (length % 4 == 1), min(24, 2**12 // length))
            # Over a power of two with the usual options; under and at it with random ones. A family may cap
            # this size by the others, and then they have to be smaller.
            for share, vary in [(room, True)] * (length % 4 != 1) + [(room, False), (2, False), (1, False)]:
                rung = self.sized(context, length, share, name=choice.name, vary=vary)
                sketch = self.sketch("large", rung) if rung else None
                if sketch and sketch.sizes.get(choice.name, 0) >= length:
                    rungs.append(rung)
                    break
            else:
                # A restricted kernel's nearest length, where there is one.
                if choice.most is None or length <= choice.most:
                    rungs.append(self.sized(context, length, room, name=choice.name))
        return rungs
