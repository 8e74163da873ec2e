"""Faults that depend on the values: specials, sentinels, lost bits, integers and ties."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from opconform import dtypes as dt
from opconform.audit.call import Answer, Call, Change, Results
from opconform.audit.fault import (
    Fault,
    Inject,
    When,
    data,
    length,
    longer_than,
    on_parts,
    reads,
    required,
    rows,
    writes,
)
from opconform.audit.witnesses import is_elementwise
from opconform.case import Case
from opconform.dtypes import Array, Format
from opconform.spec import Op

Parts = Callable[[Array, Format], Any]


def _floats(
    group: str, name: str, aspect: str, inject: Inject, when: When | None = None, **more: Any
) -> Fault:
    fault = Fault(group, name, tuple(aspect.split()), inject, **{"kinds": "fc", **more})
    return replace(fault, when=when) if when else fault


def _both_ways(group: str, name: str, aspect: str, function: Parts, **more: Any) -> Iterator[Fault]:
    yield _floats(group, f"{name} in inputs", aspect, reads(on_parts(function)), **more)
    yield _floats(group, f"{name} in outputs", aspect, writes(on_parts(function)), **more)


def _computes(op: Op, dtype: str) -> bool:
    return op.accuracy.arithmetic


def _may_compare(op: Op, dtype: str) -> bool:
    """A running maximum goes along an axis or over a window, and a plain sum has none."""
    return bool({"axis", "kernel_size"} & set(op.attributes)) and not op.accuracy.accumulates


def _no_nan(x: Array) -> Array:
    return np.where(np.isnan(x), np.zeros_like(x), x)


def _no_nan_in(part: Callable[[int], slice]) -> Change:
    def change(x: Array) -> Array:
        along = rows(x)[..., part(length(x))]
        along[...] = _no_nan(along)
        return x

    return change


def _optional_without_nan(call: Call) -> Results:
    return call.reading(_no_nan, set(call.case.data) - set(required(call.case)))


def _nan_spreads(y: Array) -> Array:
    return np.full_like(y, np.nan) if np.isnan(y).any() else y


def _specials() -> Iterator[Fault]:
    group = "NaN and infinity"
    yield from _both_ways(group, "drops NaN", "nan", lambda x, f: _no_nan(x))
    yield from _both_ways(group, "clamps inf", "inf", lambda x, f: np.clip(x, -f.max, f.max))
    for name, past, part in (
        ("in the vector body", 32, lambda n: slice(n - n % 32)),
        ("in the tail", 32, lambda n: slice(n - n % 32, n)),
        ("in the first element", 0, lambda n: slice(1)),
        ("late in a long row", 4096, lambda n: slice(1024, n)),
    ):
        yield _floats(group, f"drops NaN {name}", "nan", reads(_no_nan_in(part)), longer_than(past))
    yield _floats(
        group, "drops NaN in the last operand", "nan", lambda c: c.reading(_no_nan, required(c.case)[-1:])
    )
    yield _floats(
        group, "drops NaN in optional tensors", "nan", _optional_without_nan, lambda c: c.form.keywords
    )
    negative = on_parts(lambda x, f: np.where(np.isnan(x) & np.signbit(x), 0, x))
    yield _floats(group, "drops NaN whose sign is set", "nan", reads(negative))
    yield _floats(group, "lets NaN leak into other outputs", "nan", writes(_nan_spreads))
    yield _floats(group, "makes 0 of 0 * inf and inf - inf", "inf", writes(_no_nan))
    yield _floats(group, "makes NaN of inf", "inf", reads(on_parts(lambda x, f: x + 0 * x)))
    yield _floats(
        group, "reads -inf as inf", "inf", reads(on_parts(lambda x, f: np.where(np.isinf(x), np.inf, x)))
    )


def _starting_at(name: str, aspect: str, kinds: str, sign: int, start: Callable[[Array], Any]) -> Fault:
    """A running maximum, or with a negative `sign` a minimum, whose first value can win."""

    def inject(call: Call) -> Results:
        axis = call.case.form.attrs.get("axis")

        def change(x: Array) -> Array:
            if x.size > 1:
                along = x.swapaxes(axis if isinstance(axis, int) and -x.ndim <= axis < x.ndim else -1, -1)
                beaten = (along < start(x) if sign > 0 else along > start(x)).all(axis=-1)
                along[beaten] = start(x)
            return x

        return call.reading(change)

    return Fault("sentinel", f"starts a {name}", (aspect,), inject, kinds=kinds, suits=_may_compare)


def _sentinels() -> Iterator[Fault]:
    def top(x: Array) -> float:
        return dt.format_of(x.dtype).max

    yield _starting_at("maximum at 0", "values", "if", 1, lambda x: 0)
    yield _starting_at("minimum at 0", "values", "iuf", -1, lambda x: 0)
    yield _starting_at("maximum at -1e4", "extremes", "f", 1, lambda x: -1e4)
    yield _starting_at("minimum at 1e4", "extremes", "f", -1, lambda x: 1e4)
    yield _starting_at("maximum at the lowest float", "inf", "f", 1, lambda x: -top(x))
    yield _starting_at("minimum at the highest float", "inf", "f", -1, top)
    yield _starting_at("maximum at -MAX", "extremes", "i", 1, lambda x: -np.iinfo(x.dtype).max)


def _in_band(low: float, high: float) -> Parts:
    """Off by 1% between two powers of the format's largest value."""
    return lambda x, f: np.where((f.max**low <= abs(x)) & (abs(x) < f.max**high), 0.99 * x, x)


def _unstable() -> Iterator[Fault]:
    def unstable(name: str, aspect: str, inject: Inject) -> Fault:
        return _floats("unstable formula", name, aspect, inject, suits=_computes)

    def beside_one(x: Array, f: Format) -> Array:
        return np.where(abs(x) < 1, np.rint(x / f.u) * f.u, x)

    yield from _both_ways("unstable formula", "cancels against 1", "precision", beside_one, suits=_computes)
    for limit in (10, 80):
        clamp = on_parts(lambda x, f, c=limit: np.where(np.isinf(x), x, np.clip(x, -c, c)))  # type: ignore[misc]
        yield unstable(f"clamps arguments to {limit}", "precision", reads(clamp))
    overflows = on_parts(lambda x, f: np.where(x * x > f.max, x * np.inf, x))
    underflows = on_parts(lambda x, f: np.where(x * x < f.s, 0 * x, x))
    yield unstable("overflows in a square", "extremes", reads(overflows))
    yield unstable("underflows in a square", "extremes", reads(underflows))
    for name, low, high in (("high", 0.6, 0.61), ("low", -0.71, -0.7)):
        fault = unstable(f"is wrong in one {name} binade", "extremes", reads(on_parts(_in_band(low, high))))
        yield replace(fault, suits=is_elementwise)
    for name, low, high in (("large", 0.15, 0.4), ("small", -0.4, -0.15)):
        yield unstable(
            f"is wrong at {name} scales", "extremes precision", reads(on_parts(_in_band(low, high)))
        )


def _bits(kept: Callable[[Format], int], rounding: Change = np.rint) -> Parts:
    def function(x: Array, f: Format) -> Array:
        fraction, exponent = np.frexp(x)
        return np.asarray(np.ldexp(rounding(np.ldexp(fraction, kept(f))), exponent - kept(f)))

    return function


def _narrower(f: Format) -> int:
    """float32 for float64, TF32 or float16 for float32, and three bits fewer for a half type."""
    return {53: 24, 24: 11}.get(f.p, f.p - 3)


def _truncated(call: Call) -> Results:
    results = call.right()
    for y, expected in zip(results, call.answer.unrounded.each, strict=True):
        if dt.kind(y.dtype) == "f":
            y[...] = _bits(lambda f: f.p, np.trunc)(
                expected.value.astype(dt.wide(y.dtype)), dt.format_of(y.dtype)
            )
    return results


def _narrow_partial_sums(call: Call) -> Results:
    """By linearity: each block of the longest input alone, with the running total kept in few bits."""
    i = max(call.case.data, key=lambda i: length(call.tensors[i]))
    x = call.tensors[i]
    narrow = on_parts(_bits(lambda f: min(f.p, _narrower(f)) if f.p > 11 else f.p))
    totals = offsets = call.reading(np.zeros_like, [i])
    for block in np.array_split(np.arange(length(x)), 4):
        alone = np.zeros_like(x, order="C")
        rows(alone)[..., block] = rows(x)[..., block]
        parts = call.right([*call.tensors[:i], alone, *call.tensors[i + 1 :]])
        totals = [narrow(np.array(t + (p - o))) for t, p, o in zip(totals, parts, offsets, strict=True)]
    return totals


def _narrow() -> Iterator[Fault]:
    group, aspects = "narrow intermediate", "precision values"
    narrower = on_parts(_bits(_narrower))
    yield from _both_ways(group, "keeps a narrower type's bits", aspects, _bits(_narrower))
    yield _floats(group, "loses 7 bits", aspects, writes(on_parts(_bits(lambda f: f.p - 7))))
    yield _floats(group, "rounds toward zero", aspects, _truncated, kinds="f", suits=_computes)
    yield _floats(
        group, "narrows the last operand", aspects, lambda c: c.reading(narrower, required(c.case)[-1:])
    )
    yield _floats(group, "narrows inputs on its vector path", aspects, reads(narrower), longer_than(32))
    yield _floats(
        group,
        "keeps partial sums in a narrow type",
        "precision",
        _narrow_partial_sums,
        longer_than(4),
        suits=lambda op, dtype: op.accuracy.accumulates,
    )


def _via_float(x: Array) -> Array:
    through: Array = x.astype(np.float64 if x.itemsize == 8 else np.float32)
    # A conversion out of range would be wrong by more than the fault itself.
    return np.where(abs(through) < np.iinfo(x.dtype).max, through.astype(x.dtype), x)


def _indices(case: Case) -> list[int]:
    return [i for i, x in enumerate(case.tensors) if i not in case.data and x.dtype.kind in "iu"]


def _integers() -> Iterator[Fault]:
    def integer(group: str, name: str, inject: Inject, kinds: str = "iu") -> Fault:
        return Fault(group, name, ("extremes",), inject, kinds=kinds)

    def indexed(name: str, aspect: str, change: Change) -> Fault:
        return Fault("integer edge", name, (aspect,), lambda c: c.reading(change, _indices(c.case)), _indices)

    yield integer("integer via float", "takes inputs through a float", reads(_via_float))
    yield integer("integer via float", "takes outputs through a float", writes(_via_float, "iu"))
    yield integer("integer edge", "reads 32 bits", reads(lambda x: x.astype(np.int32)))
    yield integer("integer edge", "writes 32 bits", writes(lambda y: y.astype(np.int32), "iu"))
    yield integer(
        "integer edge", "takes MIN for -MAX", reads(lambda x: x + (x == np.iinfo(x.dtype).min)), "i"
    )
    yield integer("integer edge", "takes MAX for MAX - 1", reads(lambda x: x - (x == np.iinfo(x.dtype).max)))
    yield indexed("clamps negative indices", "values", lambda x: np.maximum(x, 0))
    yield indexed("holds indices in 8 bits", "large", lambda x: np.where(x > 0, x.astype(np.uint8), x))
    yield indexed("holds indices in 16 bits", "large", lambda x: np.where(x > 0, x.astype(np.uint16), x))


def _skips_zeros(call: Call) -> Results:
    """Whatever meets an operand of zeros counts as finite."""
    return call.reading(lambda x: np.where(np.isfinite(x), x, np.ones_like(x)))


def _rewrites() -> Iterator[Fault]:
    group = "unsafe rewrite"

    def beside_zeros(case: Case) -> bool:
        return len(case.data) > 1 and any(x.size and not x.any() for x in data(case))

    def scalars(case: Case) -> list[int]:
        return [i for i in case.data if case.tensors[i].size == 1 and any(x.size > 1 for x in data(case))]

    def inverted(call: Call) -> Results:
        return call.reading(lambda x: 1 / (1 / x), scalars(call.case))

    yield from _both_ways(group, "loses -0", "zeros", lambda x, f: x + 0)
    yield from _both_ways(group, "flushes subnormals", "subnormal", lambda x, f: x * (abs(x) >= f.tiny))
    yield _floats(group, "skips an operand of zeros", "nan inf", _skips_zeros, beside_zeros, suits=_computes)
    yield _floats(
        group,
        "inverts a scalar operand",
        "broadcast extremes",
        inverted,
        scalars,
        kinds="f",
        suits=is_elementwise,
    )


def _breaking_ties(sign: int) -> Inject:
    """Equal elements are told apart by their place, too slightly to reorder any others."""

    def inject(call: Call) -> Results:
        def nudged(x: Array) -> Array:
            place = sign * np.arange(x.size).reshape(x.shape) / max(x.size, 1)
            return np.asarray(
                x.astype(np.float64) + 2.0**-30 * place * (abs(x.astype(np.float64)) + 2.0**-140)
            )

        case = replace(call.case, dtype=dt.FLOAT64, tensors=call.case.map_data(nudged))
        pairs = zip(call.right(), Answer(call.op, case).results, strict=True)
        return [b if a.dtype == b.dtype == np.int64 and a.shape == b.shape else a for a, b in pairs]

    return inject


def _last_repeat_wins(call: Call) -> Results:
    indices = call.tensors[_indices(call.case)[0]]
    last = np.zeros(indices.size, bool)
    last[indices.size - 1 - np.unique(indices.ravel()[::-1], return_index=True)[1]] = True
    for i in call.case.data[::-1]:
        x = call.tensors[i]
        for axis in range(x.ndim - indices.ndim + 1):
            if x.shape[axis : axis + indices.ndim] == indices.shape:
                kept = last.reshape(indices.shape + (1,) * (x.ndim - axis - indices.ndim))
                return call.reading(lambda x, kept=kept: np.where(kept, x, np.zeros_like(x)), [i])  # type: ignore[misc]
    return call.right()


def _ties() -> Iterator[Fault]:
    group = "ties and repeats"
    for sign, which in ((1, "later"), (-1, "earlier")):
        for past, aspect, where in ((1, "values", ""), (256, "large", " in long rows")):
            yield Fault(
                group,
                f"takes the {which} of equals for the greater{where}",
                (aspect,),
                _breaking_ties(sign),
                longer_than(past),
                kinds="f",
                suits=lambda op, dtype: op.accuracy.indices,
            )
    yield Fault(
        group,
        "lets repeated indices overwrite",
        ("values",),
        _last_repeat_wins,
        _indices,
        suits=lambda op, dtype: op.accuracy.accumulates,
    )


FAULTS = (*_specials(), *_sentinels(), *_unstable(), *_narrow(), *_integers(), *_rewrites(), *_ties())
