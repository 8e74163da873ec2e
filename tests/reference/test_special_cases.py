"""The special cases of the array API standard, 2025.12, in both reference types.

A row is `operands > result`. `?` before a part means that its sign is unspecified.
"""

import math

import numpy as np
import pytest

from opconform import reference
from opconform.dtypes import FLOATS

ODD_AT_ZERO = "0 > 0; -0 > -0; nan > nan"
KEPT = f"{ODD_AT_ZERO}; inf > inf; -inf > -inf"
LOGARITHM = "nan > nan; -1 > nan; -inf > nan; 0 > -inf; -0 > -inf; 1 > 0; inf > inf"
NO_QUOTIENT = "nan 1 > nan; 1 nan > nan; inf inf > nan; -inf inf > nan; 0 0 > nan; -0 0 > nan"
QUOTIENT = f"""{NO_QUOTIENT}; 0 2 > 0; -0 2 > -0; 0 -2 > -0; -0 -2 > 0; 2 0 > inf; 2 -0 > -inf; -2 0 > -inf;
    -2 -0 > inf; inf 2 > inf; inf -2 > -inf; -inf 2 > -inf; -inf -2 > inf; 2 inf > 0; 2 -inf > -0;
    -2 inf > -0; -2 -inf > 0"""

REAL = {
    "abs": "nan > nan; -0 > 0; -inf > inf",
    "acos": "nan > nan; 2 > nan; -2 > nan; 1 > 0",
    "acosh": "nan > nan; 0.5 > nan; 1 > 0; inf > inf",
    "add": """nan 1 > nan; inf -inf > nan; inf inf > inf; -inf 1 > -inf; -0 -0 > -0; -0 0 > 0; 0 -0 > 0;
        -0 2 > 2; 2 -2 > 0""",
    "asin": f"{ODD_AT_ZERO}; 2 > nan; -2 > nan",
    "asinh": KEPT,
    "atan": f"{ODD_AT_ZERO}; inf > 0.5pi; -inf > -0.5pi",
    "atan2": """nan 1 > nan; 1 nan > nan; 1 0 > 0.5pi; 1 -0 > 0.5pi; 0 1 > 0; 0 0 > 0; 0 -0 > 1pi; 0 -1 > 1pi;
        -0 1 > -0; -0 0 > -0; -0 -0 > -1pi; -0 -1 > -1pi; -1 0 > -0.5pi; -1 -0 > -0.5pi; 1 inf > 0;
        1 -inf > 1pi; -1 inf > -0; -1 -inf > -1pi; inf 1 > 0.5pi; -inf 1 > -0.5pi; inf inf > 0.25pi;
        inf -inf > 0.75pi; -inf inf > -0.25pi; -inf -inf > -0.75pi""",
    "atanh": f"{ODD_AT_ZERO}; -2 > nan; 2 > nan; -1 > -inf; 1 > inf",
    "ceil": f"{KEPT}; 3 > 3; -0.5 > -0",
    "cos": "nan > nan; 0 > 1; -0 > 1; inf > nan; -inf > nan",
    "cosh": "nan > nan; 0 > 1; -0 > 1; inf > inf; -inf > inf",
    "divide": QUOTIENT,
    "exp": "nan > nan; 0 > 1; -0 > 1; inf > inf; -inf > 0",
    "expm1": f"{ODD_AT_ZERO}; inf > inf; -inf > -1",
    "floor": f"{KEPT}; -3 > -3; 0.5 > 0",
    "floor_divide": f"{QUOTIENT}; 1 2 > 0; -1 -2 > 0; -1 2 > -1",
    "hypot": "inf nan > inf; nan -inf > inf; -0 -2 > 2; -2 0 > 2; 1 nan > nan; nan 1 > nan",
    "log": LOGARITHM,
    "log1p": f"{ODD_AT_ZERO}; -2 > nan; -1 > -inf; inf > inf",
    "log2": LOGARITHM,
    "log10": LOGARITHM,
    "logaddexp": "nan 1 > nan; inf nan > nan; inf 1 > inf; -inf inf > inf; inf inf > inf; -inf -inf > -inf",
    "maximum": "nan 1 > nan; 1 nan > nan; inf nan > nan",
    "minimum": "nan 1 > nan; 1 nan > nan; -inf nan > nan",
    "multiply": "nan 1 > nan; inf 0 > nan; -0 -inf > nan; -inf -inf > inf; inf -2 > -inf; -0 2 > -0",
    "pow": """2 nan > nan; nan 0 > 1; nan -0 > 1; nan 1 > nan; -2 inf > inf; -2 -inf > 0; -1 inf > 1;
        -1 -inf > 1; 1 3 > 1; 0.5 inf > 0; -0.5 -inf > inf; inf 0.5 > inf; inf -1 > 0; -inf 3 > -inf;
        -inf 2 > inf; -inf 0.5 > inf; -inf -3 > -0; -inf -2 > 0; 0 2 > 0; 0 -1 > inf; -0 3 > -0; -0 2 > 0;
        -0 0.5 > 0; -0 -3 > -inf; -0 -2 > inf; -2 0.5 > nan""",
    "reciprocal": "0 > inf; -0 > -inf; inf > 0; -inf > -0; nan > nan",
    "remainder": f"""{NO_QUOTIENT}; 0 2 > 0; -0 2 > 0; 0 -2 > -0; -0 -2 > -0; 2 0 > nan; -2 -0 > nan;
        inf 2 > nan; -inf -2 > nan; 2 inf > 2; 2 -inf > -inf; -2 inf > inf; -2 -inf > -2; 4 -2 > -0""",
    "round": f"{KEPT}; 0.5 > 0; -0.5 > -0; 1.5 > 2; 2.5 > 2; -3.5 > -4",
    "sign": "-2 > -1; -0 > ?0; 0 > 0; inf > 1; nan > nan",
    "sin": f"{ODD_AT_ZERO}; inf > nan; -inf > nan",
    "sinh": KEPT,
    "sqrt": f"{ODD_AT_ZERO}; -1 > nan; inf > inf",
    "subtract": "inf inf > nan; -0 0 > -0; -0 -0 > 0; 2 2 > 0",
    "tan": f"{ODD_AT_ZERO}; inf > nan; -inf > nan",
    "tanh": f"{ODD_AT_ZERO}; inf > 1; -inf > -1",
    "trunc": f"{KEPT}; -0.5 > -0",
    # Beyond the standard, from IEEE 754 and C.
    "cbrt": KEPT,
    "erf": f"{ODD_AT_ZERO}; inf > 1; -inf > -1",
    "erfc": "nan > nan; 0 > 1; inf > 0; -inf > 2",
    "exp2": "nan > nan; 0 > 1; inf > inf; -inf > 0",
    "fmod": f"{NO_QUOTIENT}; -0 2 > -0; -4 2 > -0; 2 -inf > 2; 2 0 > nan",
    "rsqrt": "0 > inf; -0 > -inf; inf > 0; -1 > nan",
}
# These run in the dtype itself.
NATIVE = {
    "copysign": "2 -0 > -2; -2 0 > 2; 0 -1 > -0; 2 -nan > -2; -2 nan > 2",
    "nextafter": "nan 1 > nan; 1 nan > nan; -0 0 > 0; 0 -0 > -0",
    "signbit": "0 > 0; -0 > 1; inf > 0; -inf > 1; nan > 0; -nan > 1",
    "equal": "nan nan > 0; inf inf > 1; -0 0 > 1",
    "not_equal": "nan nan > 1; inf -inf > 1; -0 0 > 0",
    "isfinite": "inf > 0; nan > 0; -0 > 1",
    "isinf": "-inf > 1; nan > 0",
    "isnan": "nan > 1; inf > 0",
}

NO_ANGLE = "1,nan > nan,nan; nan,1 > nan,nan; nan,nan > nan,nan"
COMPLEX_LOGARITHM = f"""{NO_ANGLE}; 1,inf > inf,0.5pi; -inf,1 > inf,1pi; inf,1 > inf,0; -inf,inf > inf,0.75pi;
    inf,inf > inf,0.25pi; inf,nan > inf,nan; -inf,nan > inf,nan; nan,inf > inf,nan"""
COMPLEX_EXPONENTIAL = f"""{NO_ANGLE}; 1,inf > nan,nan; inf,0 > inf,0; inf,2 > -inf,inf; inf,inf > ?inf,nan;
    inf,nan > ?inf,nan; nan,0 > nan,0"""
COMPLEX = {
    "abs": "inf,nan > inf,0; nan,-inf > inf,0; -0,-2 > 2,0; nan,1 > nan,0; 1,nan > nan,0",
    "acos": f"""{NO_ANGLE}; 0,0 > 0.5pi,-0; -0,0 > 0.5pi,-0; 0,nan > 0.5pi,nan; 1,inf > 0.5pi,-inf;
        -inf,1 > 1pi,-inf; inf,1 > 0,-inf; -inf,inf > 0.75pi,-inf; inf,inf > 0.25pi,-inf; inf,nan > nan,?inf;
        nan,inf > nan,-inf""",
    "acosh": f"{COMPLEX_LOGARITHM}; 0,0 > 0,0.5pi; -0,0 > 0,0.5pi; 0,nan > nan,?0.5pi",
    "asinh": f"""{NO_ANGLE}; 0,0 > 0,0; 1,inf > inf,0.5pi; inf,1 > inf,0; inf,inf > inf,0.25pi; nan,0 > nan,0;
        nan,inf > ?inf,nan""",
    "atanh": f"""{NO_ANGLE}; 0,0 > 0,0; 0,nan > 0,nan; 1,0 > inf,0; 1,inf > 0,0.5pi; inf,1 > 0,0.5pi;
        inf,inf > 0,0.5pi; inf,nan > 0,nan; nan,inf > ?0,0.5pi""",
    "cosh": f"""{NO_ANGLE}; 0,0 > 1,0; 0,inf > nan,?0; 0,nan > nan,?0; 1,inf > nan,nan; inf,0 > inf,0;
        inf,2 > -inf,inf; inf,inf > ?inf,nan; inf,nan > inf,nan; nan,0 > nan,?0""",
    "exp": f"{COMPLEX_EXPONENTIAL}; 0,0 > 1,0; -0,0 > 1,0; -inf,2 > -0,0; -inf,inf > ?0,?0; -inf,nan > ?0,?0",
    "expm1": f"""{COMPLEX_EXPONENTIAL}; 0,0 > 0,0; -0,0 > 0,0; -inf,2 > -1,0; -inf,inf > -1,?0;
        -inf,nan > -1,?0""",
    "log": f"{COMPLEX_LOGARITHM}; -0,0 > -inf,1pi; 0,0 > -inf,0",
    "log1p": f"{COMPLEX_LOGARITHM}; -1,0 > -inf,0",
    "sign": f"{NO_ANGLE}; 0,0 > 0,0; -0,-0 > ?0,?0",
    "sinh": f"""{NO_ANGLE}; 0,0 > 0,0; 0,inf > ?0,nan; 0,nan > ?0,nan; 1,inf > nan,nan; inf,0 > inf,0;
        inf,2 > -inf,inf; inf,inf > ?inf,nan; inf,nan > ?inf,nan; nan,0 > nan,0""",
    "sqrt": f"""{NO_ANGLE}; 0,0 > 0,0; -0,0 > 0,0; 1,inf > inf,inf; nan,inf > inf,inf; -inf,1 > 0,inf;
        inf,1 > inf,0; -inf,nan > nan,?inf; inf,nan > inf,nan""",
    "tanh": f"""{NO_ANGLE}; 0,0 > 0,0; 1,inf > nan,nan; 0,inf > 0,nan; 0,nan > 0,nan; inf,1 > 1,0;
        inf,inf > 1,?0; inf,nan > 1,?0; nan,0 > nan,0""",
}


def matches(got, wanted):
    got, number = float(got), wanted.lstrip("?")
    value = float(number[:-2]) * math.pi if number.endswith("pi") else float(number)
    if math.isnan(value):
        return math.isnan(got)
    got = abs(got) if wanted.startswith("?") else got
    return math.isclose(got, value, rel_tol=1e-15) and math.copysign(1, got) == math.copysign(1, value)


def broken(name, rows, dtype):
    """The rows that the reference gets wrong, on 0-d operands or on arrays."""
    found = []
    for row in rows.split(";"):
        operands, result = row.split(">")
        numbers = [complex(*map(float, x.split(","))) if "," in x else float(x) for x in operands.split()]
        for shape in ((), (3,)):
            with np.errstate(all="ignore"):
                got = np.ravel(getattr(reference, name)(*(np.full(shape, x, dtype) for x in numbers)))[0]
            if not all(map(matches, (got.real, got.imag), result.strip().split(","))):
                found.append((row.strip(), got))
    return found


@pytest.mark.parametrize("dtype", [np.float64, np.longdouble])
@pytest.mark.parametrize("name", REAL)
def test_real(name, dtype):
    assert broken(name, REAL[name], dtype) == []


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("name", NATIVE)
def test_in_the_dtype_itself(name, dtype):
    assert broken(name, NATIVE[name], dtype) == []


@pytest.mark.parametrize("dtype", [np.complex128, np.clongdouble])
@pytest.mark.parametrize("name", COMPLEX)
def test_complex(name, dtype):
    assert broken(name, COMPLEX[name], dtype) == []


def test_nan_in_any_operand_of_clip_wins():
    x, low, high = np.where(np.eye(3), np.nan, [[1], [0], [2]])
    assert np.isnan(reference.clip(x, min=low, max=high)).all()
