"""Set-up for every test of the project."""

import os

# pytest-xdist already uses every core. This has to be said before NumPy is imported.
for library in ("OMP", "OPENBLAS"):
    os.environ.setdefault(f"{library}_NUM_THREADS", "1")
