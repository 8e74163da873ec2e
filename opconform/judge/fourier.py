"""The rule for Fourier transforms: a bound on the norm of each transform's error."""

from math import log2, prod
from typing import Any

import numpy as np

from opconform.dtypes import Array
from opconform.judge.arithmetic import Arithmetic
from opconform.judge.residuals import Claims, norm
from opconform.judge.rule import Claim, Reference, Rule, properties
from opconform.reference.fft import lengths


def _points(x: Array, y: Array, attrs: dict[str, Any]) -> dict[int, int]:
    s = attrs.get("s") if attrs.get("n") is None else (attrs["n"],)
    axes = attrs["axes"] if "axes" in attrs else (attrs.get("axis", -1),)
    return lengths(x.shape, s, axes, halved=y.dtype.kind != "c")


def transform(reference: Reference) -> Rule:
    """For the transform that `reference` computes."""

    def claims(arithmetic: Arithmetic, y: Array, x: Array, **attrs: Any) -> Claims:
        """`norm(y - v) <= 4 u log2(2 n) norm(v)` for each transform of `n` points, with room for underflow.
        One whose input is not finite need only have an output that is not, and must leave the others alone.
        Not judged where `n**2 norm(v)` nears overflow."""
        points = _points(x, y, attrs)
        axes, n = tuple(points), prod(points.values())
        v = reference(x, **attrs)
        size, error = norm(v, axes), norm(y - v, axes)
        underflow = n * arithmetic.bound(0, np.zeros_like(size), products=False)
        allowance = 4 * log2(2 * n) * (arithmetic.u * size + underflow)
        judged = size * n * n <= arithmetic.max / 4
        yield Claim("The error of a transform, norm(y - v),", error, 0.0, np.where(judged, allowance, np.inf))
        if (special := ~np.isfinite(v).all(axes)).any():
            spread = ~np.isfinite(y).all(axes)
            yield Claim(
                "The check that NaN and infinity reach the output", spread, True, np.where(special, 0, np.inf)
            )

    return properties(claims)
