"""A tensor and the widths to pad it by."""

from opconform.families.axes import around
from opconform.inputs import specials
from opconform.inputs.draft import Draft, Tensor, call
from opconform.inputs.source import Source

MODES = ("constant", "reflect", "symmetric", "edge", "wrap")
# How much longer than a pad the axis must be, in the modes that copy a stretch of it.
_MARGIN = {"reflect": 1, "symmetric": 0, "wrap": 0}
_PADDED_AXES = ((-1,), (-2, -1), None, (0,), (-3, -2, -1), ())
_SIDES = ("both, unevenly", "both, evenly", "before", "after")
_REACHES = ("part of the axis", "the whole axis", "beyond the axis")
# A kernel that gets wide pads wrong is still judged on the others under every other aspect.
_WIDE_ASPECTS = ("values", "large")

Pair = tuple[int, int]


def _pair(width: int, length: int, sides: str, *, flipped: bool = False) -> Pair:
    # Part of the axis on one side puts a kernel that copies its own copies out of phase on the other.
    other = {"both, unevenly": min(width, length) // 2, "both, evenly": width}.get(sides, 0)
    return (other, width) if flipped != (sides == "after") else (width, other)


def _chosen(s: Source, mode: str) -> tuple[Tensor, tuple[Pair, ...]]:
    """The last padded axis takes the chosen width, and each of the others a small one of its own."""
    axes = s.pick("padded axes", _PADDED_AXES)
    sides = s.pick("padded sides", _SIDES)
    # A name for each mode, so that every mode meets every reach.
    reach = s.pick(f"reach of the {mode} pad", _REACHES) if mode in _MARGIN else _REACHES[0]
    if reach == _REACHES[2] and s.aspect not in _WIDE_ASPECTS:
        reach = _REACHES[1]
    width = s.size("pad width", empty=False) if reach == _REACHES[0] else 0
    least = max(1, width + _MARGIN[mode]) if mode in _MARGIN else 1
    x = around(s, axes, "padded length", empty=mode == "constant", least=least)
    rank = len(x.shape)
    paddings = [(0, 0)] * rank
    for further, axis in enumerate(range(rank)[::-1] if axes is None else axes[::-1]):
        most = x.shape[axis] - _MARGIN[mode] if mode in _MARGIN else 3
        if further:
            own = most if reach != _REACHES[0] and further == 1 else min(most, 1 + further % 3)
        else:
            own = width or (most if reach == _REACHES[1] else 4 * x.shape[axis] + 1)
        paddings[axis] = _pair(own, x.shape[axis], sides, flipped=further % 2 == 1 and sides == _SIDES[0])
    return x, tuple(paddings)


def _fitted(s: Source, mode: str) -> tuple[Tensor, tuple[Pair, ...]]:
    """For a kernel that takes certain paddings only."""
    paddings: tuple[Pair, ...] = s.attr("paddings", ())
    least = [max(1, max(pair) + _MARGIN[mode]) if mode in _MARGIN else 1 for pair in paddings]
    shape = tuple(
        s.size(f"length of axis {i}", least=n, long=i == len(least) - 1, empty=mode == "constant")
        for i, n in enumerate(least)
    )
    return Tensor(shape), paddings


def padded(s: Source) -> Draft:
    """`paddings` and `mode`. Pads that are wider than the axis can fill are optional."""
    mode = s.attr("mode", MODES)
    x, paddings = (_fitted if s.derived("paddings", lambda: None) is not None else _chosen)(s, mode)
    axes = list(zip(x.shape, paddings, strict=True))
    wide = mode in _MARGIN and any(max(pair) > max(n - _MARGIN[mode], 0) for n, pair in axes)
    result = tuple(n + sum(pair) for n, pair in axes)
    return call(x, paddings=paddings, mode=mode).set(optional=wide, result=result)


def padded_with_value(s: Source) -> Draft:
    """As `padded`, with a `value` of the aspect's own kind in constant mode."""
    draft = padded(s)
    if draft.form.attrs["mode"] == "constant":
        draft.form.attrs["value"] = s.attr("value", specials.scalars(s.aspect, s.dtype), usual=1)
    return draft
