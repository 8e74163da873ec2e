"""Steps of formulas that NumPy lacks.

Each defers to its argument's `step` method where it has one, which is how a judge follows a formula.
"""

import operator
from collections.abc import Callable, Sequence
from functools import reduce, wraps
from typing import Any

import numpy as np
from numpy.typing import NDArray

from opconform.reference import error_function

Array = NDArray[Any]


def step[**P](function: Callable[P, Any]) -> Callable[P, Array]:
    @wraps(function)
    def deferring(*args: P.args, **kwargs: P.kwargs) -> Any:
        for arg in args:
            if hasattr(arg, "step"):
                return arg.step(function.__name__, *args, **kwargs)
        return function(*args, **kwargs)

    return deferring


def constant(value: Any, like: Array) -> Any:
    """A longdouble, or its digits, in the dtype of `like`. A Python float would hold only 53 bits of it."""
    return np.longdouble(value).astype(like.dtype)


def from_parts(real: Array, imag: Array) -> Array:
    """`real + 1j * imag`, without the NaN and the lost signs of zero that this arithmetic would bring."""
    result = np.array(real, np.result_type(real, np.complex64))
    result.imag = imag
    return result


def remembered(function: Callable[[Array], Sequence[Array]]) -> Callable[[Array], list[Array]]:
    """Keeps the last result of a costly function: a judge asks for it again, on the same values."""
    last: tuple[Any, Sequence[Array]] = None, ()

    @wraps(function)
    def recalling(x: Array) -> list[Array]:
        nonlocal last
        key, (known, results) = (x.dtype, x.shape, x.tobytes()), last
        if key != known:
            last = _, results = key, function(x)
        return [result.copy() for result in results]

    return recalling


def product(a: Array, b: Array) -> Any:
    """`a @ b` for stacks of matrices. In longdouble, NumPy's dot products are twice as quick as that."""
    if a.dtype.char not in "gG" or not isinstance(a, np.ndarray) or not isinstance(b, np.ndarray):
        return a @ b
    return np.vecdot(a.conj()[..., None, :], b.mT[..., None, :, :])


@step
def erf(x: Array) -> Any:
    if x.dtype.itemsize > 8:
        return error_function.erf(np.asarray(x))
    from scipy import special

    return special.erf(np.asarray(x, np.float64)).astype(x.dtype)


@step
def erfc(x: Array) -> Any:
    # SciPy's loses hundreds of units in the tail, where it rounds the square of x.
    return error_function.erfc(np.asarray(x, np.promote_types(x.dtype, np.float64))).astype(x.dtype)


@step
def sigmoid(x: Array) -> Any:
    small = np.exp(-abs(x))
    return np.where(x < 0, small, 1) / (1 + small)


@step
def softplus(x: Array) -> Any:
    return np.maximum(x, 0) + np.log1p(np.exp(-abs(x)))


@step
def rsqrt(x: Array) -> Any:
    return 1 / np.sqrt(x)


@step
def shift(x: Array, axis: int | tuple[int, ...] | None) -> Any:
    """The maximum that a stable formula subtracts. Any value near it would do as well."""
    return np.max(x, axis=axis, keepdims=True, initial=-np.inf)


@step
def fuzz(x: Array) -> Any:
    """Marks a value that a kernel may scale, and so round, before it uses it."""
    return x


@step
def store(x: Array) -> Any:
    """Marks a value that the standard design rounds to the dtype of the inputs."""
    return x


@step
def between(a: Array, b: Array) -> Any:
    """Stands for any value from `a` to `b`, such as a subgradient at a kink."""
    return (a + b) / 2


@step
def accumulate(x: Array, add_up: Callable[[Array], Array]) -> Any:
    """`add_up(x)`, for any function whose results are plain sums of elements of `x`."""
    return add_up(x)


@step
def gathered(x: Array, parts: int) -> Any:
    """Marks a value that a kernel may add up from this many equal parts, whose roundings do not cancel."""
    return x


@step
def chain(dy: Array, *factors: Any) -> Any:
    """`dy` times the factors of a derivative, which the chain rule may apply to it in any order."""
    return dy * reduce(operator.mul, factors)


def stretched_axes(shape: tuple[int, ...], to: tuple[int, ...]) -> tuple[int, ...]:
    """The axes of `to` along which broadcasting repeats an array of `shape`."""
    padded = (1,) * (len(to) - len(shape)) + shape
    return tuple(axis for axis, length in enumerate(to) if padded[axis] != length)


def sum_to(shape: tuple[int, ...], x: Array) -> Any:
    """The adjoint of broadcasting from `shape`: each element receives the sum over its copies."""
    axes = stretched_axes(shape, x.shape)
    return np.reshape(np.sum(x, axis=axes) if axes else x, shape)


def piecewise(inside: Array, inner: Any, outer: Any, *, kink: Array) -> Any:
    """A gradient that is `inner` where `inside` holds, `outer` elsewhere, and between them at a kink."""
    return np.where(kink, between(inner, outer), np.where(inside, inner, outer))


def per_operand(x1: Array, x2: Array, d1: Array, d2: Array) -> Any:
    """The gradients of two operands that broadcast."""
    return sum_to(x1.shape, d1), sum_to(x2.shape, d2)
