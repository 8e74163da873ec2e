"""Recipes in which two conditions meet. A kernel's fast path is often chosen by one and broken by another."""

import itertools
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from opconform.dtypes import Array
from opconform.inputs.fills import ORDINARY, Fill
from opconform.inputs.paints import Canvas, constant
from opconform.inputs.recipe import Recipe
from opconform.inputs.shapes import LONG, SHORT

if TYPE_CHECKING:
    from opconform.inputs.enumerator import Enumerator

# Past two blocks of 4096, and past one tile of 128.
BLOCKS, TILES = 2**13 + 35, 2**7 + 69


def _cancelling(c: Canvas) -> Array:
    """Whole numbers whose partial sums grow far beyond their total, so a rounded one shows in the result."""
    values = np.array(abs(c.draw("signs")), c.dtype)
    half = c.rows(values).shape[-1] // 2
    c.rows(values)[..., half:] *= -1
    return c.folded(values)


CANCELLING = Fill("precision", "terms that cancel late", _cancelling, "fc", "rows", others=constant(1))


def crossings(e: "Enumerator") -> Iterator[Recipe]:
    yield from _options_at_length(e)
    yield from _broadcasts(e)
    if e.effort.thorough:
        yield from _pairs_of_sizes(e)


def _options_at_length(e: "Enumerator") -> Iterator[Recipe]:
    """An attribute, its default above all, may select the path that splits a long row into blocks."""
    if e.elementwise:
        return
    options = [{}, *e.shapes.options()]
    half = e.kind == "f" and e.shapes.dtype.itemsize == 2
    if e.effort.accumulates and (half or e.effort.thorough) and e.kind in "fc":
        for sketch in e.sketches("precision", [e.shapes.anchor(BLOCKS, option) for option in options]):
            yield Recipe("precision", sketch, CANCELLING, sketch.draft.lead or 0)
    if e.effort.accumulates and e.kind in "iu":
        for sketch in e.sketches("extremes", [e.largest]):
            yield from (
                Recipe("extremes", sketch, fill) for fill in e.named("extremes", ["the highest value"])
            )
    if e.effort.thorough:
        nans = e.named("nan", ["a NaN deep", "a negative NaN in most rows"])
        for sketch in e.sketches("nan", [e.shapes.anchor(LONG, option) for option in options]):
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


def _pairs_of_sizes(e: "Enumerator") -> Iterator[Recipe]:
    """With many sizes, not all can be large at once. Each pair is, with every two-way option switched."""
    names = [choice.name for choice, context in e.shapes.sizes() if not context]
    if len(names) < 4 or e.shapes.usual is None:
        return
    picks = e.shapes.usual.trace.items()
    switched = {name: 1 - value for name, (choice, value) in picks if len(choice.options or ()) == 2}
    small = e.shapes.usual.choices | dict.fromkeys(names, 1) | switched
    settings = [small | {a: TILES, b: TILES + 2} for a, b in itertools.combinations(names, 2)]
    for sketch in e.sketches("large", settings):
        if sketch.draft.elements <= 2**17:
            signs = e.named("values", ["random signs"]) if e.effort.accumulates else []
            yield Recipe("large", sketch, signs[0] if signs else ORDINARY)
