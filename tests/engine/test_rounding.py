from fractions import Fraction

import hypothesis
import numpy as np
import pytest
from hypothesis import strategies as st

from opconform import dtypes as dt
from opconform.judge.expected import Expected, at_indices, compare


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
@pytest.mark.parametrize("wide", [np.float64, np.longdouble])
def test_values_beside_every_midpoint_round_once(dtype, wide):
    top = int(np.array(dt.format_of(np.dtype(dtype)).max, dtype).view(np.uint16))
    grid = np.arange(top + 1, dtype=np.uint16).view(dtype).astype(np.float64).astype(wide)
    low, high = grid[:-1], grid[1:]
    middle = (low + high) / 2
    even = np.where(np.arange(top) % 2, high, low)
    for value, wanted in (
        (np.nextafter(middle, low), low),
        (middle, even),
        (np.nextafter(middle, high), high),
    ):
        assert (dt.round_to(value, np.dtype(dtype)).astype(np.float64) == wanted).all()


@hypothesis.seed(0)
@hypothesis.settings(database=None, deadline=None)
@hypothesis.given(
    st.floats(-(2.0**100), 2.0**100, width=32), st.floats(0, 1), st.integers(-4, 4), st.floats(0, 3)
)
def test_an_output_passes_when_some_allowed_value_rounds_to_it(base, shift, steps, units):
    spacing = float(np.spacing(np.float32(abs(base))))
    v, e, y = base + shift * spacing, units * spacing, np.float32(base + steps * spacing)
    below, above = (Fraction(float(np.nextafter(y, np.float32(side)))) for side in (-np.inf, np.inf))
    first, last = ((Fraction(float(y)) + neighbour) / 2 for neighbour in (below, above))
    overlap = min(last, Fraction(v + e)) - max(first, Fraction(v - e))
    hypothesis.assume(not ({first, last} & {Fraction(v + e), Fraction(v - e)}))
    expected = Expected(np.array([v]), dt.FLOAT32, at_indices(e, (1,)))
    assert (not compare(expected, np.array([y])).wrong.size) == (overlap >= 0)
