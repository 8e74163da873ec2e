"""Each reading of float floor division passes, and nothing between or beside them does."""

import numpy as np
import pytest

import opconform


def beside_in_large_quotients(x1, x2):
    y = np.floor_divide(x1, x2)
    return np.where((abs(y) > 2.0**25) & (abs(y) < 2.0**100), np.nextafter(np.floor(x1 / x2), 0), y)


def test_a_neighbour_of_a_large_quotient_fails():
    with pytest.raises(AssertionError, match="Wrong"):
        opconform.check("floor_divide", beside_in_large_quotients, dtypes=["float32"])
