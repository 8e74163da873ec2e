"""Streams of random values. Each is drawn once in a process, and cases take slices of it."""

import zlib
from collections.abc import Callable
from functools import lru_cache

import numpy as np
from numpy.random import Generator

from opconform import dtypes as dt
from opconform.dtypes import Array, DType, Format

BLOCK = 2**14
# Longer streams are rare, and keeping them would cost more memory than drawing them costs time.
KEPT = 2**19
# Past this many bytes in all, the largest streams are forgotten, and drawn again if they are needed.
ROOM = 96 * 2**20

FloatStream = Callable[[Generator, Format], Array]


def _signs(rng: Generator) -> Array:
    return rng.integers(0, 2, BLOCK) * 2.0 - 1


def _normal(scale: float = 1, mean: float = 0) -> FloatStream:
    return lambda rng, f: mean + scale * rng.standard_normal(BLOCK)


def _binades(low: Callable[[Format], int], high: Callable[[Format], int]) -> FloatStream:
    """Full mantissas in both signs, with the exponent uniform from `low` to `high`."""
    return lambda rng, f: np.ldexp(
        _signs(rng) * rng.uniform(1, 2 - 2 * f.u, BLOCK), rng.integers(low(f), high(f) + 1, BLOCK)
    )


def _nudged(centres: Callable[[Generator, Format], Array]) -> FloatStream:
    """Each centre itself, or a neighbour a few steps away."""

    def stream(rng: Generator, f: Format) -> Array:
        centre = centres(rng, f)
        return np.asarray(centre + f.ulp(centre) * rng.choice([0, 0, -1, 1, -0.5, 2], BLOCK))

    return stream


def _midpoints(rng: Generator, f: Format) -> Array:
    """Halfway between neighbours of each narrower format, where rounding twice goes wrong."""
    p = rng.choice([p for p in (4, 8, 11, 24) if p < f.p], BLOCK)
    halves: Array = _signs(rng) * (rng.integers(2 ** (p - 1), 2**p) + 0.5)
    return np.asarray(np.ldexp(halves, rng.integers(-3, 6, BLOCK) - p))


def _thresholds(rng: Generator, f: Format) -> Array:
    """Where exp and its square leave the range, and where functions saturate."""
    edges = np.log([f.max, f.tiny, f.s, f.u, 2.0**24])
    return np.asarray(_signs(rng) * rng.choice([*edges, *edges / 2], BLOCK) + rng.uniform(-1, 1, BLOCK))


FLOAT_STREAMS: dict[str, FloatStream] = {
    "normal": _normal(),
    "narrow": _normal(0.25),
    "small": _normal(2**-8),
    "sixfold": _normal(6),
    "wide": _normal(30),
    "hundreds": _normal(100),
    "mean_16": _normal(mean=2**4),
    "mean_256": _normal(mean=2**8),
    "mean_4096": lambda rng, f: 2 ** min(12, f.p - 1) + rng.standard_normal(BLOCK),
    "far_above": _normal(mean=1e4),
    "far_below": _normal(mean=-1e3),
    # Past -1e4, a common start for a running maximum, and with a spread that the format can hold.
    "far_far_below": lambda rng, f: (
        -min(1e5, f.max / 3) * (1 + max(1e-5, 4 * f.u) * rng.standard_normal(BLOCK))
    ),
    "negative": lambda rng, f: -0.5 - 3 * abs(rng.standard_normal(BLOCK)),
    "positive": lambda rng, f: 0.5 + 3 * abs(rng.standard_normal(BLOCK)),
    "ties": lambda rng, f: rng.integers(-2, 3, BLOCK) * 1.0,
    "whole": lambda rng, f: rng.integers(-12, 13, BLOCK) * 1.0,
    "eighths": lambda rng, f: rng.integers(-160, 161, BLOCK) / 8,
    "signs": lambda rng, f: _signs(rng) * rng.integers(1, 3, BLOCK),
    "dense": lambda rng, f: rng.uniform(-110, 110, BLOCK),
    "near_one": lambda rng, f: _signs(rng) * (1 + _signs(rng) * 2 ** -rng.uniform(1, f.p, BLOCK)),
    "near_epsilon": _binades(lambda f: max(-f.p - 3, f.emin), lambda f: -f.p // 2),
    "halfway": _nudged(lambda rng, f: _signs(rng) * (np.floor(2 ** rng.uniform(-2, f.p - 1, BLOCK)) + 0.5)),
    "midpoints": _nudged(_midpoints),
    "quarter_turns": _nudged(
        lambda rng, f: _signs(rng) * np.pi / 2 * np.ceil(2 ** rng.uniform(-1, 12, BLOCK))
    ),
    "thresholds": _thresholds,
    # Products and squares of these stay in range.
    "moderate": _binades(lambda f: max(f.emin // 2 + 1, -40), lambda f: min(-f.emin // 2 - 1, 40)),
    "binades": _binades(lambda f: f.emin, lambda f: 1 - f.emin),
    "huge": _binades(lambda f: -1 - f.emin, lambda f: 1 - f.emin),
    "squares_overflow": _binades(lambda f: -f.emin // 2, lambda f: -f.emin // 2 + 3),
    "squares_underflow": _binades(lambda f: f.emin // 2 - 4, lambda f: f.emin // 2 - 1),
    "minute": _binades(lambda f: f.emin, lambda f: f.emin + 3),
    "very_negative": lambda rng, f: -f.max * rng.uniform(0.3, 1, BLOCK),
    "very_positive": lambda rng, f: f.max * rng.uniform(0.3, 1, BLOCK),
    "subnormal": lambda rng, f: _signs(rng) * f.s * np.floor(2 ** rng.uniform(0, f.p - 1, BLOCK)),
}

# (low, high) for signed integers. Unsigned ones take the absolute values.
INTEGER_RANGES = {
    "normal": (-9, 9),
    "ties": (-2, 2),
    "wide": (-120, 120),
    "negative": (-99, -1),
    "positive": (1, 99),
}


def _integers(name: str, dtype: DType, rng: Generator) -> Array:
    if dtype.kind == "b":
        return rng.random(BLOCK) < {"negative": 0.03, "positive": 0.97}.get(name, 0.5)
    info = np.iinfo(dtype)
    if name == "signs":
        values = _signs(rng) * rng.integers(1, 3, BLOCK)
    elif name in INTEGER_RANGES:
        values = rng.integers(*INTEGER_RANGES[name], BLOCK, endpoint=True)
    else:
        bits: Array = rng.integers(info.min, info.max, BLOCK, dtype=dtype, endpoint=True)
        if name == "binades":
            return np.asarray(bits >> rng.integers(0, info.bits, BLOCK).astype(dtype))
        ends = {"very_negative": info.min + (bits & 15), "very_positive": info.max - (bits & 15)}
        return np.asarray(ends.get(name, bits))
    whole: Array = abs(values) if dtype.kind == "u" else values
    return whole.astype(dtype)


def _floats(name: str, dtype: DType, rng: Generator, seed: int, block: int) -> Array:
    f = dt.format_of(dtype)
    if name == "binades" and dtype.itemsize == 2:
        # Every bit pattern in turn, so that 2**16 elements hold them all.
        patterns = np.random.default_rng(seed).permutation(2**16).astype(np.uint16)
        values = patterns[block % 4 * BLOCK :][:BLOCK].view(dtype)
    else:
        values = dt.round_to(FLOAT_STREAMS[name](rng, f), dtype)
    if name != "subnormal":
        # Each of these has an aspect of its own.
        exact = values.astype(np.float64)
        values[~np.isfinite(exact) | ((abs(exact) < f.tiny) & (np.signbit(exact) | (exact != 0)))] = 1
    return values


def _block(name: str, dtype: DType, seed: int, block: int) -> Array:
    rng = np.random.default_rng([seed, zlib.crc32(name.encode()), block])
    if dtype.kind == "c":
        parts = [_floats(name, dt.real_part(dtype), rng, seed, block) for _ in range(2)]
        return np.stack(parts, axis=-1).view(dtype)[:, 0]
    return _floats(name, dtype, rng, seed, block) if dt.is_inexact(dtype) else _integers(name, dtype, rng)


@lru_cache(maxsize=1)
def _drawn(seed: int) -> dict[tuple[str, DType], Array]:
    return {}


def take(name: str, dtype: DType, seed: int, start: int, count: int) -> Array:
    """A fresh copy of `count` values. They depend on the arguments alone, not on earlier calls."""
    drawn = _drawn(seed)
    stream = drawn.get((name, dtype))
    if stream is None or len(stream) < start + count:
        blocks = [np.empty(0, dtype) if stream is None else stream]
        needed = range(len(blocks[0]) // BLOCK, (start + count) // BLOCK + 1)
        stream = np.concatenate(blocks + [_block(name, dtype, seed, block) for block in needed])
        while sum(kept.nbytes for kept in drawn.values()) > ROOM:
            del drawn[max(drawn, key=lambda key: drawn[key].nbytes)]
        if len(stream) <= KEPT:
            drawn[name, dtype] = stream
    return stream[start : start + count].copy()
