"""The judge: a kernel's outputs against an operator's rule, by dtype, then shape, then values."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

import numpy as np

from opconform import dtypes as dt
from opconform.case import Case
from opconform.dtypes import Array
from opconform.errors import UsageError
from opconform.inputs.specials import holds
from opconform.judge.arithmetic import arithmetic
from opconform.judge.expected import AGREED, Comparison, Expected, admitting, at_indices, compare, spread
from opconform.judge.rule import Claim, Outputs, Reference, evaluate, widen
from opconform.masks import every, some
from opconform.spec import Op

Stage = Literal["first", "inputs", "kept", "second", "in place"]


@dataclass(frozen=True)
class Mismatch:
    """Something wrong with an output. With `wrong`, it is the values at those flat indices."""

    problem: str
    output: int = 0
    got: Array | None = None
    expected: Expected | None = None
    wrong: Array | None = None
    # The aspect that it belongs to, where that is not the case's own.
    aspect: str | None = None
    # It is about a property of the outputs, named by `problem`, rather than about one of them.
    claim: bool = False
    outputs: tuple[Array, ...] = ()
    # What showed it: the first call's result or its inputs, or one of the further calls under `state`.
    stage: Stage = "first"


@dataclass(slots=True)
class Verdict:
    mismatch: Mismatch | None = None
    # Whether anything was held to a bound, and how many output elements were.
    counts: bool = True
    judged: int = 0
    # Of the first output that has an allowance.
    comparison: Comparison = AGREED


def _as_computed(op: Op, case: Case) -> Case:
    """The case with its data in the dtype that the operator computes in."""
    if case.aspect == "promotion":
        case = replace(case, tensors=case.map_data(lambda x: x.astype(case.dtype)))
    named = case.form.attrs.get("dtype")
    if named is not None and op.accuracy.widens and dt.is_inexact(dtype := np.dtype(named)):
        form = case.form._replace(attrs=case.form.attrs | {"dtype": dt.wide(dtype)})
        case = replace(case, dtype=dtype, form=form, tensors=case.map_data(lambda x: x.astype(dtype)))
    return case


def _flushed(x: Array) -> Array:
    if not dt.is_inexact(x.dtype):
        return x
    parts = np.array(x).reshape(-1).view(dt.real_part(x.dtype))
    parts[abs(parts.astype(np.float64)) < dt.format_of(x.dtype).tiny] *= 0
    return parts.view(x.dtype).reshape(x.shape)


def _unexcused(plain: Mismatch | None, flushed: Mismatch) -> Mismatch | None:
    """Leaves out the elements that flushing explains, so that a message shows one that it does not."""
    if plain is None or plain.wrong is None or flushed.wrong is None or plain.claim or flushed.claim:
        return plain
    both = np.intersect1d(plain.wrong, flushed.wrong)
    return replace(plain, wrong=both) if both.size and plain.output == flushed.output else plain


class Expectation:
    """What an operator's rule demands of one case."""

    def __init__(
        self, op: Op, case: Case, profile: frozenset[str], reference: Reference | None = None
    ) -> None:
        self.op, self.profile, self._given = op, profile, case
        self.case = case = _as_computed(op, case)
        self.arithmetic = arithmetic(case.dtype, profile)
        self._is_alternative = reference is not None
        rule = op.accuracy
        self.outputs: Outputs = rule.expect(reference or op.reference, case, self.arithmetic)
        each = self.outputs.each
        for position in rule.indices:
            for expected in each if position < 0 else each[position : position + 1]:
                expected.is_index = True
        if op.undefined is not None:
            if (masks := evaluate(op.undefined, case)) is None:
                raise UsageError(f"`undefined` of {op.name} has to return a mask, not None.")
            for expected, mask in zip(
                each, masks if isinstance(masks, tuple) else [masks] * len(each), strict=True
            ):
                if some(mask):
                    expected.ignore(mask)
        for alternative in rule.alternatives:
            for position, expected in enumerate(each):
                other = partial(rule.expect, alternative, case, self.arithmetic)
                expected.admits.append(partial(_admitted_by, other, position))

    def judge(self, outputs: list[Array], many: bool) -> Verdict:
        verdict = self._judge(outputs, many)
        if verdict.mismatch is None and (mismatch := self._out_of_range(outputs)):
            return Verdict(mismatch)
        if verdict.mismatch is None or self._is_alternative:
            return verdict
        for reference in self.op.accuracy.whole_alternatives:
            other = Expectation(self.op, self._given, self.profile, reference).judge(outputs, many)
            if other.mismatch is None:
                return other
        if (
            "flush_subnormals" in self.profile
            and dt.is_inexact(self.case.dtype)
            and self._may_flush(verdict.mismatch)
        ):
            return self._with_flushing(outputs, many, verdict)
        return verdict

    def _out_of_range(self, outputs: list[Array]) -> Mismatch | None:
        """A half profile's bound can reach infinity, but a profile never excuses an overflow."""
        if self.arithmetic.compute.p >= 24 and self.arithmetic.accumulator.p >= 24:
            return None
        plain = None
        for position, (loose, output) in enumerate(zip(self.outputs.each, outputs, strict=True)):
            if not dt.is_inexact(output.dtype) or np.isfinite(output).all():
                continue
            lost = ~np.isfinite(output) & np.isfinite(dt.round_to(loose.value, output.dtype))
            if output.dtype.kind != "c":
                # Within a few roundings of the largest value, it is precision that decides.
                held = dt.format_of(output.dtype)
                outwards = np.where(output > 0, loose.value, -loose.value)
                lost &= ~(np.isinf(output) & (outwards > held.max * (1 - 8 * held.u)))
            if lost.any():
                plain = plain or Expectation(self.op, self._given, frozenset()).outputs.each
                wrong = compare(plain[position], output).wrong
                if (wrong := wrong[lost.ravel()[wrong]]).size:
                    aspect = loose.aspect and loose.aspect()
                    return Mismatch("Wrong", position, output, plain[position], wrong, aspect)
        return None

    def _may_flush(self, mismatch: Mismatch) -> bool:
        """The sign of a zero is lost only where a subnormal is flushed."""
        if mismatch.aspect != "zeros" or mismatch.expected is None or mismatch.wrong is None:
            return True
        subnormal = any(holds("subnormal", self.case.tensors[i]) for i in self.case.data)
        return subnormal or bool(mismatch.expected.value.ravel()[mismatch.wrong].all())

    def _with_flushing(self, outputs: list[Array], many: bool, failed: Verdict) -> Verdict:
        """Subnormal inputs may read as zero, and subnormal results may be zero."""
        case = replace(self._given, tensors=self._given.map_data(_flushed))
        for reference in (self.op.reference, *self.op.accuracy.whole_alternatives):
            flushed = Expectation(self.op, case, self.profile, reference)
            for expected, unflushed in zip(flushed.outputs.each, self.outputs.each, strict=False):
                if unflushed.value.shape == expected.value.shape:
                    expected.admits += [admitting(unflushed), _underflows(expected), _underflows(unflushed)]
                expected.signed_zero = False
            for candidate in (outputs, list(map(_flushed, outputs))):
                if (verdict := flushed._judge(candidate, many)).mismatch is None:
                    return replace(verdict, comparison=AGREED)
                if reference is self.op.reference and candidate is outputs:
                    failed = replace(failed, mismatch=_unexcused(failed.mismatch, verdict.mismatch))
        return failed

    def _judge(self, outputs: list[Array], many: bool) -> Verdict:
        each = self.outputs.each
        if mismatch := self._structure(outputs, many):
            return Verdict(mismatch)
        verdict, signs = Verdict(), None
        for position, (expected, output) in enumerate(zip(each, outputs, strict=True)):
            comparison = compare(expected, output)
            if comparison.wrong.size:
                aspect = expected.aspect and expected.aspect()
                wrong = Mismatch("Wrong", position, output, expected, comparison.wrong, aspect)
                return Verdict(wrong, comparison=comparison)
            if comparison.wrong_sign.size:
                signs = Mismatch(
                    "A zero has the wrong sign", position, output, expected, comparison.wrong_sign, "zeros"
                )
            verdict.judged += expected.judged
            if not verdict.comparison.shares.size:
                verdict.comparison = comparison
        for label, got, v, allowed in self._claims(outputs):
            if not every(met := _meets(got, v, allowed)):
                return Verdict(
                    Mismatch(
                        f"{label} fails",
                        0,
                        np.array(got),
                        Expected(np.array(v), got.dtype, at_indices(allowed, got.shape)),
                        np.flatnonzero(~met),
                        claim=True,
                        outputs=tuple(outputs),
                    )
                )
            if not verdict.judged and got.size and some(allowed < np.inf):
                verdict.judged = sum(output.size for output in outputs)
        verdict.counts = verdict.judged > 0 or not any(output.size for output in outputs)
        verdict.mismatch = signs
        return verdict

    def _claims(self, outputs: list[Array]) -> Iterator[Claim]:
        claims = self.op.accuracy.claims
        if claims is None:
            return
        args, kwargs = self.case.form.arguments(self.case.map_data(widen))
        widened: Any = tuple(map(widen, outputs)) if self.outputs.many else widen(outputs[0])
        for claim in claims(self.arithmetic, widened, *args, **kwargs):
            shape = np.broadcast(claim.got, claim.expected).shape
            got, value = spread(claim.got, shape), spread(claim.expected, shape)
            if got.dtype.kind == "b":
                got, value = got.astype(np.int8), value.astype(np.int8)
            yield Claim(claim.label, got, value, np.asarray(claim.allowance))

    def _structure(self, outputs: list[Array], many: bool) -> Mismatch | None:
        each = self.outputs.each
        if many != self.outputs.many or len(outputs) != len(each):
            got, wanted = (
                f"a tuple of {len(items)}" if is_tuple else "one array"
                for items, is_tuple in ((outputs, many), (each, self.outputs.many))
            )
            return Mismatch(f"Returns {got}, not {wanted}")
        for position, (expected, output) in enumerate(zip(each, outputs, strict=True)):
            if not expected.accepts_dtype(output.dtype):
                return Mismatch(f"The result's dtype is {output.dtype}, not {expected.dtype}", position)
            if output.shape != expected.value.shape:
                return Mismatch(f"The result's shape is {output.shape}, not {expected.value.shape}", position)
        return None


def _admitted_by(expect: Callable[[], Outputs], position: int, at: Array, y: Array) -> Array:
    return admitting(expect().each[position])(at, y)


def _meets(got: Array, v: Array, allowed: Array) -> Array:
    """Where a claim holds. The first two tests settle most."""
    met = np.asarray(got == v)
    if not every(met) and not every(met := met | (abs(got - v) <= allowed)):
        met = met | ((got != got) & (v != v)) | (allowed == np.inf)
    return met


def _underflows(expected: Expected) -> Callable[[Array, Array], Array]:
    def admits(at: Array, y: Array) -> Array:
        if not dt.is_inexact(expected.dtype):
            return np.zeros(at.shape, bool)
        v, tiny = widen(expected.value.ravel()[at]), dt.format_of(expected.dtype).tiny
        e = 0 if expected.allowance is None else expected.allowance(at)
        if y.dtype.kind == "c":
            return np.asarray(abs(y - v) <= e + 4 * tiny)
        return np.asarray((y == 0) & (abs(v) - e < tiny))

    return admits
