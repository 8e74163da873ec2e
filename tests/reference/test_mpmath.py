"""The transcendental references, in both reference types, against mpmath at 200 bits."""

import math

import mpmath as mp
import numpy as np
import pytest

from opconform import catalogue, reference

TYPES = [np.float64, np.longdouble]
UNITS = 8


def sigmoid(x):
    return 1 / (1 + mp.exp(-x))


def softplus(x):
    return mp.log1p(mp.exp(x))


def gelu_tanh(x):
    return x * sigmoid(2 * mp.sqrt(2 / mp.pi) * (x + mp.mpf("0.044715") * x**3))


def elu(x, alpha=1):
    return x if x > 0 else alpha * mp.expm1(x)


def selu(x):
    return mp.mpf("1.0507009873554804934193349852946") * elu(x, mp.mpf("1.6732632423543772848170429916717"))


def hard_sigmoid(x):
    return min(max(x / 6 + 0.5, 0), 1)


# The function, and the open interval to test it on. Exponentials stop where float64 has left its range.
ANYWHERE, EXPONENTIAL, POSITIVE = (-math.inf, math.inf), (-750, 709), (0, math.inf)
UNARY = {
    "exp": (mp.exp, EXPONENTIAL),
    "exp2": (lambda x: 2**x, (-1080, 1023)),
    "expm1": (mp.expm1, EXPONENTIAL),
    "log": (mp.log, POSITIVE),
    "log1p": (mp.log1p, (-1, math.inf)),
    "log2": (lambda x: mp.log(x, 2), POSITIVE),
    "log10": (mp.log10, POSITIVE),
    "sqrt": (mp.sqrt, POSITIVE),
    "rsqrt": (lambda x: 1 / mp.sqrt(x), POSITIVE),
    "cbrt": (lambda x: mp.sign(x) * mp.cbrt(abs(x)), ANYWHERE),
    "erf": (mp.erf, ANYWHERE),
    "erfc": (mp.erfc, (-200, 200)),
    "sin": (mp.sin, ANYWHERE),
    "cos": (mp.cos, ANYWHERE),
    "tan": (mp.tan, ANYWHERE),
    "asin": (mp.asin, (-1, 1)),
    "acos": (mp.acos, (-1, 1)),
    "atan": (mp.atan, ANYWHERE),
    "sinh": (mp.sinh, (-710, 710)),
    "cosh": (mp.cosh, (-710, 710)),
    "tanh": (mp.tanh, ANYWHERE),
    "asinh": (mp.asinh, ANYWHERE),
    "acosh": (mp.acosh, (1, math.inf)),
    "atanh": (mp.atanh, (-1, 1)),
    "sigmoid": (sigmoid, EXPONENTIAL),
    "softplus": (softplus, EXPONENTIAL),
    "log_sigmoid": (lambda x: -softplus(-x), EXPONENTIAL),
    "silu": (lambda x: x * sigmoid(x), (-700, 709)),
    "mish": (lambda x: x * mp.tanh(softplus(x)), (-700, 709)),
    "elu": (elu, EXPONENTIAL),
    "selu": (selu, EXPONENTIAL),
}
BINARY = {
    "atan2": mp.atan2,
    "hypot": mp.hypot,
    "pow": mp.power,
    "logaddexp": lambda a, b: mp.log(mp.exp(a) + mp.exp(b)),
    "swiglu": lambda gate, x: gate * sigmoid(gate) * x,
}
# These cancel for negative x, so their accuracy is relative to x.
GATED = [
    ("gelu", {}, lambda x: x * mp.ncdf(x)),
    ("gelu", {"approximate": True}, gelu_tanh),
    ("hard_swish", {}, lambda x: x * hard_sigmoid(x)),
]
COMPLEX = {
    **{name: f for name, (f, _) in UNARY.items() if "complex64" in catalogue.resolve(name).dtypes},
    "abs": abs,
    "sign": mp.sign,
    "reciprocal": lambda z: 1 / z,
}


@pytest.fixture(autouse=True)
def two_hundred_bits():
    with mp.workprec(200), np.errstate(all="ignore"):
        yield


def exactly(x):
    if np.iscomplexobj(x):
        return mp.mpc(exactly(x.real), exactly(x.imag))
    numerator, denominator = x.as_integer_ratio()
    return mp.mpf(numerator) / denominator


def ulp(size, dtype):
    """A longdouble wider than x86's is held to that one's precision, which is all that a judge needs."""
    info = np.finfo(dtype)
    exponent = max(mp.frexp(abs(size))[1] - 1, info.minexp) if size else info.minexp
    return mp.ldexp(1, int(exponent) - min(info.nmant, 63))


def assert_close(got, function, *operands, scale=lambda true, *args: true, units=UNITS):
    assert len(got) >= 8
    for y, *point in zip(got, *operands, strict=True):
        args = list(map(exactly, point))
        true = function(*args)
        assert abs(exactly(y) - true) <= units * ulp(scale(true, *args), y.dtype), (point, y, true)


def points(dtype, low=-math.inf, high=math.inf):
    """Ordinary values, tails, all magnitudes, and the neighbours of the places where formulas change."""
    rng = np.random.default_rng(0)
    edges = np.array([0.5, 1, np.pi / 2, np.pi, 7, np.pi * 16 / 7, 26.5, 110, 709])
    near = np.concatenate([edges * (1 + step) for step in (0, 2**-52, -(2**-52), 2**-20, -(2**-20))])
    sizes = [rng.uniform(0, 1, 25), rng.uniform(0, 8, 25), rng.uniform(8, 30, 10), rng.uniform(30, 750, 10)]
    sizes += [2 ** rng.uniform(-70, 70, 20), 2 ** rng.uniform(-1070, 1023, 15), near]
    x = np.concatenate([*sizes, *(-size for size in sizes)]).astype(dtype)
    return x[(low < x) & (x < high)]


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("name", UNARY)
def test_real_function(name, dtype):
    function, interval = UNARY[name]
    x = points(dtype, *interval)
    got = getattr(reference, name)(x)
    assert got.dtype == dtype
    assert_close(got, function, x)


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize(("name", "attrs", "function"), GATED)
def test_gated_activation(name, attrs, function, dtype):
    x = points(dtype, -1e6, 1e6)
    assert_close(getattr(reference, name)(x, **attrs), function, x, scale=lambda true, x: x)


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("name", BINARY)
def test_function_of_two(name, dtype):
    x1 = points(dtype, -700, 700)
    x1 = abs(x1[abs(x1) > 1e-4]) if name == "pow" else x1
    x2 = np.random.default_rng(1).normal(0, 15, x1.size).astype(dtype)

    def scale(true, a, b):
        """The terms of logaddexp may cancel, and exp magnifies the rounding of their difference."""
        return abs(true) + abs(max(a, b)) + abs(a - b) * sigmoid(-abs(a - b)) if name == "logaddexp" else true

    assert_close(getattr(reference, name)(x1, x2), BINARY[name], x1, x2, scale=scale)


def plane(dtype):
    """Points off the axes: ordinary, near 0, near the branch points, and far out."""
    rng = np.random.default_rng(2)
    z = rng.standard_normal(12) + 1j * rng.standard_normal(12)
    near = [centre + z[:4] * 2.0**-k for centre in (1, -1, 1j, -1j, 2j * np.pi) for k in (6, 30)]
    z = np.concatenate([z, z / 3, z * 5, z * 100, z * 1e-3, z * 1e-12, *near])
    return z.astype(np.result_type(dtype, np.complex64))


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("name", COMPLEX)
def test_complex_function(name, dtype):
    z = plane(dtype)
    assert_close(getattr(reference, name)(z), COMPLEX[name], z)


@pytest.mark.parametrize("dtype", TYPES)
def test_complex_power(dtype):
    z = plane(dtype)
    w = np.resize(z[:24], z.size)[::-1]
    assert_close(
        reference.pow(z, w), mp.power, z, w, scale=lambda true, z, w: true * (1 + abs(w * mp.log(z)))
    )


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("name", COMPLEX)
def test_the_sign_of_zero_picks_the_side_of_a_cut(name, dtype):
    along, zeros = (-3, -0.4, 0.4, 3), (0.0, -0.0)
    z = [complex(*pair) for a in along for zero in zeros for pair in ((a, zero), (zero, a))]
    z = np.array(z, np.result_type(dtype, np.complex64))
    for point, y in zip(z, getattr(reference, name)(z), strict=True):
        beside = (float(part) or math.copysign(2.0**-90, part) for part in (point.real, point.imag))
        true = COMPLEX[name](mp.mpc(*beside))
        assert abs(exactly(y) - true) <= UNITS * ulp(true, dtype), (point, y, true)


SLOPES = [
    *((name, {}, function, interval) for name, (function, interval) in UNARY.items()),
    *((name, attrs, function, ANYWHERE) for name, attrs, function in GATED),
    ("elu", {"alpha": 0.5}, lambda x: elu(x, 0.5), ANYWHERE),
    ("hard_sigmoid", {}, hard_sigmoid, ANYWHERE),
    ("reciprocal", {}, lambda x: 1 / x, ANYWHERE),
]
# Several formulas cancel, so a gradient is held to its largest term. An error in float64 would be 2048.
SLOPE_UNITS = 128


@pytest.mark.parametrize(("name", "attrs", "function", "interval"), SLOPES)
def test_gradient(name, attrs, function, interval):
    x = np.array([0.11, 0.3, 0.55, 0.7, 0.9, 1.2, 1.7, 2.4, 3.3, 4.1, 5.6, 7.3, 9.1], np.longdouble)
    x = np.concatenate([x, -x])
    x = x[(interval[0] < x) & (x < interval[1])]
    got = getattr(reference, f"{name}_grad")(np.full_like(x, -2), x, **attrs)
    assert_close(
        got, lambda x: -2 * mp.diff(function, x), x, scale=lambda true, x: 1 + abs(true), units=SLOPE_UNITS
    )


@pytest.mark.parametrize("operand", [0, 1])
@pytest.mark.parametrize("name", BINARY)
def test_gradient_of_two(name, operand):
    x1, x2 = np.random.default_rng(3).normal(0, 2, (2, 16)).astype(np.longdouble)
    x1 = abs(x1) if name == "pow" else x1
    got = getattr(reference, f"{name}_grad")(np.full_like(x1, -2), x1, x2)[operand]

    def slope(*point):
        return -2 * mp.diff(BINARY[name], point, (1 - operand, operand))

    assert_close(got, slope, x1, x2, scale=lambda true, *_: 1 + abs(true), units=SLOPE_UNITS)


def test_every_function_with_a_bound_in_ulp_is_here():
    judged = {
        name
        for name, op in catalogue.operators().items()
        if op.accuracy.description.startswith("Within 8 ULP")
    }
    assert judged
    assert judged <= {*UNARY, *BINARY}
