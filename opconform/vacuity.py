"""Whether a user's own operator could fail a kernel at all. The audit shows that for the catalogue's."""

import numpy as np

from opconform import dtypes as dt
from opconform.dtypes import Array
from opconform.inputs.fills import ORDINARY
from opconform.inputs.recipe import Recipe
from opconform.judge.expected import Expected
from opconform.judge.verdict import Expectation
from opconform.rig import Rig


def _off(expected: Expected, share: float) -> Array:
    value = expected.value
    if dt.is_inexact(expected.dtype):
        return dt.round_to(np.asarray(value + share * np.where(value == 0, 1, value)), expected.dtype)
    return np.asarray(value == 0).astype(expected.dtype)


def found(rig: Rig) -> str | None:
    """Why a pass would mean nothing: no ordinary case fails a result that is plainly wrong."""
    coarse = rig.trial.profile or rig.cell.dtype in dt.HALVES
    share, tried = 0.1 if coarse else 0.01, False
    for step in rig.steps:
        if isinstance(step, Recipe) and step.fill is ORDINARY and step.aspect == "values":
            expectation = Expectation(rig.cell.op, rig.case(step), rig.trial.profile)
            each, many = expectation.outputs
            if expectation.judge([_off(expected, share) for expected in each], many).mismatch:
                return None
            tried = True
    if not tried:
        return None
    return (
        f"On ordinary values a result that is {share:.0%} off would pass, so nothing was tested. Either "
        "`undefined` leaves them out, or the formula is too deep for its rule: then check its parts."
    )
