"""Numba's own implementations of NumPy's functions, and written loops for the layers that it lacks."""

from opconform.backends.numba import layers, library
from opconform.backends.numba.claims import backend

__all__ = ["backend", "layers", "library"]
