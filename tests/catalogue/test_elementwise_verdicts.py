"""Faults that the elementwise operators' own families and rules must find, and readings that must pass."""

import numpy as np
import pytest

import opconform
from opconform import names


def verdict(op, kernel, dtype, aspect):
    others = [
        name for name in (*names.VALUE_ASPECTS, "layout", "large", "state", "broadcast") if name != aspect
    ]
    opconform.check(op, kernel, dtypes=[dtype], without=others)


def trapping_remainder(x1, x2):
    if ((x1 == np.iinfo(x1.dtype).min) & (x2 == -1)).any():
        assert (x2 == -1).all(), "this pair has cases of its own"
        raise FloatingPointError("traps")
    return x1 % x2


def cast_through(middle):
    def kernel(x, *, dtype):
        return (x.astype(middle) if np.dtype(dtype).itemsize < np.dtype(middle).itemsize else x).astype(dtype)

    return kernel


def root_for_a_lone_half(x1, x2):
    return np.sqrt(x1) if x2.shape == () and x2 == 0.5 else opconform.reference.pow(x1, x2)


def clip_into_a_copy(x, *, min, max):
    return np.resize(np.clip(x, min, max), x.shape)


def summed(dx, x):
    lead = dx.ndim - x.ndim
    axes = tuple(i for i in range(dx.ndim) if i < lead or x.shape[i - lead] != dx.shape[i])
    return dx.sum(axes, dtype=np.float64).reshape(x.shape).astype(x.dtype)


def maximum_grad(first, second):
    """These shares of `dy` go to the operands of a tie."""

    def kernel(dy, x1, x2):
        d1, d2 = (
            np.where(x1 == x2, first * dy, dy * (x1 > x2)),
            np.where(x1 == x2, second * dy, dy * (x2 > x1)),
        )
        return summed(d1, x1), summed(d2, x2)

    return kernel


def relu_grad(at_zero):
    return lambda dy, x: np.where(x == 0, at_zero * dy, np.where(x > 0, dy, 0))


WRONG = {
    "power through a double": ("pow", lambda a, b: np.float_power(a, b).astype(a.dtype), "int64", "extremes"),
    "root for a lone half": ("pow", root_for_a_lone_half, "float64", "zeros"),
    "truncating division": ("floor_divide", lambda a, b: (a - np.fmod(a, b)) // b, "int16", "values"),
    "truncating float division": ("floor_divide", lambda a, b: np.trunc(a / b), "float16", "values"),
    "fmod by its quotient": ("fmod", lambda a, b: a - b * np.trunc(a / b), "float64", "extremes"),
    "logical shift": (
        "bitwise_right_shift",
        lambda a, b: (a.view("u1") >> b.view("u1")).view("i1"),
        "int8",
        "values",
    ),
    "count of five bits": ("bitwise_left_shift", lambda a, b: a << (b & 31), "int64", "values"),
    "cast through a single": ("astype", cast_through(np.float32), "float64", "precision"),
    "bounds that do not widen": ("clip", clip_into_a_copy, "int8", "broadcast"),
    "halves away from zero": (
        "round",
        lambda x: np.copysign(np.floor(abs(x) + 0.5), x),
        "float64",
        "precision",
    ),
    "one side of the cut": ("sqrt", lambda z: np.sqrt(z + 0), "complex64", "zeros"),
    "finite at a pole": ("log", lambda z: np.log(np.where(z == 0, 1, z)), "complex64", "zeros"),
    "erfc that cancels": ("erfc", lambda x: 1 - opconform.reference.erf(x), "float64", "precision"),
    "too steep at a kink": ("relu.grad", relu_grad(2), "float16", "values"),
    "a tie counted twice": ("maximum.grad", maximum_grad(1, 1), "float16", "values"),
}
RIGHT = {
    "Python's floor division": ("floor_divide", np.floor_divide, "float64", "extremes"),
    "the same at infinities": ("floor_divide", np.floor_divide, "float16", "inf"),
    "floor of the rounded quotient": ("floor_divide", lambda a, b: np.floor(a / b), "float16", "precision"),
    "the same in a double": ("floor_divide", lambda a, b: np.floor(a / b), "float64", "extremes"),
    **{f"slope {s} at a kink": ("relu.grad", relu_grad(s), "float16", "values") for s in (0, 0.5, 1)},
    "a mask that drops NaN": ("relu.grad", relu_grad(0), "float16", "nan"),
    "a mask that keeps NaN": ("relu.grad", lambda dy, x: dy * (x > 0), "float16", "nan"),
    "a tie for the first": ("maximum.grad", maximum_grad(1, 0), "float16", "values"),
    "a tie shared": ("maximum.grad", maximum_grad(0.5, 0.5), "float16", "values"),
    "a sixth taken last": ("hard_swish", lambda x: x * np.clip(x + 3, 0, 6) / 6, "float64", "extremes"),
    "dy applied first": ("square.grad", lambda dy, x: dy * x * 2, "float64", "extremes"),
}


@pytest.mark.parametrize("name", WRONG)
def test_a_wrong_kernel_fails(name):
    with pytest.raises(AssertionError, match=rf"FAIL +\S+ +{WRONG[name][-1]}"):
        verdict(*WRONG[name])


@pytest.mark.parametrize("name", RIGHT)
def test_a_right_kernel_passes(name):
    verdict(*RIGHT[name])


def test_a_cast_of_integers_through_a_double_fails_on_its_second_rounding():
    with pytest.raises(AssertionError, match="extremes"):
        opconform.check("astype", cast_through(np.float64), dtypes=["int64"], attrs={"dtype": "float32"})


def test_the_lowest_integer_meets_minus_one_in_remainder_alone():
    with pytest.raises(AssertionError, match="traps") as failure:
        opconform.check("remainder", trapping_remainder, dtypes=["int64"])
    assert "of its own" not in str(failure.value)
    opconform.check("floor_divide", lambda a, b: trapping_remainder(a, b) * 0 + a // b, dtypes=["int64"])
