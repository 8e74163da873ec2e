"""Recipes that Hypothesis draws: combinations that the enumerator does not list."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import hypothesis
from hypothesis import strategies as st

from opconform.inputs import layouts
from opconform.inputs.enumerator import Enumerator
from opconform.inputs.fills import ORDINARY
from opconform.inputs.recipe import Recipe
from opconform.inputs.sketch import Sketcher
from opconform.inputs.source import Choice
from opconform.names import DEFAULT_ASPECTS, VALUE_ASPECTS

EXAMPLES = {0: 16, 1: 300, 2: 1000}
# The product of a drawn case's sizes stays near this.
VOLUME = 2**12
ASPECTS = [*(a for a in DEFAULT_ASPECTS if a != "examples"), "values", "values", "layout", "large"]


class Drawn(NamedTuple):
    aspect: str
    choices: dict[str, int]
    # Picks the fill or the layout, and the operand.
    variant: int


@lru_cache(maxsize=256)
def _draw(sketcher: Sketcher, seed: int, level: int) -> list[Drawn]:
    drawn = []
    bit = st.booleans()

    @st.composite
    def recipes(draw: st.DrawFn) -> Drawn | None:
        # Hypothesis mixes constants from the imported modules into its integers, and caches them on disk.
        # Booleans are free of both, so the seed alone decides the cases and no file is written.
        def number(bits: int) -> int:
            return sum(draw(bit) << i for i in range(bits))

        aspect = ASPECTS[number(4)]
        room = VOLUME * (16 if aspect == "large" else 1)

        def decide(choice: Choice) -> int:
            nonlocal room
            if choice.options is not None:
                fixed = choice.broadcasts and aspect != "broadcast"
                return 0 if fixed else number((len(choice.options) - 1).bit_length())
            if aspect == "empty" and choice.empty and draw(bit):
                return 0
            bits = min(2 + number(3) if aspect == "large" else 3, room.bit_length() - 1)
            size = choice.least + number(bits)
            room = max(2, room // max(size, 1))
            return size

        variant = number(7)
        sketch = sketcher.sketch(aspect, decide)
        return sketch and Drawn(aspect, sketch.choices, variant)

    @hypothesis.seed(seed)
    @hypothesis.settings(
        max_examples=EXAMPLES[level],
        phases=[hypothesis.Phase.generate],
        database=None,
        deadline=None,
        backend="hypothesis",
        verbosity=hypothesis.Verbosity.quiet,
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    @hypothesis.given(recipes())
    def collect(recipe: Drawn | None) -> None:
        if recipe is not None:
            drawn.append(recipe)

    collect()
    return drawn


def explore(lead: Sketcher, enumerator: Enumerator, seed: int) -> Iterator[Recipe]:
    """Choices are drawn once for a family, in its lead dtype, and replayed in the enumerator's own."""
    for aspect, choices, variant in _draw(lead, seed, enumerator.effort.level):
        suitable = enumerator.fills(aspect) if aspect in VALUE_ASPECTS else [ORDINARY]
        sketch = enumerator.shapes.sketch(aspect, choices)
        if sketch is None or not suitable:
            continue
        broadcasts = any(choice.broadcasts and value for choice, value in sketch.trace.values())
        layout = list(layouts.LAYOUTS)[variant % len(layouts.LAYOUTS)] if aspect == "layout" else None
        recipe = Recipe(aspect, sketch, suitable[variant % len(suitable)], variant // 32, layout)
        on_topic = {"empty": 0 in sketch.sizes.values(), "broadcast": broadcasts, "layout": recipe.laid_out()}
        if on_topic.get(aspect, True):
            yield recipe
