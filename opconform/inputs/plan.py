"""The plan of a cell: its cases in order, for one kernel's limits."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import zip_longest
from typing import Any

import numpy as np

from opconform import dtypes as dt
from opconform.case import Case
from opconform.dtypes import DType
from opconform.inputs import opt_in
from opconform.inputs.draft import Tensor, call
from opconform.inputs.enumerator import Effort, Enumerator
from opconform.inputs.explorer import explore
from opconform.inputs.narrowing import Narrowing
from opconform.inputs.recipe import Recipe
from opconform.inputs.sketch import Sketcher
from opconform.names import ASPECTS
from opconform.spec import Example, Op

# A recipe can be shrunk. A finished case cannot.
Step = Recipe | Case


@dataclass(frozen=True)
class Limits:
    """What the kernel and its device can take."""

    narrowing: Narrowing
    aspects: Collection[str]
    layouts: Collection[str]
    supports: Callable[[str], bool]
    # The most distinct shapes, for a backend that compiles for each.
    budget: int | None = None
    # The compiler specialises on ranks and on the types of attributes, not on their values.
    by_rank: bool = False
    # The cell has the kernel's lead dtype.
    leads: bool = False


@dataclass(frozen=True)
class _Generated:
    recipes: list[Recipe]
    # What a budget keeps first: short, vector-width and largest.
    anchors: list[Recipe]


@lru_cache(maxsize=64)
def _kept(*key: object) -> dict[DType | None, _Generated]:
    """By dtype, or under None where the family never asks which one it is."""
    return {}


def _generated(sketcher: Sketcher, lead: DType, effort: Effort, seed: int) -> _Generated:
    """Shared by every operator that has this input family, and by dtypes that it does not tell apart."""
    dtype = sketcher.dtype
    kept = _kept(sketcher.family, sketcher.narrowing, dt.kind(dtype), dt.is_half(dtype), lead, effort, seed)
    if not (generated := kept.get(None) or kept.get(dtype)):
        generated = _generate(sketcher, lead, effort, seed)
        kept[dtype if sketcher.heeds_dtype else None] = generated
    return generated


def _generate(sketcher: Sketcher, lead: DType, effort: Effort, seed: int) -> _Generated:
    enumerator = Enumerator(sketcher, effort)
    recipes = [*enumerator.recipes(), *explore(replace(sketcher, dtype=lead), enumerator, seed)]
    recipes = [
        Recipe(r.aspect, r.sketch, r.fill, r.target, r.layout, seed * 7919 + 2 * i)
        for i, r in enumerate(recipes)
    ]
    settings = (*enumerator.anchors[:2], enumerator.largest)
    anchors = [enumerator.shapes.sketch("values", choices) for choices in settings if choices is not None]
    return _Generated(recipes, [Recipe("values", sketch) for sketch in anchors if sketch])


def _types(value: Any) -> Any:
    return tuple(map(_types, value)) if isinstance(value, tuple) else type(value)


def _signature(recipe: Recipe, by_rank: bool) -> Any:
    """What a compiler specialises on."""
    draft = recipe.sketch.draft
    options = [value for name, value in recipe.sketch.choices.items() if "dtype" in name]
    if by_rank:
        ranks, types = [len(t.shape) for t in draft.tensors], _types(tuple(draft.form.attrs.values()))
        return repr((ranks, types, draft.form.keywords, recipe.laid_out(), options))
    return repr(([t.shape for t in draft.tensors], draft.form, recipe.laid_out(), options))


def _settings(recipe: Recipe) -> set[tuple[str, int]]:
    """The choices that give an attribute its value, or decide whether an optional tensor is passed."""
    form = recipe.sketch.draft.form
    return {
        (name, value)
        for name, (choice, value) in recipe.sketch.trace.items()
        if choice.options and (name in form.attrs or choice.is_flag)
    }


def _other_settings(recipes: list[Recipe], kept: list[Recipe]) -> Iterator[Recipe]:
    """Few small cases that between them give each attribute the values that it lacks in `kept`."""
    seen = set[tuple[str, int]]().union(*(_settings(one) for one in kept if one.aspect == "values"))
    small = [one for one in recipes if one.aspect == "values" and 4 < one.sketch.draft.elements < 2**11]
    offers = [(_settings(one), one) for one in small]
    while offers := [(new, one) for offered, one in offers if (new := offered - seen)]:
        new, best = max(offers, key=lambda offer: (len(offer[0]), offer[1].sketch.draft.elements))
        seen |= new
        yield best


def _within_budget(recipes: list[Recipe], first: list[Recipe], limits: Limits) -> list[Recipe]:
    """The anchors, then from each aspect in turn the signature that serves the most cases.

    In the lead dtype every value of an attribute is tried, and the smallest transposed input, whatever the
    budget.
    """
    budget, by_rank = limits.budget or 0, limits.by_rank
    signatures = [_signature(recipe, by_rank) for recipe in recipes]
    anchors = dict.fromkeys(_signature(recipe, by_rank) for recipe in first)
    uses = Counter(signatures)
    usual = {repr(recipe.sketch.draft.form) for recipe in first}
    queues: defaultdict[str, dict[Any, tuple[int, int]]] = defaultdict(dict)
    for recipe, signature in zip(recipes, signatures, strict=True):
        if signature not in anchors:
            name = recipe.aspect if recipe.aspect in ("layout", "empty", "broadcast", "large") else "sizes"
            if name == "sizes" and repr(recipe.sketch.draft.form) not in usual:
                name = "attrs"
            queues[name][signature] = (-len(recipe.laid_out()), -uses[signature])
    attrs, broadcast, layout, *others = (
        sorted(queues[name], key=queues[name].__getitem__)
        for name in ("attrs", "broadcast", "layout", "empty", "large", "sizes")
    )
    # Other attributes and other operands that broadcast take two turns, since they change the code that runs.
    turns = zip_longest(attrs[::2], broadcast[::2], layout, attrs[1::2], broadcast[1::2], *others)
    order = dict.fromkeys([*anchors, *(s for turn in turns for s in turn if s is not None)])
    kept = set(list(order)[: max(budget, len(anchors))])

    def chosen() -> list[Recipe]:
        return [recipe for recipe, signature in zip(recipes, signatures, strict=True) if signature in kept]

    if limits.leads:
        kept |= {_signature(recipe, by_rank) for recipe in _other_settings(recipes, chosen())}
        transposed = sorted(filter(Recipe.reorders, recipes), key=lambda one: one.sketch.draft.elements)
        kept |= {_signature(recipe, by_rank) for recipe in transposed[: 0 if by_rank else 1]}
    return chosen()


def example_case(example: Example, dtype: DType) -> Case | None:
    """The example in `dtype`, if that holds its values exactly."""
    tensors: list[dt.Array] = []

    def tensor(value: Any) -> Any:
        if isinstance(value, list):
            return [tensor(item) for item in value]
        if not isinstance(value, np.ndarray):
            return value
        tensors.append(value)
        return Tensor(value.shape)

    draft = call(
        *[tensor(arg) for arg in example.args], **{name: tensor(v) for name, v in example.kwargs.items()}
    )
    cast = [t.astype(dtype) for t in tensors]
    if all(np.array_equal(c.astype(np.complex128), t) for c, t in zip(cast, tensors, strict=True)):
        return Case("examples", dtype, draft.form, cast, draft.data)
    return None


def _examples(op: Op, dtype: DType, limits: Limits) -> Iterator[Case]:
    narrowing = limits.narrowing
    for example in op.examples:
        case = example_case(example, dtype)
        if case is None or (limits.budget is not None and example.dtype != dtype.name):
            continue
        settings = case.form.settings(op.signature)
        for name in op.signature.optional_tensors:
            settings[name] = settings[name] or None
        if (
            all(
                settings[name] in values or (not settings[name] and False in values)
                for name, values in narrowing.attrs
            )
            and (narrowing.ranks is None or case.tensors[0].ndim in narrowing.ranks)
            and not narrowing.misfits(call(*(Tensor(t.shape) for t in case.tensors)))
        ):
            yield case


def _opt_in(op: Op, recipes: list[Recipe], dtype: DType, seed: int, limits: Limits) -> Iterator[Case]:
    plain = {
        id(r.sketch): r for r in reversed(recipes) if r.aspect == "values" and r.fill.regime == "typical"
    }
    first = [r for r in recipes if r is plain.get(id(r.sketch))]
    # What is invalid depends on the options, so each of them gets a small call of its own.
    seen: set[tuple[str, int]] = set()
    for place, recipe in enumerate(first):
        case = recipe.build(dtype, seed)
        picks = {(name, value) for name, (choice, value) in recipe.sketch.trace.items() if choice.options}
        new = limits.leads and recipe.sketch.draft.elements < 2**10 and not picks <= seen
        if "errors" in limits.aspects and (place == 0 or new):
            seen |= picks
            yield from opt_in.invalid(case, op.reference)
        if "promotion" in limits.aspects and place < 2:
            yield from opt_in.promoted(case, recipe.sketch.draft, limits.supports)


def make(op: Op, sketcher: Sketcher, limits: Limits, seed: int, level: int) -> list[Step]:
    """The steps by aspect, and within one from small to large, so that the first failure is small."""
    dtype, rule = sketcher.dtype, op.accuracy
    effort = Effort(level, level > 0 or limits.leads, rule.arithmetic, rule.accumulates)
    generated = _generated(sketcher, np.dtype(op.lead_dtype), effort, seed)
    recipes = [
        recipe
        for recipe in generated.recipes
        if recipe.aspect in limits.aspects and (recipe.layout is None or recipe.layout in limits.layouts)
    ]
    if limits.budget is not None:
        recipes = _within_budget(recipes, generated.anchors, limits)
    steps: list[Step] = [*sorted(recipes, key=lambda recipe: recipe.sketch.draft.elements)]
    if "examples" in limits.aspects:
        steps += _examples(op, dtype, limits)
    if "errors" in limits.aspects or "promotion" in limits.aspects:
        steps += _opt_in(op, generated.recipes, dtype, seed, limits)
    return sorted(steps, key=lambda step: ASPECTS.index(step.aspect))
