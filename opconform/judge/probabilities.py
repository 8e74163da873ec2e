"""The rules of softmax and its logarithm: the formula's bound, and rows that sum to one."""

from collections.abc import Iterator

import numpy as np

from opconform.dtypes import Array
from opconform.judge.arithmetic import Arithmetic
from opconform.judge.formula import composite
from opconform.judge.rule import Claim, Rule


def normalised(*, logarithms: bool = False) -> Rule:
    """Each element's bound grows with the offset of its row, and would hide `exp(x - logsumexp(x))`."""

    def claims(arithmetic: Arithmetic, y: Array, x: Array, *, axis: int = -1) -> Iterator[Claim]:
        """Without a profile, the probabilities of a row sum to 1 within (n + 64)u and their own rounding."""
        if arithmetic.profile:
            return
        p, rounding = y, arithmetic.io.ulp(y) / 2
        if logarithms:
            p = np.exp(y)
            rounding = np.where(p > 0, p * np.expm1(rounding), 0)
        e = (x.shape[axis] + 64) * arithmetic.u + rounding.sum(axis)
        # Past this, one rounding of a scaled logit changes its term by a large factor.
        judged = abs(x.max(axis, initial=-np.inf)) * arithmetic.u < 1 / 8
        yield Claim(
            f"sum({'exp(y)' if logarithms else 'y'}) == 1", p.sum(axis), 1, np.where(judged, e, np.inf)
        )

    return composite().also(claims)
