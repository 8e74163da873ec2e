"""The array API's Fourier transforms."""

from functools import partial
from typing import Any

from opconform.backends.standard.table import direct, standard

_TRANSFORMS = ("fft", "ifft", "rfft", "irfft", "hfft", "ihfft", "fftn", "ifftn", "rfftn", "irfftn")
direct(*(f"fft.{name}" for name in (*_TRANSFORMS, "fftshift", "ifftshift")))


def frequencies(name: str, xp: Any, *, n: int, d: float, dtype: str) -> Any:
    """The default dtype is asked for by leaving the keyword out, which is the only way in NumPy and CuPy."""
    function, wanted = getattr(xp.fft, name), getattr(xp, dtype)
    default = function(n, d=d)
    return default if default.dtype == wanted else function(n, d=d, dtype=wanted)


for _name in ("fftfreq", "rfftfreq"):
    standard(f"fft.{_name}", claims={"dtypes": ["float64"]})(partial(frequencies, _name))
