"""Signals and spectra for Fourier transforms."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from math import prod

import numpy as np

from opconform import dtypes as dt
from opconform.dtypes import Array
from opconform.families.axes import AXES, around, leading
from opconform.inputs.draft import Draft, Shape, Tensor, call
from opconform.inputs.source import Family, Source
from opconform.reference.fft import lengths, resized

_NORMS = ("backward", "ortho", "forward")
_SEVERAL = (None, (-1,), (0, 1), (-1, 0), (0, 2), (1,), (2, 0, 1))
# The number of points, from the number that the input gives by default. Odd and even both occur.
_POINTS: dict[str, Callable[[int], int]] = {
    "the default": lambda n: n,
    "one more": lambda n: n + 1,
    "one fewer": lambda n: max(1, n - 1),
    "about half": lambda n: n // 2 + 1,
    "over twice": lambda n: 2 * n + 2,
}


def _longest(s: Source) -> int:
    """Twiddles made by recurrence drift only past 2**12 points. Transforms in longdouble are slow."""
    ordinary, large = (259, 2**13 + 1) if dt.real_part(s.dtype).itemsize > 4 else (1031, 2**14 + 1)
    return large if s.aspect == "large" or (s.aspect == "values" and ordinary > 259) else ordinary


def _shape(s: Source, axes: Sequence[int] | None, least: int) -> Shape:
    """The last of `axes` is the long one. Only the axes that are not transformed may be empty."""
    ranks = [
        r for r in (1, 2, 3, 4) if axes is None or len({a % r for a in axes if -r <= a < r}) == len(axes)
    ]
    rank = s.rank(ranks)
    if rank not in ranks:
        s.reject()
    *others, last = range(rank) if axes is None else (a % rank for a in axes)
    sizes = {last: s.size("length", least=least, most=_longest(s), long=True, empty=False)}
    sizes |= {a: s.size(f"length {i + 2}", empty=False) for i, a in enumerate(others)}
    batch = iter(leading(s, rank - len(sizes)))
    return tuple(sizes[a] if a in sizes else next(batch) for a in range(rank))


def _of_a_real_signal(points: dict[int, int], values: Array) -> Array:
    """Makes the zero and Nyquist frequencies their own mirror images. Libraries differ on any others."""
    *others, (last, n) = points.items()
    values = values.copy()
    for frequency in {0, n // 2 * (1 - n % 2)} & set(range(values.shape[last])):
        plane = values[(slice(None),) * last + (slice(frequency, frequency + 1),)]
        own = np.arange(1, plane.size + 1).reshape(plane.shape)
        mirror, image = plane.conj(), own
        for axis, count in others:
            images = -np.arange(plane.shape[axis]) % count
            # The image of an element may be padding, which is zero and has the index 0.
            mirror, image = (resized(one, count, axis).take(images, axis) for one in (mirror, image))
        # Of two images the one at the lower index stays. Averaging them could overflow, or make NaN.
        plane[...] = np.where(image > 0, np.where(own <= image, plane, mirror), 0)
        plane.imag[own == image] = 0
    return values


@cache
def signal(*, several: bool = False, halved: bool = False) -> Family:
    """One tensor, `norm`, and `n` and `axis` or, with `several`, `s` and `axes`.

    With `halved` the tensor is the first half of a real signal's spectrum.
    """

    def family(s: Source) -> Draft:
        axes = s.attr("axes", _SEVERAL) if several else (s.attr("axis", AXES),)
        shape = _shape(s, axes, 1 + halved)

        def counts() -> tuple[int, ...] | None:
            options = ("unset", *_POINTS, *(["-1 for the first axis"] if several else []))
            manner = s.pick("number of points", options if axes else options[:1])
            if manner == "unset":
                return None
            default = list(lengths(shape, None, axes, halved=halved).values())
            if manner in _POINTS:
                return tuple(map(_POINTS[manner], default))
            return tuple(default) if halved and len(default) == 1 else (-1, *default[1:])

        if several:
            given = s.derived("s", counts)
            attrs: dict[str, object] = {"s": given, "axes": axes}
            if given is not None and (axes is None or len(given) != len(axes)):
                s.reject()
        else:
            n = s.derived("n", lambda: (counts() or (None,))[0])
            given, attrs = None if n is None else (n,), {"n": n, "axis": axes and axes[0]}
        points = lengths(shape, given, axes, halved=halved)
        if prod(points.get(axis, length) for axis, length in enumerate(shape)) > 2**20:
            s.reject()
        x = Tensor(shape, list(points)[-1], adjust=partial(_of_a_real_signal, points) if halved else None)
        return call(x, **attrs, norm=s.attr("norm", _NORMS))

    return family


def sample_counts(s: Source) -> Draft:
    """No tensor: a number of samples `n`, their spacing `d`, and the cell's `dtype`."""
    n = s.derived("n", lambda: s.size("number of samples", long=True, empty=False))
    return call(n=n, d=s.attr("d", (1.0, 0.5, 0.1, 1 / 44100, 3.0)), dtype=s.dtype.name)


def shifted_axes(s: Source) -> Draft:
    """One tensor and `axes`: all of them, one, or a tuple."""
    axes = s.attr("axes", (None, *AXES, (0, 1), (-1, 0), (1,)))
    x = around(s, axes, "length of the axis")
    if not x.shape:
        s.reject()
    return call(x, axes=axes)
