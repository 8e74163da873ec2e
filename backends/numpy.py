"""NumPy's own routines, and kernels composed of them for what it lacks."""

from pathlib import Path

import numpy as np

from opconform import dtypes as dt
from opconform.backend import Backend
from opconform.backends import standard

# NumPy has no bfloat16: arrays of it run on the loops of another package.
DTYPES = [dtype for dtype in dt.ALL if dtype != "bfloat16"]

backend = Backend("numpy", packages=["numpy"], known=Path(__file__).parent / "known" / "numpy.toml")
standard.register(backend, np, DTYPES, extras=True)
