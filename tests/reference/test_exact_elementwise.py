"""The exact elementwise references against Python's integers and fractions."""

import itertools
import math
import operator
from fractions import Fraction

import numpy as np
import pytest

from opconform import dtypes as dt
from opconform import reference

ON_INTEGERS = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "floor_divide": operator.floordiv,
    "remainder": operator.mod,
    "fmod": lambda a, b: a - b * math.trunc(Fraction(a, b)),
    "pow": lambda a, b: pow(a, b, 2**64),
    "bitwise_and": operator.and_,
    "bitwise_or": operator.or_,
    "bitwise_xor": operator.xor,
    "bitwise_left_shift": operator.lshift,
    "bitwise_right_shift": operator.rshift,
}


def generated(name, a, b, info):
    if "shift" in name:
        return 0 <= b < info.bits
    if name == "pow":
        return b >= 0
    return b != 0 and not (name == "floor_divide" and (a, b) == (info.min, -1))


def wrapped(value, info):
    return (value - info.min) % 2**info.bits + info.min


def integers(dtype):
    info = np.iinfo(dtype)
    values = [0, 1, 2, 3, 7, 39, info.bits - 1, 2**24 + 1, 2**53 + 1, info.max // 3, info.max]
    return [v for v in {*values, *(-v for v in values), info.min} if info.min <= v <= info.max]


@pytest.mark.parametrize("dtype", dt.INTEGERS)
@pytest.mark.parametrize("name", ON_INTEGERS)
def test_integer_arithmetic(name, dtype):
    info = np.iinfo(dtype)
    pairs = [pair for pair in itertools.product(integers(dtype), repeat=2) if generated(name, *pair, info)]
    got = getattr(reference, name)(*np.array(pairs, dtype).T)
    assert got.dtype == dtype
    assert got.tolist() == [wrapped(ON_INTEGERS[name](*pair), info) for pair in pairs]


def test_floor_division_of_floats_is_that_of_the_exact_quotient():
    rng = np.random.default_rng(0)
    x2 = rng.standard_normal(500)
    # The rounded quotient of each pair is a whole number, or next to one.
    x1 = x2 * np.floor(rng.uniform(-1, 1, 500) * 2 ** rng.uniform(0, 48, 500))
    wanted = [Fraction(a) // Fraction(b) for a, b in zip(x1, x2, strict=True)]
    assert wanted != np.floor(x1 / x2).tolist()
    assert reference.floor_divide(x1, x2).tolist() == wanted
    assert reference.remainder(x1, x2).tolist() == list(map(operator.mod, x1.tolist(), x2.tolist()))


@pytest.mark.parametrize(
    ("name", "function"),
    [("floor", math.floor), ("ceil", math.ceil), ("trunc", math.trunc), ("round", round)],
)
def test_rounding(name, function):
    halves = np.array([0.5, 1.5, 2.5, 2.0**51 + 0.5, 2.0**52 - 0.5, 2.0**52 + 1, 1e300, 5e-324])
    x = np.concatenate([halves, np.nextafter(halves, 0), np.nextafter(halves, np.inf)])
    x = np.concatenate([x, -x])
    assert getattr(reference, name)(x).tolist() == list(map(function, x.tolist()))


@pytest.mark.parametrize("dtype", dt.HALVES)
def test_nextafter_walks_through_every_value(dtype):
    with np.errstate(invalid="ignore"):
        every = np.unique(np.arange(2**16, dtype=np.uint16).view(dtype).astype(np.float64))[:-1].astype(dtype)
    assert (reference.nextafter(every[:-1], every[-1:]) == every[1:]).all()
    assert (reference.nextafter(every[1:], every[:1]) == every[:-1]).all()


@pytest.mark.parametrize(
    ("source", "target"),
    [
        *itertools.product(("float64", "float32"), dt.HALVES),
        *itertools.product(("int64", "uint64"), ("bfloat16", "float32", "float64")),
        ("int32", "bfloat16"),
    ],
)
def test_a_cast_rounds_once(source, target):
    whole, p = source in dt.INTEGERS, dt.format_of(np.dtype(target)).p
    low = 2 ** (np.iinfo(source).bits - 2) if whole else Fraction(1)
    step = Fraction(low, 2 ** (p - 1))
    nudge = 1 if whole else Fraction(np.finfo(source).eps.item())
    # Either side of a midpoint, and on it: first where the even neighbour is below, then above.
    x = [low + k * step / 2 + side * nudge for k in (1, 3) for side in (-1, 0, 1)]
    got = reference.astype(np.array([int(v) if whole else float(v) for v in x], source), dtype=target)
    assert got.astype(np.float64).tolist() == [low + k * step for k in (0, 0, 1, 1, 2, 2)]


def test_a_cast_to_a_half_type_keeps_the_ends_of_the_range():
    x = np.array([65519.999999, 65520, 1e300, -np.inf, 2.0**-25, 2.0**-25 + 2.0**-70, -1e-300, np.nan])
    with np.errstate(all="ignore"):
        got = reference.astype(x, dtype="float16")
    np.testing.assert_array_equal(got, [65504, np.inf, np.inf, -np.inf, 0, 2.0**-24, 0, np.nan])
    assert np.signbit(got[6])
