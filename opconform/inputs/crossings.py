"""Recipes in which two conditions meet. A kernel's fast path is often chosen by one and broken by another."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import replace
from math import prod
from typing import TYPE_CHECKING

import numpy as np

from opconform.dtypes import Array
from opconform.inputs.fills import ORDINARY, Fill
from opconform.inputs.paints import Canvas, constant, stream
from opconform.inputs.recipe import EVERY, Recipe
from opconform.inputs.shapes import LONG, SHORT, Choices

if TYPE_CHECKING:
    from opconform.inputs.enumerator import Enumerator

# Past two blocks of 4096.
BLOCKS, PAST_A_BYTE = 2**13 + 35, 2**8 + 5
# Two lengths that differ in their numbers of tiles, up to tiles of 128 and of 64.
TILES, SMALL_TILES = (2**7 + 69, PAST_A_BYTE), (2**6 + 3, 2**7 + 5)
COMBINATIONS = 96


def _cancelling(c: Canvas) -> Array:
    """Whole numbers whose partial sums grow far beyond their total, so a rounded one shows in the result."""
    values = np.array(abs(c.draw("signs")), c.dtype)
    half = c.rows(values).shape[-1] // 2
    c.rows(values)[..., half:] *= -1
    return c.folded(values)


CANCELLING = Fill("precision", "terms that cancel late", _cancelling, "fc", "rows", others=constant(1))
EIGHTHS = Fill("values", "multiples of 1/8", stream("eighths"), "f")


def crossings(e: "Enumerator") -> Iterator[Recipe]:
    yield from _options_at_length(e)
    yield from _broadcasts(e)
    yield from _pairs_of_sizes(e)
    if e.effort.thorough:
        yield from _sizes_at_each_rank(e)
        yield from _switches(e)
        yield from _many_options(e)
        yield from _thresholds(e)
        yield from _laid_out_options(e)
        yield from _empty_broadcasts(e)
        yield from _lone_sizes(e)
        yield from _least_transposed(e)


def _options_at_length(e: "Enumerator") -> Iterator[Recipe]:
    """An attribute, its default above all, may select the path that splits a long row into blocks."""
    if e.elementwise:
        return
    options = [{}, *e.shapes.options()]
    if e.effort.accumulates and (e.half or e.effort.thorough) and e.kind in "fc":
        for sketch in e.sketches("precision", [e.shapes.anchor(BLOCKS, option) for option in options]):
            yield Recipe("precision", sketch, CANCELLING, sketch.draft.lead or 0)
    if e.effort.accumulates and e.kind in "iu":
        for sketch in e.sketches("extremes", [e.largest]):
            yield from (
                Recipe("extremes", sketch, fill) for fill in e.named("extremes", ["the highest value"])
            )
    if not e.effort.thorough:
        few = [one for one in options[1:] if all(e.shapes.survey[name][0].most in (1, 2) for name in one)]
        yield from _large(e, [e.shapes.sized(option, BLOCKS, 1) for option in few])
    else:
        # An option may make the result large, and a large one may come from a pool of buffers.
        long = [e.shapes.anchor(LONG, option) for option in options]
        large = [one for one in e.sketches("state", long) if np.prod(one.draft.result or ()) >= LONG]
        yield from (Recipe("state", sketch) for sketch in large[:1])
        nans = e.named("nan", ["a NaN deep", "a negative NaN in most rows"])
        for sketch in e.sketches("nan", long):
            yield from (Recipe("nan", sketch, fill) for fill in nans if sketch.draft.data)


def _broadcasts(e: "Enumerator") -> Iterator[Recipe]:
    """Equal sizes let an operand fit the wrong axis, and a shortcut may skip one that sets the shape."""
    manners = e.shapes.options(broadcasts=True)
    square = e.shapes.alike(3, vary=False, volume=2**12) or {}
    settings = [e.shapes.anchor(SHORT, square | manner) for manner in manners]
    if e.effort.thorough and e.elementwise:
        options = [option for option in e.shapes.options() if "rank" not in option]
        settings += [e.shapes.anchor(SHORT, a | b) for a, b in itertools.product(options, manners)]
    for sketch in e.sketches("broadcast", settings):
        if any(choice.broadcasts and value for choice, value in sketch.trace.values()):
            yield Recipe("broadcast", sketch)
    # A scalar zero invites a shortcut that forgets what it meets.
    for aspect, name in (("nan", "NaN against zeros"), ("inf", "infinity against zeros")):
        for sketch in e.sketches(aspect, [e.shapes.anchor(SHORT, manner) for manner in manners]):
            sizes = [np.prod(sketch.draft.tensors[i].shape) for i in sketch.draft.data]
            if sizes and min(sizes) == 1:
                yield from (
                    Recipe(aspect, sketch, fill, int(np.argmax(sizes))) for fill in e.named(aspect, [name])
                )


def _large(e: "Enumerator", settings: Iterable[Choices | None]) -> Iterator[Recipe]:
    """Large cases, with values under which a lost term shows."""
    signs = e.named("values", ["random signs"]) if e.effort.accumulates else []
    for sketch in e.sketches("large", settings):
        if sketch.draft.elements <= 2**18:
            yield Recipe("large", sketch, signs[0] if signs else ORDINARY)


def _laid_out(e: "Enumerator", settings: Iterable[Choices | None], *layouts: str) -> Iterator[Recipe]:
    for sketch, layout in itertools.product(e.sketches("layout", settings), layouts):
        if (recipe := Recipe("layout", sketch, target=EVERY, layout=layout)).laid_out():
            yield recipe


def _pairs_of_sizes(e: "Enumerator") -> Iterator[Recipe]:
    """Each pair of sizes spans several tiles, and not as many of them. Among many, two-way options switch."""
    names = [choice.name for choice, context in e.shapes.sizes() if not context]
    many, thorough = len(names) > 3, e.effort.thorough
    if e.shapes.usual is None or not (thorough or (e.effort.accumulates and not many)):
        return
    switched = {c.name: 1 - value for c, value in e.shapes.picks() if many and len(c.options or ()) == 2}
    small = e.shapes.usual.choices | dict.fromkeys(names, 1 if many else 3) | switched
    lengths = TILES if thorough else SMALL_TILES
    pairs = itertools.combinations(names, 2) if many or not thorough else itertools.permutations(names, 2)
    yield from _large(e, [small | dict(zip(pair, lengths, strict=True)) for pair in pairs])


def _sizes_at_each_rank(e: "Enumerator") -> Iterator[Recipe]:
    """The rank decides which axis a size is, and whether there is such an axis at all."""
    if e.elementwise:
        return
    for rank in (option for option in e.shapes.options() if list(option) == ["rank"]):
        for choice, context in e.shapes.sizes():
            if not choice.long:
                yield from _large(e, e.shapes.ladder(choice, context | rank, [PAST_A_BYTE]))
    for choice, context in e.shapes.sizes():
        yield from _laid_out(e, e.shapes.ladder(choice, context, [37]) if context else [], "reversed")


def _switches(e: "Enumerator") -> Iterator[Recipe]:
    """Kernels are instantiated for each combination of flags and optional tensors."""
    flags = [choice.name for choice, _ in e.shapes.picks() if choice.is_flag and choice.most][:4]
    ways = itertools.product((0, 1), repeat=len(flags)) if len(flags) > 1 else ()
    settings = [e.shapes.anchor(SHORT, dict(zip(flags, way, strict=True))) for way in ways]
    for aspect, name in (
        ("values", "ordinary values"),
        ("nan", "a NaN deep"),
        ("subnormal", "subnormals against large values"),
    ):
        for fill, sketch in itertools.product(e.named(aspect, [name]), e.sketches(aspect, settings)):
            targets = range(min(len(sketch.draft.data), 6) if fill.others else 1)
            yield from (Recipe(aspect, sketch, fill, target) for target in targets)


def _many_options(e: "Enumerator") -> Iterator[Recipe]:
    """Every combination of the options, or triples of them where there are too many."""
    picks = [choice for choice, _ in e.shapes.picks() if not choice.broadcasts and choice.name != "rank"]
    ranges = {choice.name: range(len(choice.options or ())) for choice in picks}
    if len(ranges) < 2:
        return
    settings: Iterable[Choices | None]
    if prod(map(len, ranges.values())) <= COMBINATIONS:
        ways = itertools.product(*ranges.values())
        settings = [e.shapes.anchor(SHORT, dict(zip(ranges, way, strict=True))) for way in ways]
    else:
        settings = e.shapes.pairs(COMBINATIONS, of=3)
    yield from (Recipe("values", sketch) for sketch in e.sketches("values", settings))


def _thresholds(e: "Enumerator") -> Iterator[Recipe]:
    """A formula may change at a round number, which an attribute may set."""
    numeric = [name for name, (c, _) in e.shapes.survey.items() if float in map(type, c.options or ())]
    options = [{}, *(option for option in e.shapes.options() if option.keys() & numeric)]
    settings = [e.shapes.sized(option, LONG, 1) for option in options] if e.kind == "f" else []
    yield from (Recipe("values", sketch, EIGHTHS) for sketch in e.sketches("values", settings))


def _laid_out_options(e: "Enumerator") -> Iterator[Recipe]:
    """The path of one option, or of one way to broadcast, may be the only one that assumes a layout."""
    manners = [e.shapes.anchor(SHORT, manner) for manner in e.shapes.options(broadcasts=True)]
    yield from _laid_out(e, [*e.options, *manners], "transposed", "sliced")


def _empty_broadcasts(e: "Enumerator") -> Iterator[Recipe]:
    """A length of 1 broadcasts to 0, which the larger of two lengths is not."""
    zeros = [{choice.name: 0} for choice, context in e.shapes.sizes() if choice.empty and not context]
    manners = e.shapes.options(broadcasts=True)
    settings = [e.shapes.anchor(SHORT, manner | zero) for manner, zero in itertools.product(manners, zeros)]
    yield from (Recipe("empty", one) for one in e.sketches("empty", settings) if 0 in one.sizes.values())


def _lone_sizes(e: "Enumerator") -> Iterator[Recipe]:
    """Each size while all others are 1, where kernels collapse their axes and each element decides."""
    sizes = [] if e.elementwise else e.shapes.sizes()
    yield from _large(e, [e.shapes.sized(at, PAST_A_BYTE, 1, name=size.name) for size, at in sizes])


def _least_transposed(e: "Enumerator") -> Iterator[Recipe]:
    """Beside axes of length 1, strides no longer tell one layout from another."""
    ones = {choice.name: 1 for choice, _ in e.shapes.sizes()}
    settings = [e.shapes.anchor(SHORT, option | ones) for option in ({}, *e.shapes.options())]
    # So few elements may be symmetric by chance.
    fills = e.named(
        "values", ["ordinary values", "widely spread values", "negative values", "positive values"]
    )
    for recipe in _laid_out(e, settings, "transposed"):
        if recipe.reorders():
            yield from (replace(recipe, fill=fill) for fill in fills)
