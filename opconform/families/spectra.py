"""Turning any values into matrices of a given kind: in range, invertible, Hermitian, ill-conditioned."""

from collections.abc import Callable
from functools import cache
from math import prod
from typing import Literal

import numpy as np

from opconform import dtypes as dt
from opconform.dtypes import Array
from opconform.inputs.draft import Transform
from opconform.masks import some
from opconform.reference.linalg import adjoint, double

Need = Literal["any", "invertible", "Hermitian", "positive definite", "balanced"]
# The condition number that a matrix is brought down to where it has to be invertible.
CONDITION = 2.0**7

# Singular values relative to the largest, from their place between 0 and 1 and the unit roundoff.
_SPECTRA: dict[str, Callable[[Array, float], Array]] = {
    "well-conditioned": lambda place, u: 4.0**-place,
    "ill-conditioned": lambda place, u: 1e3**-place,
    "nearly singular": lambda place, u: (2**10 * u) ** place,
    "with equal singular values": lambda place, u: place**0,
    "of low rank": lambda place, u: np.where(place < 0.5, 4.0**-place, 0),
}
_PATTERNS: dict[str, Transform] = {
    "with a zero diagonal": lambda x: np.where(np.eye(x.shape[-2], x.shape[-1], dtype=bool), 0, x),
    "with a minute diagonal": lambda x: np.where(
        np.eye(x.shape[-2], x.shape[-1], dtype=bool), x * 2.0**-16, x
    ),
    "triangular": np.triu,
}


def kinds(need: Need) -> tuple[str, ...]:
    if need == "balanced":
        return "as filled", "well-conditioned", "with equal singular values", *_PATTERNS
    singular = need in ("any", "Hermitian")
    patterns = () if need == "positive definite" else _PATTERNS
    return "as filled", *(kind for kind in (*_SPECTRA, *patterns) if singular or kind != "of low rank")


def _in_range(x: Array, f: dt.Format) -> Array:
    """Each matrix at a scale where its squares are normal numbers, less what it is too coarse to resolve."""
    parts = np.ascontiguousarray(x).view(np.float64)
    sizes = abs(parts)
    peak = sizes.max(axis=(-2, -1), keepdims=True)
    exponent, limit = np.frexp(peak)[1], -f.emin // 4
    if some(faint := (sizes < peak * (f.u / 16)) & (parts != 0)):
        parts = np.where(faint, 0, parts)
    if some(abs(exponent) > limit):
        parts = np.ldexp(parts, exponent.clip(-limit, limit) - exponent)
    return np.asarray(parts).view(x.dtype)


def _with_spectrum(x: Array, need: Need, kind: str, u: float) -> Array:
    left, values, right = np.linalg.svd(x, full_matrices=False)
    largest = np.where(values[..., :1] > 0, values[..., :1], 1)
    if kind in _SPECTRA:
        wanted = largest * _SPECTRA[kind](np.linspace(0, 1, values.shape[-1]), u)
    else:
        wanted = np.maximum(values, largest / CONDITION)
    if need == "positive definite":
        return np.asarray((left * wanted[..., None, :]) @ adjoint(left))
    # A matrix that is fit as it stands keeps its exact zeros and ties.
    fit = (wanted == values).all(axis=-1)[..., None, None]
    return np.where(fit, x, (left * wanted[..., None, :]) @ right)


def _evened(x: Array) -> Array:
    """Lifts the small elements. Eigensolvers rescale rows that differ widely, which spoils the residual."""
    size = np.maximum(abs(x.real), abs(x.imag))
    floor = size.max(axis=(-2, -1), keepdims=True) / 32
    return np.where((size > 0) & (size < floor), np.sign(x / 2) * floor, x)


def _hermitian(x: Array) -> Array:
    return np.asarray((x + adjoint(x)) / 2)


def _near_unit_determinant(x: Array) -> Array:
    """Rescales the matrices whose determinant would be far from 1 for their size alone."""
    order = x.shape[-1]
    typical = np.linalg.norm(x, axis=(-2, -1), keepdims=True) / np.sqrt(order)
    typical = np.where(typical > 0, typical, 1)
    return np.where(order * abs(np.log2(typical)) > 64, x / typical, x)


def thinned(x: Array) -> Array:
    """Each matrix of a stack loses a number of columns that its place and its signs decide."""
    places = np.arange(prod(x.shape[:-2])).reshape(*x.shape[:-2], 1, 1)
    lost = (np.bitwise_count(places * 11) + (x.real > 0).sum((-2, -1), keepdims=True)) % (x.shape[-1] + 1)
    return np.where(np.arange(x.shape[-1]) < lost, 0, x)


@cache
def shaping(need: Need = "any", kind: str = "as filled", *, determinant: bool = False) -> Transform:
    """The `adjust` of a stack of matrices."""

    def adjust(values: Array) -> Array:
        if not values.size:
            return values
        f = dt.format_of(values.dtype)
        x = _in_range(_evened(double(values)) if need == "balanced" else double(values), f)
        x = _PATTERNS[kind](x) if kind in _PATTERNS else x
        x = _hermitian(x) if need == "Hermitian" else x
        if kind in _SPECTRA or need in ("invertible", "positive definite"):
            x = _with_spectrum(x, need, kind, f.u)
        x = _hermitian(x) if need in ("Hermitian", "positive definite") else x
        return _in_range(_near_unit_determinant(x) if determinant else x, f)

    return adjust
