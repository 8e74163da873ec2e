"""Rules for results that are exact, correctly rounded, or within a few units in the last place."""

from functools import reduce
from numbers import Real
from typing import Any

import numpy as np

from opconform import dtypes as dt
from opconform.case import Case
from opconform.dtypes import Array
from opconform.errors import UsageError
from opconform.judge.arithmetic import Arithmetic
from opconform.judge.expected import Expected, at_indices, spread
from opconform.judge.rule import Outputs, Reference, Rule, evaluate, outputs, wide_expected, widen
from opconform.masks import some


def _native(description: str, *, signed_zero: bool) -> Rule:
    def expect(reference: Reference, case: Case, _: Arithmetic) -> Outputs:
        def one(value: Any, _: int) -> Expected:
            value = np.asarray(value)
            return Expected(value, value.dtype, signed_zero=signed_zero)

        return outputs(case.form.call(reference, case.tensors), one)

    return Rule(description, expect, arithmetic=False, copies=signed_zero, widens=False)


def bitwise() -> Rule:
    """For data movement: the same bits, except for the sign and payload of NaN."""
    return _native("The same bits, but for the sign and payload of NaN.", signed_zero=True)


def exact() -> Rule:
    """For selection and comparison: the same values, with -0 equal to 0."""
    return _native("The same values; the sign of zero is not judged.", signed_zero=False)


def _any_input(case: Case, shape: tuple[int, ...], test: Any) -> Array:
    """Where `test` holds for an input of an elementwise operator."""
    masks = [test(case.tensors[i]) for i in case.data if _broadcasts(case.tensors[i].shape, shape)]
    return spread(reduce(np.logical_or, masks) if masks else False, shape)


def _broadcasts(shape: tuple[int, ...], to: tuple[int, ...]) -> bool:
    return len(shape) <= len(to) and all(a in (1, b) for a, b in zip(shape[::-1], to[::-1], strict=False))


def _on_modulus(expected: Expected, case: Case, arithmetic: Arithmetic, units: float | Array) -> Expected:
    """A part that cancels has no relative accuracy, so both are held to the modulus."""
    value = expected.value

    def allowance(at: Array) -> Array:
        size = abs(value.ravel()[at])
        e = at_indices(units, value.shape)(at) * (arithmetic.u * size + arithmetic.io.s)
        # With a non-finite input, only "finite or not" is judged.
        e[_any_input(case, value.shape, lambda x: ~np.isfinite(x)).ravel()[at]] = arithmetic.max
        e[~np.isfinite(size)] = 0
        return np.asarray(e)

    expected.allowance = allowance
    if expected.dtype.kind == "c":
        # Near the top of the range a partial product may overflow, though neither part does.
        expected.admits.append(lambda at, y: (abs(value.ravel()[at]) > arithmetic.max / 4) & ~np.isfinite(y))
    return expected


def _slack(reference: Reference, case: Case, arithmetic: Arithmetic, at: Array, value: Array) -> Any:
    if not case.data or not _broadcasts(case.tensors[case.data[0]].shape, value.shape):
        return 0.0
    argument = at_indices(case.tensors[case.data[0]], value.shape)(at).astype(np.float64)
    return arithmetic.slack(getattr(reference, "__name__", ""), argument, value.ravel()[at])


def rounded(*, complex_units: float = 0, signed_zero: bool = True) -> Rule:
    """For IEEE 754 operations: the exact result, rounded once. Integers wrap.

    A complex result is exact in each part, or within `complex_units` roundoffs of its modulus.
    """

    def expect(reference: Reference, case: Case, arithmetic: Arithmetic) -> Outputs:
        on_modulus = case.dtype.kind == "c" and complex_units
        # float64 holds these operations on narrower types so well that rounding twice does no harm.
        # longdouble does not do the same for float64, whose own arithmetic is the definition.
        native = arithmetic.io.p > 24 and not on_modulus

        def one(value: Any, _: int) -> Expected:
            expected = wide_expected(value, case)
            if on_modulus:
                return _on_modulus(expected, case, arithmetic, complex_units)
            expected.signed_zero = signed_zero
            if "approx_div_sqrt" in arithmetic.profile and dt.kind(expected.dtype) == "f":
                v = expected.value
                expected.allowance = lambda at: np.where(
                    np.isfinite(v.ravel()[at]), _slack(reference, case, arithmetic, at, v), 0.0
                )
            return expected

        return outputs(case.form.call(reference, case.tensors) if native else evaluate(reference, case), one)

    described = f" Complex: within {complex_units:g}u of the modulus." if complex_units else ""
    return Rule(f"Correctly rounded; integers wrap.{described}", expect)


def ulp(count: float, *, complex_units: float = 32) -> Rule:
    """For transcendental functions: within `count` units in the last place of the compute type."""
    if not isinstance(count, Real) or not 0 <= count < np.inf:
        raise UsageError(f"ulp() takes a finite number from 0 up, not {count!r}.")

    def expect(reference: Reference, case: Case, arithmetic: Arithmetic) -> Outputs:
        def one(value: Any, _: int) -> Expected:
            expected = wide_expected(value, case)
            if not dt.is_inexact(expected.dtype):
                return expected
            if case.dtype.kind == "c":
                return _on_modulus(expected, case, arithmetic, complex_units)
            value = expected.value

            def allowance(at: Array) -> Array:
                v = value.ravel()[at]
                f = arithmetic.compute
                # In a half type, the function and the end of the formula may each take two roundings.
                e = 4 * (f.u * abs(v) + f.s) if arithmetic.stepwise else count * arithmetic.doubt * f.ulp(v)
                if arithmetic.profile:
                    e = e + _slack(reference, case, arithmetic, at, value)
                fixed = ~np.isfinite(v)
                if "absolute_tails" not in arithmetic.profile and some(unit := (v == 0) | (abs(v) == 1)):
                    # The standard's special cases, such as exp(0) and tanh(inf), are exact.
                    fixed |= (
                        unit & _any_input(case, value.shape, lambda x: (x == 0) | np.isinf(x)).ravel()[at]
                    )
                return np.where(fixed, 0, e) if some(fixed) else np.asarray(e)

            expected.allowance = allowance
            if case.aspect == "zeros":
                expected.signed_zero = _any_input(case, value.shape, lambda x: x == 0)
            return expected

        return outputs(evaluate(reference, case), one)

    return Rule(f"Within {count:g} ULP. Complex: within {complex_units:g}u of the modulus.", expect)


def power(count: float) -> Rule:
    """For `x1**x2`. A complex power is `exp(x2 * log(x1))`, and exp magnifies the error of its argument."""
    plain = ulp(count)

    def expect(reference: Reference, case: Case, arithmetic: Arithmetic) -> Outputs:
        if case.dtype.kind != "c":
            return plain.expect(reference, case, arithmetic)
        x1, x2 = case.map_data(widen)
        # 32 roundoffs for log and 4 for the product, as for those operators.
        drift = np.where(x1 == 0, 0, 36 * arithmetic.u * abs(x2 * np.log(x1)))
        expected = wide_expected(reference(x1, x2), case)
        expected.ignore(drift > 1)
        return Outputs([_on_modulus(expected, case, arithmetic, 32 + np.expm1(drift) / arithmetic.u)], False)

    complex_bound = "(32 + 36 |x2 log x1|)u of the modulus, and not judged once that nears the modulus itself"
    return Rule(f"Within {count:g} ULP; integers are exact. Complex: within {complex_bound}.", expect)


def _python_floor(x1: Array, x2: Array) -> Array:
    """Python's `x1 // x2` on floats, with each step rounded to the operands' dtype."""
    rest = np.fmod(x1, x2)
    near = (x1 - rest) / x2
    near = np.where((rest != 0) & ((rest < 0) != (x2 < 0)), near - 1, near)
    whole = np.floor(near)
    return np.where(x2 == 0, x1 / x2, np.where(near - whole > 0.5, whole + 1, whole))


def floored() -> Rule:
    """For floor division, of which the standard allows more than one reading on floats."""

    def expect(reference: Reference, case: Case, arithmetic: Arithmetic) -> Outputs:
        expected = wide_expected(evaluate(reference, case), case)
        if not dt.is_inexact(case.dtype):
            return Outputs([expected], False)
        v = expected.value

        def admits(at: Array, y: Array) -> Array:
            # NumPy, too, takes every step on float16 in float32, and rounds the result alone.
            compute = np.promote_types(case.dtype, dt.FLOAT32)
            x1, x2 = (at_indices(x, v.shape)(at).astype(compute) for x in case.tensors)
            quotient = x1 / x2
            readings = [np.floor(quotient), np.floor(quotient.astype(case.dtype)), _python_floor(x1, x2)]
            if arithmetic.stepwise:
                readings.append(_python_floor(x1.astype(case.dtype), x2.astype(case.dtype)))
            results = np.array([widen(reading.astype(case.dtype)) for reading in readings])
            return np.asarray(((y == results) | (np.isnan(y) & np.isnan(results))).any(axis=0))

        expected.signed_zero, expected.admits = True, [admits]
        return Outputs([expected], False)

    return Rule(
        "Integers are exact. Floats: the floor of the exact or of the rounded quotient, or exactly what "
        "Python's formula gives in the compute type, which differs at infinities and in large quotients.",
        expect,
    )
