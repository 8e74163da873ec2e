"""What a shrunk failure depends on, found by changing one thing at a time."""

from dataclasses import dataclass, field, replace
from typing import Any

from opconform.inputs.fills import ORDINARY
from opconform.inputs.recipe import Recipe
from opconform.names import VALUE_ASPECTS
from opconform.shrinker import Failing, Shrinker
from opconform.spec import Op

# Below this, a length is what any fault needs in order to show, not a threshold.
NOTABLE_LENGTH = 5
# The aspects whose cases are ordinary ones but for their values, their layout or the calls that follow.
_DRESSED = (*VALUE_ASPECTS[1:], "layout", "state")


@dataclass
class Diagnosis:
    # Each completes "Wrong ...".
    conditions: list[str] = field(default_factory=list)
    # The attributes among those conditions.
    attrs: dict[str, Any] = field(default_factory=dict)
    # The failure needs nothing of what its aspect is about.
    incidental: bool = False


def diagnose(op: Op, failing: Failing, shrinker: Shrinker) -> Diagnosis:
    """Every condition is one whose removal was seen to make the case pass."""
    found, recipe = Diagnosis(), failing.recipe
    if recipe is None:
        return found

    def passes(other: Recipe | None) -> bool:
        return other is not None and not any(
            shrinker.attempt(replace(other, salt=other.salt + i)) for i in (0, 1)
        )

    if recipe.layout and passes(replace(recipe, layout=None)):
        names = failing.case.form.names(op.signature)
        found.conditions.append(
            f"only when {' and '.join(names[i] for i in failing.case.layouts)} is {recipe.layout}"
        )
    plain = replace(recipe, fill=ORDINARY, pinned=None)
    if recipe.aspect in VALUE_ASPECTS and recipe.fill is not ORDINARY and passes(plain):
        found.conditions.append(
            f"with {_VALUES.get(recipe.aspect, recipe.fill.name)}, not with ordinary values"
        )
    if recipe.aspect in _DRESSED and failing.finding.mismatch.stage == "first" and not found.conditions:
        undressed = replace(plain, layout=None)
        found.incidental = failing.finding.aspect == recipe.aspect and not passes(undressed)
    settings = failing.case.form.settings(op.signature)
    for name, (choice, value) in recipe.sketch.trace.items():
        if choice.options is None:
            if value == 0 and choice.empty and passes(shrinker.changed(recipe, {name: 1})):
                found.conditions.append(f"only when the {name} is 0")
            elif value >= NOTABLE_LENGTH and (threshold := _threshold(recipe, name, value, shrinker)):
                found.conditions.insert(0, threshold)
        elif value and passes(shrinker.changed(recipe, {name: 0})):
            found.conditions.append(_option(op, name, choice.options[value], settings))
            if name in settings and isinstance(settings[name], str | bool):
                found.attrs[name] = settings[name]
    return found


_VALUES = {"nan": "NaN", "inf": "an infinity", "zeros": "signed zeros", "subnormal": "subnormals"}


def _option(op: Op, name: str, option: Any, settings: dict[str, Any]) -> str:
    if name in op.signature.optional_tensors:
        return f"only when {name} is given"
    if name in settings:
        return f"when {name}={settings[name]!r}"
    if isinstance(option, bool):
        return f"{'with' if option else 'without'} {name}"
    return f"with {name}: {option}" if isinstance(option, str) else f"when the {name} is {option}"


def _threshold(recipe: Recipe, name: str, length: int, shrinker: Shrinker) -> str | None:
    """A length is a threshold if the one before it passes on any values, not by the luck of these."""
    shorter = shrinker.changed(recipe, {name: length - 1}) or shrinker.changed(recipe, {name: length // 2})
    if shorter is None or (before := shorter.sketch.sizes.get(name, length)) >= length:
        return None
    others = [replace(shorter, salt=recipe.salt + i) for i in range(3)]
    others += [replace(shorter, fill=fill, pinned=None) for fill in shrinker.plain_fills()]
    if any(map(shrinker.attempt, others)):
        return None
    if not any(shrinker.attempt(replace(recipe, salt=recipe.salt + i)) for i in (1, 2, 3)):
        return None
    longer = [shrinker.changed(recipe, {name: other}) for other in (length + 1, 2 * before)]
    if all(
        other is None or shrinker.attempt(other) or shrinker.attempt(replace(other, salt=other.salt + 1))
        for other in longer
    ):
        return f"once the {name} passes {before}: {before} is right, {length} is wrong"
    return f"when the {name} is {length}, though {before} and some longer ones are right"
