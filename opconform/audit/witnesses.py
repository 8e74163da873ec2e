"""Inputs that show whether a fault changes a result at all.

They share only the operator's input family with a plan. Their choices and values come from here, so that
a gap in the enumerator or in the fills does not hide itself.
"""

import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from math import prod
from random import Random
from typing import Any

import numpy as np
from numpy.random import Generator

from opconform import dtypes as dt
from opconform.case import Case, Regime
from opconform.dtypes import Array
from opconform.inputs.draft import Draft
from opconform.inputs.fills import Fill
from opconform.inputs.layouts import LAYOUTS
from opconform.inputs.narrowing import Narrowing
from opconform.inputs.paints import Canvas, Paint
from opconform.inputs.recipe import EVERY, Recipe
from opconform.inputs.sketch import Sketch, Sketcher, replaying
from opconform.inputs.source import Choice
from opconform.spec import Op

# Calls of small shapes for each aspect.
SMALL = 36
# The gate promises lengths to 2**17 for a flat or reduced size, and past 2**9 for the others.
LENGTHS = ((9, 40), (63, 63), (130, 250), (256, 256), (300, 513))
LONG_LENGTHS = ((1100, 2000), (4200, 9000), (66000, 70000))
VOLUME = 2**19


def _painter(values: Callable[[Generator, Canvas], Any], *, fold: bool = True) -> Paint:
    """`values` gives real values of the canvas's shape. A complex tensor takes two sets of them."""

    def paint(c: Canvas) -> Array:
        rng, part = np.random.default_rng([c.seed, c.salt, c.operand]), dt.real_part(c.dtype)
        parts = [np.broadcast_to(values(rng, c), c.tensor.shape) for _ in range(1 + (part != c.dtype))]
        stacked = np.stack(parts, axis=-1)
        if part.kind in "bu" and stacked.dtype.kind == "f":
            stacked = stacked > 0 if part.kind == "b" else abs(stacked)
        painted = np.array(np.ascontiguousarray(stacked, part).view(c.dtype)[..., 0])
        return c.folded(painted) if fold else painted

    return paint


def _normal(rng: Generator, c: Canvas) -> Array:
    return np.asarray(rng.standard_normal(c.tensor.shape) * (1 if dt.is_inexact(c.dtype) else 5))


def _signs(rng: Generator, c: Canvas) -> Array:
    return np.asarray(rng.choice([-1.0, 1.0], c.tensor.shape))


def _spread(low: Callable[[dt.Format], float], high: Callable[[dt.Format], float], sign: int = 0) -> Paint:
    """Magnitudes whose logarithm is uniform."""

    def values(rng: Generator, c: Canvas) -> Any:
        f = dt.format_of(c.dtype)
        return (sign or _signs(rng, c)) * np.exp(rng.uniform(np.log(low(f)), np.log(high(f)), c.tensor.shape))

    return _painter(values)


def _sprinkled(special: Callable[[Canvas], Sequence[Any]], *, fold: bool = False) -> Paint:
    """Some of the special values, from a few to all, among ordinary values or zeros."""

    def values(rng: Generator, c: Canvas) -> Any:
        shape, listed = (
            c.tensor.shape,
            np.array(special(c), np.float64 if dt.is_inexact(c.dtype) else c.dtype),
        )
        share = rng.choice([2 / prod(shape), 0.1, 0.5, 1, *([0, 0] if c.operands > 1 else [])])
        ordinary = np.asarray(_normal(rng, c) * (rng.random() > 0.2)) + 0.0
        ordinary = c.folded(ordinary) if listed.dtype.kind == "f" else abs(ordinary).astype(c.dtype)
        return np.where(rng.random(shape) < share, rng.choice(rng.choice(listed, 2), shape), ordinary.real)

    return _painter(values, fold=fold)


def _limits(c: Canvas) -> list[Any]:
    if dt.is_inexact(c.dtype):
        return [dt.format_of(c.dtype).max, -dt.format_of(c.dtype).max]
    return [np.iinfo(c.dtype).min, np.iinfo(c.dtype).max]


def _any_bits(rng: Generator, c: Canvas) -> Any:
    return rng.integers(*_limits(c), c.tensor.shape, c.dtype)  # type: ignore[call-overload]


def _subnormals(c: Canvas) -> list[float]:
    return [dt.format_of(c.dtype).tiny * share for share in (0.75, -0.5, 0.125, -0.03125)]


ORDINARY, SIGNS = _painter(_normal), _painter(_signs)
REGIMES: dict[Paint, Regime] = {ORDINARY: "typical", SIGNS: "signs"}
OFFSETS = (_painter(lambda rng, c: rng.choice([-700, 90, 700]) + _normal(rng, c)),)
_FEW = _painter(lambda rng, c: rng.integers(-1, 3, c.tensor.shape) * 1.0)
_ONE_SIGN = [_painter(lambda rng, c, s=s: s * (1 + abs(_normal(rng, c)))) for s in (1, -1)]  # type: ignore[misc]
_PAINTS: dict[str, Sequence[Paint]] = {
    "values": (ORDINARY, _FEW, ORDINARY, *_ONE_SIGN),
    "large": (SIGNS, _FEW),
    "precision": (ORDINARY, _spread(lambda f: f.u**0.75, lambda f: 1), _spread(lambda f: 1, lambda f: 120)),
    "nan": (_sprinkled(lambda c: [np.nan, -np.nan]),),
    "inf": (_sprinkled(lambda c: [np.inf, -np.inf]),),
    "zeros": (_sprinkled(lambda c: [-0.0, -0.0, 0.0]),),
    "subnormal": (_sprinkled(_subnormals, fold=True),),
    "extremes": (
        _spread(lambda f: f.tiny, lambda f: f.max / 2),
        _spread(lambda f: f.tiny, lambda f: f.tiny**0.5),
        *(_spread(lambda f: f.max**0.5, lambda f: f.max / 2, sign) for sign in (1, -1)),
        _sprinkled(_limits, fold=True),
    ),
}
_INTEGER_EXTREMES = (_painter(_any_bits), _sprinkled(_limits))


def spiking(where: Callable[[int], Any], past: int) -> tuple[Paint, ...]:
    """A maximum, a minimum, a lone zero or a lone non-zero at `where(length)` of the longest axis."""

    def spike(scale: int, peak: int) -> Paint:
        def values(rng: Generator, c: Canvas) -> Array:
            x = np.asarray(scale * _signs(rng, c) * rng.uniform(1, 2, c.tensor.shape) + 0.0)
            if (n := max(c.tensor.shape, default=0)) > past:
                x.swapaxes(x.ndim - 1 - x.shape[::-1].index(n), -1)[..., where(n)] = peak
            return np.asarray(x + 9 if c.dtype.kind == "u" and peak < 0 else x)

        return _painter(values)

    return SIGNS, spike(1, 9), spike(1, -9), spike(1, 0), spike(0, 1)


def _sketcher(op: Op, dtype: str) -> Sketcher:
    return Sketcher(op.generator, np.dtype(dtype), Narrowing())


def _random_sketch(sketcher: Sketcher, aspect: str, rng: Random, sizes: Mapping[str, int]) -> Sketch | None:
    """Random options, and small sizes but for those given."""

    def decide(choice: Choice) -> int:
        if choice.options is not None:
            return rng.randrange(len(choice.options)) if aspect == "broadcast" or not choice.broadcasts else 0
        return sizes.get(
            choice.name, choice.least + rng.randrange(2 if max(sizes.values(), default=0) > 99 else 6)
        )

    def promised(sketch: Sketch) -> bool:
        within = all(n <= LENGTHS[-1][1] or sketch.trace[name][0].long for name, n in sketch.sizes.items())
        # Nor does it promise the product of two such sizes along one axis.
        longest = max((n for tensor in sketch.draft.tensors for n in tensor.shape), default=0)
        within &= longest < 1000 or any(n > LENGTHS[-1][1] for n in sketch.sizes.values())
        return within and max(prod(sketch.sizes.values()), sketch.draft.elements) <= VOLUME

    for _ in range(8):
        if (
            (sketch := sketcher.sketch(aspect, decide))
            and set(sizes) <= set(sketch.sizes)
            and promised(sketch)
        ):
            return sketch
    return None


@cache
def _choices(sketcher: Sketcher) -> dict[str, Choice]:
    rng = Random(1)
    sketches = filter(None, (_random_sketch(sketcher, "broadcast", rng, {}) for _ in range(24)))
    return {name: choice for sketch in sketches for name, (choice, _) in sketch.trace.items()}


def broadcasts(op: Op, dtype: str) -> bool:
    return any(choice.broadcasts for choice in _choices(_sketcher(op, dtype)).values())


@cache
def _simplest(op: Op, dtype: str) -> Draft | None:
    sketch = _sketcher(op, dtype).sketch("values", replaying({}))
    return sketch.draft if sketch else None


def is_elementwise(op: Op, dtype: str) -> bool:
    draft = _simplest(op, dtype)
    return draft is not None and draft.elementwise


def simplest_attrs(op: Op, dtype: str) -> dict[str, Any]:
    draft = _simplest(op, dtype)
    return dict(draft.form.attrs) if draft else {}


def _sizes(sketcher: Sketcher, aspect: str, rng: Random) -> list[dict[str, int]]:
    """For each call, the sizes that are not small."""
    sizes = [choice for choice in _choices(sketcher).values() if choice.options is None]
    if aspect == "empty":
        return [{choice.name: 0} for choice in sizes if choice.empty] * 2
    if aspect == "large":
        ladder = [{c.name: rng.randint(*span)} for c in sizes for span in LENGTHS + LONG_LENGTHS * c.long]
        pairs = [{c.name: rng.randint(17, 40) for c in rng.sample(sizes, 2)} for _ in sizes[1:]]
        return sorted(ladder + pairs, key=lambda given: prod(given.values()))
    longer = [{c.name: rng.randint(*span)} for c in sizes if c.long for span in ((40, 250), (4200, 5000))]
    vector = [{c.name: rng.randint(33, 70)} for c in sizes]
    return [{}] * (SMALL if aspect != "state" else 6) + vector + longer * 2


def _invalid(op: Op, case: Case, rng: Random) -> Iterator[Case]:
    """One axis, index or length too far, where the reference refuses that."""
    suspects = [replace(case, form=case.form._replace(attrs=case.form.attrs | {"axis": 9}))] * (
        "axis" in case.form.attrs
    )
    for i, x in enumerate(case.tensors[:4]):
        changed = [np.full_like(x, 99)] if i not in case.data and x.dtype.kind in "iu" else []
        if x.ndim and x.size:
            axis = rng.randrange(x.ndim)
            changed.append(np.concatenate([x, x.take([0], axis)], axis))
        suspects += [case.with_tensors([*case.tensors[:i], y, *case.tensors[i + 1 :]]) for y in changed]
    for suspect in suspects:
        try:
            suspect.form.call(op.reference, suspect.tensors)
        except (ValueError, IndexError):
            yield replace(suspect, validity="invalid")
        except NotImplementedError:
            continue


def witnesses(op: Op, dtype: str, aspect: str, seed: int, paints: Sequence[Paint] = ()) -> Iterator[Case]:
    """Valid calls with the kind of shapes and values that `aspect` is about, from small to large."""
    sketcher = _sketcher(op, dtype)
    rng = Random(seed * 2**32 + zlib.crc32(aspect.encode()))
    if not dt.is_inexact(sketcher.dtype) and aspect in _PAINTS:
        plain = aspect in ("values", "large")
        paints = paints or (_PAINTS[aspect] if plain else _INTEGER_EXTREMES if dtype != "bool" else ())
    paints = paints or (_PAINTS.get(aspect) if dt.is_inexact(sketcher.dtype) else None) or (ORDINARY,)
    for turn, sizes in enumerate(_sizes(sketcher, aspect, rng)[: 6 if aspect == "errors" else None]):
        sketch = _random_sketch(sketcher, "values" if aspect == "errors" else aspect, rng, sizes)
        if sketch is None:
            continue
        layouts: list[Any] = rng.sample(list(LAYOUTS), 2) if aspect == "layout" else [None]
        for paint in paints if aspect == "large" else [paints[turn % len(paints)]]:
            fill = Fill(aspect, "a witness", paint, regime=REGIMES.get(paint, "any"))
            for layout in layouts:
                case = Recipe(aspect, sketch, fill, EVERY, layout, rng.getrandbits(31)).build(
                    sketcher.dtype, seed
                )
                yield from _invalid(op, case, rng) if aspect == "errors" else [case]
