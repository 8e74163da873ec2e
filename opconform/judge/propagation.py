"""How errors pass through elementwise steps and data movement."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from opconform.dtypes import Array
from opconform.judge.err import RULES, Err, lifted, magnitude
from opconform.masks import every, some
from opconform.reference import steps


def rule(*names: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    def register(function: Callable[..., Any]) -> Callable[..., Any]:
        RULES.update(dict.fromkeys(names, function))
        return function

    return register


def function_units(a: Err, units: float = 16) -> float:
    return 2 if a.context.arithmetic.stepwise else units


def _number(a: Err) -> Array:
    return a.v * 1.0 if a.v.dtype.kind == "b" else a.v


def _both(a: Err, b: Err) -> Array:
    return b.e if a.exact else a.e if b.exact else a.e + b.e


@rule("add")
def _add(a: Err, b: Err) -> Err:
    return a.rounded(_number(a) + b.v, _both(a, b), 1, a, b)


@rule("subtract")
def _subtract(a: Err, b: Err) -> Err:
    return a.rounded(_number(a) - b.v, _both(a, b), 1, a, b)


def _unsure_of_sign(a: Err) -> Array:
    return np.asarray((a.e > 0) & (a.m <= a.e))


def _unless(result: Err, mask: Array) -> Err:
    return Err(result.v, np.where(mask, np.inf, result.e), result.context)


@rule("multiply")
def _multiply(a: Err, b: Err) -> Err:
    if a.exact or b.exact:
        e = 0.0 if a.exact and b.exact else a.m * b.e if a.exact else b.m * a.e
    else:
        e = a.m * b.e + (b.m + b.e) * a.e
    result = a.rounded(_number(a) * b.v, e, 1, a, b)
    if result.tame or not some(np.isinf(result.v)):
        return result
    return _unless(result, (np.isinf(a.v) & _unsure_of_sign(b)) | (np.isinf(b.v) & _unsure_of_sign(a)))


@rule("divide", "true_divide")
def _divide(a: Err, b: Err) -> Err:
    v = _number(a) / b.v
    size, room = magnitude(v), b.m if b.exact else b.m - b.e
    e = (a.e if b.exact else a.e + size * b.e) / room
    if not every(room > 0):
        e = np.where(room > 0, e, np.inf)
    # Four roundings admit a multiplication by the reciprocal.
    result = a.rounded(v, e, 4, a, b, pole=True, size=size)
    if result.tame or not some(infinite := np.isinf(a.v)):
        return result
    return _unless(result, infinite & _unsure_of_sign(b))


@rule("fuzz")
def _fuzz(a: Err) -> Err:
    return a.rounded(a.v, a.e, 2, a, size=a.m)


@rule("store")
def _store(a: Err) -> Err:
    io = a.context.arithmetic.io
    # float64 cannot hold half of its own least subnormal.
    e = (a.m + a.e) * io.u + a.e + (io.s / 2 or io.tiny)
    if every(fits := a.m + e <= io.max):
        return Err(a.v, e, a.context, tame=a.tame, size=a.m)
    return Err(a.v, np.where(np.isfinite(a.v), np.where(fits, e, np.inf), a.e), a.context, size=a.m)


@rule("between")
def _between(a: Any, b: Any) -> Err:
    a, b = lifted(a, b)
    gap = np.where(a.v == b.v, 0, abs(a.v - b.v) / 2)
    return Err((a.v + b.v) / 2, np.maximum(a.e, b.e) + np.where(np.isnan(gap), 0, gap), a.context)


def _carried(name: str, f: Callable[[Array], Array], a: Err, v: Array, low: float, high: float) -> Any:
    """How far `f` moves from `v` within the error of `a`."""
    if a.exact or not (worst := a.e.max(initial=0)):
        return 0.0
    if name == "exp" and worst <= 1:
        return np.expm1(a.e) * np.asarray(v, np.float64)
    above = a.v + a.e if high == np.inf else np.minimum(a.v + a.e, high)
    e = abs(f(above) - v)
    # The exponential rises by more than it falls.
    if name != "exp":
        e = np.maximum(e, abs(f(a.v - a.e if low == -np.inf else np.maximum(a.v - a.e, low)) - v))
    # An operand that may have overflowed may be NaN, whatever the function's range.
    return e if worst < np.inf else np.where(a.e == np.inf, np.inf, e)


def _monotone(
    name: str,
    f: Callable[[Array], Array],
    a: Err,
    units: float = 16,
    low: float = -np.inf,
    high: float = np.inf,
) -> Err:
    arithmetic = a.context.arithmetic
    exponential = name in ("exp", "exp2", "sigmoid", "expit", "softplus")
    if exponential:
        a = _fuzz(a)
        if not a.tame:
            # Far below zero the result is zero, overflow or not. But an overflow plus -inf may be NaN.
            far_below = (a.v < -arithmetic.max / 4) & (a.v > -np.inf)
            a = Err(a.v, np.where(far_below, 0, a.e), a.context) if some(far_below) else a
    v = f(a.v)
    e = _carried(name, f, a, v, low, high)
    e = e + arithmetic.slack(name, a.v, v) if arithmetic.profile else e
    e = np.asarray(e, np.float64)
    size = np.asarray(v, np.float64) if exponential else None
    return a.rounded(v, e, function_units(a, units) if units else 0, a, pole=low > -np.inf, size=size)


_DOMAINS = {
    **dict.fromkeys(("log", "log2", "log10", "sqrt"), (0, np.inf)),
    **dict.fromkeys(("arcsin", "arccos", "arctanh"), (-1, 1)),
    "log1p": (-1, np.inf),
    "arccosh": (1, np.inf),
    **dict.fromkeys(
        ("exp", "exp2", "expm1", "tanh", "sinh", "cosh", "tan", "arctan", "arcsinh", "cbrt"),
        (-np.inf, np.inf),
    ),
}
for _name, (_low, _high) in _DOMAINS.items():
    RULES[_name] = partial(_monotone, _name, getattr(np, _name), low=_low, high=_high)
for _name in ("floor", "ceil", "rint", "trunc", "sign"):
    RULES[_name] = partial(_monotone, _name, getattr(np, _name), units=0)
RULES.update(
    erf=partial(_monotone, "erf", steps.erf, units=32),
    erfc=partial(_monotone, "erfc", steps.erfc, units=32),
    sigmoid=partial(_monotone, "sigmoid", steps.sigmoid),
    expit=partial(_monotone, "sigmoid", steps.sigmoid),
    softplus=partial(_monotone, "softplus", steps.softplus),
    rsqrt=partial(_monotone, "rsqrt", steps.rsqrt, low=0),
    negative=lambda a: Err(-a.v, a.e, a.context, tame=a.tame),
    positive=lambda a: a,
    conjugate=lambda a: a,
    absolute=lambda a: Err(abs(a.v), a.e, a.context, tame=a.tame),
    square=lambda a: a * a,
    reciprocal=lambda a: 1 / a,
    sin=lambda a: a.rounded(np.sin(a.v), a.e, function_units(a), a),
    cos=lambda a: a.rounded(np.cos(a.v), a.e, function_units(a), a),
    hypot=lambda a, b: a.rounded(np.hypot(a.v, b.v), a.e + b.e, function_units(a), a, b),
    logaddexp=lambda a, b: np.maximum(a, b) + steps.softplus(-abs(a - b)),
)


@rule("power")
def _power(a: Err, b: Err) -> Err:
    v = a.v**b.v
    e: Any = 0.0
    if not (a.exact and b.exact):
        # Where the base keeps its sign the power is monotone in each operand, so a corner is the worst.
        bases, exponents = ([x.v] if x.exact else [x.v - x.e, x.v + x.e] for x in (a, b))
        e = np.fmax.reduce([magnitude(base**exponent - v) for base in bases for exponent in exponents])
        e = np.where(_unsure_of_sign(a) & (b.v < 0), np.inf, e)
    return a.rounded(v, e, 4 if b.size == 1 and b.v == 2 else function_units(a, 32), a, b)


def _chosen(f: Callable[[Array, Array], Array], a: Err, b: Err) -> Err:
    v = f(a.v, b.v)
    # The operand that loses counts only if its error could make it win.
    e = np.fmax(*(np.where(x.v == v, x.e, x.e - abs(x.v - v)) for x in (a, b)))
    unbounded = np.maximum(a.e, b.e) == np.inf
    return Err(v, np.where(unbounded, np.inf, np.where(np.isfinite(v), e, 0)), a.context)


def _compared(f: Callable[[Array, Array], Array], a: Err, b: Err) -> Err:
    """A condition, whose error is 1 where rounding could turn it."""
    doubt = a.e + b.e
    return Err(f(a.v, b.v), ((doubt > 0) & (abs(_number(a) - b.v) <= doubt)) * 1.0, a.context)


def _logical(f: Callable[..., Array], *operands: Err) -> Err:
    return Err(f(*(x.v for x in operands)), np.maximum(operands[0].e, operands[-1].e), operands[0].context)


for _name in ("maximum", "minimum"):
    RULES[_name] = partial(_chosen, getattr(np, _name))
for _name in ("greater", "greater_equal", "less", "less_equal", "equal", "not_equal"):
    RULES[_name] = partial(_compared, getattr(np, _name))
for _name in ("bitwise_and", "bitwise_or", "invert", "logical_and", "logical_or", "logical_not"):
    RULES[_name] = partial(_logical, getattr(np, _name))


def _on_value(f: Callable[..., Any], a: Err, *args: Any, **kwargs: Any) -> Any:
    return f(a.v, *args, **kwargs)


for _name in ("isnan", "isinf", "isfinite", "signbit", "shape", "ndim", "size", "argmax", "argmin"):
    RULES[_name] = partial(_on_value, getattr(np, _name))


@rule("where")
def _where(condition: Any, a: Any, b: Any) -> Err:
    condition, a, b = lifted(condition, a, b)
    e = np.where(condition.v, a.e, b.e)
    if doubtful := condition.e.any():
        either = np.maximum(a.e, b.e) + abs(a.v - b.v)
        e = np.where(condition.e > 0, np.where(np.isnan(either), np.inf, either), e)
    return Err(np.where(condition.v, a.v, b.v), e, a.context, tame=not doubtful and a.tame and b.tame)


@rule("clip")
def _clip(a: Any, low: Any = None, high: Any = None) -> Any:
    a = a if low is None else np.maximum(a, low)
    return a if high is None else np.minimum(a, high)


def _moved(f: Callable[..., Any], a: Err, *args: Any, **kwargs: Any) -> Any:
    v = f(a.v, *args, **kwargs)
    if isinstance(v, list | tuple):
        return [Err(*pair, a.context) for pair in zip(v, f(a.errors, *args, **kwargs), strict=True)]
    return Err(v, a.e if a.exact else f(a.errors, *args, **kwargs), a.context, tame=a.tame)


def _joined(f: Callable[..., Array], arrays: Any, *args: Any, **kwargs: Any) -> Err:
    parts = lifted(*arrays)
    v, e = ([getattr(part, name) for part in parts] for name in ("v", "errors"))
    return Err(f(v, *args, **kwargs), f(e, *args, **kwargs), parts[0].context)


_MOVES = (
    "reshape transpose swapaxes moveaxis expand_dims squeeze broadcast_to flip roll repeat tile take "
    "take_along_axis split array_split unstack tril triu diagonal ravel copy matrix_transpose zeros_like"
)
for _name in _MOVES.split():
    RULES[_name] = partial(_moved, getattr(np, _name))
for _name in ("concatenate", "stack", "hstack", "vstack"):
    RULES[_name] = partial(_joined, getattr(np, _name))
RULES.update(
    sliding_window_view=partial(_moved, np.lib.stride_tricks.sliding_window_view),
    ones_like=lambda a, **kwargs: a.lift(np.ones_like(a.v)),
    full_like=lambda a, value, **kwargs: a.lift(np.full_like(a.v, value)),
    pad=lambda a, width, mode="constant", **kwargs: Err(
        np.pad(a.v, width, mode, **kwargs), np.pad(a.errors, width, mode), a.context
    ),
)
