"""The recipes that every run visits: each way in which kernels go wrong, for any input family."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from opconform import dtypes as dt
from opconform.inputs import fills, layouts
from opconform.inputs.crossings import crossings
from opconform.inputs.fills import BY_NAME, ORDINARY, Fill
from opconform.inputs.recipe import EVERY, Recipe
from opconform.inputs.shapes import LONG, SHORT, VECTOR, Choices, Shapes
from opconform.inputs.sketch import Sketch, Sketcher
from opconform.names import VALUE_ASPECTS

# The fills that also meet every option, and the longest arrays.
KEY_FILLS = {
    "values": ("ordinary values", "negative values", "few distinct values"),
    "precision": ("a spread of six", "a spread of six, densely", "a mean of 256", "many magnitudes"),
    "nan": ("a negative NaN in most rows", "every combination with NaN"),
    "inf": ("nothing but -inf", "an infinity deep", "every combination with inf"),
    "zeros": ("zeros of both signs",),
    "subnormal": ("subnormals", "subnormals against large values"),
    "extremes": ("every binade", "the lowest value", "huge values", "both limits", "boundary values"),
}


@dataclass(frozen=True)
class Effort:
    """How far a cell goes."""

    level: int
    # The whole ladder, and every pair of options: the lead dtype, or any dtype from level 1 up.
    thorough: bool
    # The accuracy rule is about arithmetic, and about accumulation in particular.
    arithmetic: bool
    accumulates: bool

    @property
    def largest(self) -> int:
        return 2**17 + 1


class Enumerator:
    def __init__(self, sketcher: Sketcher, effort: Effort) -> None:
        self.shapes = Shapes(sketcher, effort.thorough)
        self.effort = effort
        # All that the recipes may know of the dtype, since dtypes that agree in these share them.
        self.kind, self.half = dt.kind(sketcher.dtype), dt.is_half(sketcher.dtype)
        self.elementwise = self.shapes.elementwise
        self.anchors = [self.shapes.anchor(length) for length in (SHORT, VECTOR, LONG)]
        self.largest = self.shapes.anchor(effort.largest)
        self.options = [self.shapes.anchor(SHORT, option) for option in self.shapes.options()]

    def fills(self, aspect: str) -> tuple[Fill, ...]:
        return fills.suitable(aspect, self.kind, self.elementwise, self.effort.arithmetic)

    def recipes(self) -> Iterator[Recipe]:
        for aspect in VALUE_ASPECTS:
            yield from self._filled(aspect)
        yield from self._geometry()
        yield from self._empty()
        yield from self._broadcast()
        yield from self._layout()
        yield from self._large()
        yield from self._other_sizes()
        yield from crossings(self)
        roomy = [self.shapes.alike(1061, vary=False, volume=2**12)] * self.effort.thorough
        if self.effort.thorough:
            roomy += [self.shapes.anchor(VECTOR, option) for option in self.shapes.options()]
        for sketch in self.sketches("state", [*self.anchors, *roomy, *self.shapes.pairs(3)]):
            yield Recipe("state", sketch)

    def sketches(self, aspect: str, settings: Iterable[Choices | None]) -> Iterator[Sketch]:
        for choices in settings:
            if choices is not None and (sketch := self.shapes.sketch(aspect, choices)):
                yield sketch

    def named(self, aspect: str, names: Iterable[str]) -> list[Fill]:
        return [BY_NAME[name] for name in names if BY_NAME[name] in self.fills(aspect)]

    def _filled(self, aspect: str) -> Iterator[Recipe]:
        """Each fill at a short, a vector-width and a long shape, and the key ones with each option."""
        if not self.fills(aspect):
            return
        thorough, keys = self.effort.thorough, self.named(aspect, KEY_FILLS[aspect])
        turn = itertools.count()
        for place, sketch in enumerate(self.sketches(aspect, self.anchors)):
            operands = _operands(sketch)
            for fill in self.fills(aspect) if sketch.draft.data else [ORDINARY] * 2:
                each = fill.others is not None and (
                    place < 2 or (thorough and (fill in keys or aspect == "values"))
                )
                for target in operands if each else [operands[(next(turn) + place) % len(operands)]]:
                    yield Recipe(aspect, sketch, fill, target)
        # A one-pass variance hides inside the bound at long lengths, and a scalar loop runs at tiny ones.
        extra = [self.shapes.anchor(length) for length in ((1, 3, 301) if thorough else (3,))]
        for sketch in self.sketches(aspect, extra + self.options):
            for fill in keys:
                operands = _operands(sketch)
                each = thorough and fill.others is not None
                for target in operands if each else [operands[next(turn) % len(operands)]]:
                    yield Recipe(aspect, sketch, fill, target)
        if thorough:
            wide = [self.shapes.anchor(VECTOR, option) for option in self.shapes.options()]
            wide += [] if self.elementwise else [self.shapes.alike(37, vary=False, volume=2**12)]
            for sketch in self.sketches(aspect, wide):
                yield from (Recipe(aspect, sketch, fill) for fill in keys[:2])
        # The largest array holds every 16-bit value.
        if thorough or (aspect == "extremes" and self.elementwise and self.half):
            for sketch in self.sketches(aspect, [self.largest]):
                yield from (Recipe(aspect, sketch, fill) for fill in keys[: 1 + (aspect == "inf")])

    def _geometry(self) -> Iterator[Recipe]:
        """Options in pairs, and sizes that are all one or all equal."""
        many = 48 if self.effort.thorough else 14
        equal = [self.shapes.alike(n, vary=vary, volume=2**14) for n in (1, 3, 4) for vary in (False, True)]
        turn = itertools.cycle(self.named("values", KEY_FILLS["values"]))
        for sketch in self.sketches("values", self.shapes.pairs(many * (1 + 2 * self.effort.level)) + equal):
            yield Recipe("values", sketch)
            if not self.elementwise and (fill := next(turn)) is not ORDINARY:
                yield Recipe("values", sketch, fill)

    def _empty(self) -> Iterator[Recipe]:
        settings = []
        for choice, context in self.shapes.sizes():
            if choice.empty:
                zero = context | {choice.name: 0}
                settings.append(self.shapes.anchor(SHORT, zero))
                settings += [
                    self.shapes.anchor(SHORT, zero, vary=True) for _ in range(1 + 2 * self.effort.thorough)
                ]
                if self.effort.thorough and not context:
                    settings += [self.shapes.anchor(SHORT, option | zero) for option in self.shapes.options()]
                # An output too large for an allocator's cache of small blocks.
                if not context and (vector := self.anchors[1]):
                    settings.append(vector | zero)
        for sketch in self.sketches("empty", settings):
            if 0 in sketch.sizes.values():
                yield Recipe("empty", sketch)

    def _broadcast(self) -> Iterator[Recipe]:
        options = self.shapes.options(broadcasts=True)
        if not options:
            return
        short, vector = ([self.shapes.anchor(n, option) for option in options] for n in (SHORT, VECTOR))
        long = [self.shapes.anchor(LONG, option) for option in options if self.effort.thorough]
        mixed = self.shapes.pairs(24 if self.effort.thorough else 6, "broadcast")
        for sketch in self.sketches("broadcast", short + vector + long + mixed):
            yield Recipe("broadcast", sketch)
        # A kernel may rewrite the operation when one operand is a scalar.
        special = {
            "extremes": ("huge values", "minute values", "boundary values"),
            "zeros": KEY_FILLS["zeros"],
        }
        for aspect, names in (
            (special | {"nan": ("a NaN first",), "inf": ("every combination with inf",)}).items()
            if self.elementwise
            else ()
        ):
            for sketch in self.sketches(aspect, vector):
                for fill in self.named(aspect, names):
                    targets = _operands(sketch) if fill.others else [0]
                    yield from (Recipe(aspect, sketch, fill, target) for target in targets)

    def _layout(self) -> Iterator[Recipe]:
        ranks = [option for option in self.shapes.options() if list(option) == ["rank"]]
        settings = [self.anchors[0], self.anchors[1], *(self.shapes.anchor(SHORT, rank) for rank in ranks)]
        if self.effort.thorough:
            settings += [self.anchors[2], *self.shapes.pairs(6)]
        seen = set()
        for place, sketch in enumerate(self.sketches("layout", settings)):
            count = len(sketch.draft.tensors)
            alone = list(range(min(count, 5))) if count > 1 and place != 1 else []
            for layout, target in itertools.product(layouts.LAYOUTS, [*alone, EVERY]):
                recipe = Recipe("layout", sketch, target=target, layout=layout)
                again = (
                    (layout, target) in seen and place > 1 and (target != EVERY or not self.effort.thorough)
                )
                if recipe.laid_out() and not again:
                    seen.add((layout, target))
                    yield recipe

    def _large(self) -> Iterator[Recipe]:
        effort = self.effort
        settings: list[Choices | None] = [self.largest]
        largest = self.largest or {}
        for choice, context in self.shapes.sizes():
            top = (17 if choice.long else 9) + (2 if effort.level else 0)
            if effort.thorough and not context:
                lengths = [2**power + step for power in range(3, top + 1) for step in (-1, 0, 1)]
            else:
                lengths = [33, 256, 2**top + 1] if effort.thorough or not context else []
                lengths = [length for length in lengths if length != largest.get(choice.name)]
            settings += self.shapes.ladder(choice, context, lengths)
        volume = 2 ** (19 if effort.thorough else 14)
        volume = volume // 8 if self.elementwise else volume
        settings += [self.shapes.alike(261, vary=vary, volume=volume) for vary in (False, True)]
        if effort.thorough:
            settings += [self.shapes.alike(n, vary=True, volume=volume) for n in (16, 32, 64)]
            settings += [self.shapes.anchor(2**15 + 2**5 + 3, option) for option in self.shapes.options()]
        seen = set()
        for place, sketch in enumerate(self.sketches("large", settings)):
            if (key := tuple(sketch.choices.items())) not in seen:
                seen.add(key)
                lead = sketch.draft.lead or 0
                yield from (Recipe("large", sketch, fill, lead) for fill in self._decisive(place, sketch))

    def _other_sizes(self) -> Iterator[Recipe]:
        """The anchors stretch one size. Each of the others can have a vector path too."""
        if self.elementwise or not self.effort.thorough:
            return
        nans = self.named("nan", ("nothing but NaN", *KEY_FILLS["nan"]))
        for choice, context in self.shapes.sizes():
            if context or (self.anchors[1] or {}).get(choice.name) == VECTOR:
                continue
            settings = self.shapes.ladder(choice, context, [37, LONG] if choice.long else [37])
            for sketch in self.sketches("nan", settings):
                yield from (Recipe("nan", sketch, fill) for fill in nans if sketch.draft.data)
            for sketch in self.sketches("state", self.shapes.ladder(choice, context, [261, 1061])[-1:]):
                yield Recipe("state", sketch)
            for sketch in self.sketches("layout", settings[:1]):
                recipes = (
                    Recipe("layout", sketch, target=EVERY, layout=one) for one in ("transposed", "sliced")
                )
                yield from (recipe for recipe in recipes if recipe.laid_out())

    def _decisive(self, place: int, sketch: Sketch) -> list[Fill]:
        """Values under which a lost element changes the result, wherever it lies."""
        if self.elementwise or not sketch.draft.data:
            # Comparisons of several operands need ties. A ladder's rungs come in threes.
            turn = (place + place // 3) % (2 + (len(sketch.draft.data) > 1))
            names = [("positive values", "ordinary values", "few distinct values")[turn]]
            names += ["ordinary values", "negative values"] if sketch.draft.elements < 2**11 else []
        elif self.effort.accumulates and self.kind != "b":
            names = ["random signs", *(["all ones"] if place == 0 else [])]
            names += ["ordinary values"] if place == 0 or sketch.draft.elements < 2**13 else []
        else:
            names = ["the maximum last", "the minimum last"]
            spare = ["few distinct values", "the maximum deep", "ordinary values", "the maximum first"]
            if place == 0 and self.effort.thorough:
                names += [*spare, "the only zero last", "the only non-zero last"]
            elif place == 0 or sketch.draft.elements < 2**14:
                names.append(spare[place % 4])
            if self.effort.thorough and sketch.draft.elements < 2**12:
                names.append(("the only zero last", "the only non-zero last")[place % 2])
        suitable = [fill for name in dict.fromkeys(names) if self.kind in (fill := BY_NAME[name]).kinds]
        return suitable or [ORDINARY]


def _operands(sketch: Sketch) -> list[int]:
    """The data operands to put a special value into: of many, the first two and the last."""
    count = len(sketch.draft.data)
    return list(range(max(count, 1))) if count <= 6 else [0, 1, count - 1]
