"""Images, and the windows that convolutions and pools slide over them."""

from functools import cache
from math import prod
from typing import Any, NamedTuple

from opconform.inputs.draft import Draft, Shape, Tensor, call
from opconform.inputs.source import Family, Source
from opconform.reference import geometry
from opconform.reference.geometry import Ints, Padding, span

# For three spatial axes, of which a lower rank takes the last. Equal on all axes, then unequal.
_KERNELS = ((1, 1, 1), (2, 2, 2), (3, 3, 3), (2, 3, 4), (3, 5, 1), (1, 7, 7))
_STRIDES = ((1, 1, 1), (2, 2, 2), (2, 1, 3), (1, 3, 2))
# These leave gaps between most windows.
_LEAPS = (1, 5, 6)
_DILATIONS = ((1, 1, 1), (2, 2, 2), (2, 1, 3))
_PADDINGS: dict[str, Any] = {
    "valid": "valid",
    "same": "same",
    "one on each side": ((1, 1), (1, 1), (1, 1)),
    "different on each axis": ((1, 1), (0, 0), (2, 2)),
    "different on each side": ((1, 0), (2, 1), (0, 3)),
}
_ANY = "of any size"
# Vector kernels take their fast path at whole blocks of channels.
_BLOCK = 16
# An image's area grows with its width, so only a single axis climbs the whole ladder. Up to this
# width, too, float32 tells a resized position from the nearest border between cells.
_WIDEST = 2**9 + 7


def _axis_names(rank: int) -> tuple[str, ...]:
    return ("length",) if rank == 1 else ("depth", "height", "width")[-rank:]


def _of_rank(options: tuple[Ints, ...], rank: int) -> tuple[Ints, ...]:
    return tuple(dict.fromkeys(option[-rank:] for option in options))


def _kernel(s: Source, rank: int, usual: int) -> Ints:
    kernel = s.pick("window", (*_of_rank(_KERNELS, rank), _ANY), usual=usual)
    if isinstance(kernel, str):
        return tuple(s.size(f"window {name}", empty=False) for name in _axis_names(rank))
    return tuple(kernel)  # type: ignore[arg-type]


def _padding(s: Source, most: Ints, *, same: bool = True) -> Padding:
    """`most` caps the pads of each axis."""

    def build() -> Padding:
        chosen = _PADDINGS[s.pick("padding", [name for name in _PADDINGS if same or name != "same"])]
        if isinstance(chosen, str):
            return chosen
        pairs = zip(chosen[-len(most) :], most, strict=True)
        return tuple((min(before, cap), min(after, cap)) for (before, after), cap in pairs)

    return s.derived("padding", build)


def _padded(padding: Padding, rank: int) -> list[int]:
    return [0] * rank if isinstance(padding, str) else [sum(pair) for pair in padding]


def _image(s: Source, least: Ints) -> Shape:
    """Spatial sizes, of which the last is the long one."""
    names = _axis_names(len(least))
    most = None if len(least) == 1 else _WIDEST
    return tuple(
        s.size(name, least=n, most=most if name == names[-1] else None, long=name == names[-1], empty=False)
        for name, n in zip(names, least, strict=True)
    )


class _Slid(NamedTuple):
    sizes: Shape
    along: tuple[geometry.Axis, ...]

    @property
    def outputs(self) -> Shape:
        return tuple(axis.outputs for axis in self.along)


def _slid(
    s: Source, kernel: Ints, stride: Ints, padding: Padding, dilation: Ints, ceil_mode: bool = False
) -> _Slid:
    """An image in which the window fits, and usually moves along each axis."""
    if not len(kernel) == len(stride) == len(dilation):
        s.reject()
    moves = s.pick("windows on each axis", ("one or more", "two or more"), usual=1) == "two or more"
    # After a leap, as many cells as can be lie past the last window. "same" then has no padding to add.
    least = tuple(
        max(1, (1 if padding == "same" else span(k, gap) - pads) + moves * step + (step > 3) * (step - 1))
        for k, step, gap, pads in zip(kernel, stride, dilation, _padded(padding, len(kernel)), strict=True)
    )
    sizes = _image(s, least)
    return _Slid(sizes, geometry.axes(sizes, kernel, stride, padding, dilation, ceil_mode))


def _blocked(s: Source, area: int, *channels: int) -> Ints:
    """Large images keep their few channels, which bounds the cost."""
    whole = s.pick("channels", ("any number", f"multiples of {_BLOCK}")) != "any number" and area <= 2**9
    return tuple(-(-n // _BLOCK) * _BLOCK if whole else n for n in channels)


def _channels(s: Source, area: int) -> tuple[int, int, int]:
    """The number of groups, and the input and output channels of each."""
    groups = s.derived("groups", lambda: s.pick("groups", (1, 2, 3, "depthwise")))
    if isinstance(groups, int):
        if groups > 1 and s.pick("channels of a group", ("any number", "one")) == "one":
            return groups, 1, 1
        inputs, outputs = _blocked(s, area, s.size("number of input channels"), s.size("number of filters"))
        return groups, inputs, outputs
    (groups,) = _blocked(s, area, s.size("number of input channels", empty=False))
    return groups, 1, s.pick("filters for each channel", (1, 2))


def _bias(s: Source, length: int) -> dict[str, Tensor]:
    return {"bias": Tensor((length,))} if s.given("bias") else {}


def _steps(s: Source, rank: int, *, transposed: bool = False) -> dict[str, Any]:
    return {
        "stride": s.attr("stride", _of_rank(_STRIDES if transposed else (*_STRIDES, _LEAPS), rank)),
        "padding": _padding(s, (3,) * rank, same=not transposed),
        "dilation": s.attr("dilation", _of_rank(_DILATIONS, rank)),
    }


@cache
def convolution(rank: int) -> Family:
    """`x`, `weight` and `bias`, with `rank` spatial axes. Pads may be wider than the window."""

    def family(s: Source) -> Draft:
        kernel, attrs = _kernel(s, rank, usual=2), _steps(s, rank)
        batch, slid = s.size("batch size"), _slid(s, kernel, **attrs)
        groups, inputs, outputs = _channels(s, batch * prod(slid.sizes))
        x, weight = (batch, groups * inputs, *slid.sizes), (groups * outputs, inputs, *kernel)
        draft = call(Tensor(x), Tensor(weight), **_bias(s, groups * outputs), **attrs, groups=groups)
        return draft.set(result=(batch, groups * outputs, *slid.outputs))

    return family


@cache
def transposed_convolution(rank: int) -> Family:
    def family(s: Source) -> Draft:
        kernel, attrs = _kernel(s, rank, usual=2), _steps(s, rank, transposed=True)
        stride = attrs["stride"]

        def longer() -> Ints:
            wanted = s.pick("output_padding", _of_rank(((0, 0, 0), (1, 1, 1), (1, 0, 2)), rank))
            return tuple(min(more, step - 1) for more, step in zip(wanted, stride, strict=True))

        more = s.derived("output_padding", longer)
        if attrs["padding"] == "same" or any(m >= step for m, step in zip(more, stride, strict=True)):
            s.reject()
        # The size of the result for an input of one cell, were there such a result.
        firsts = [
            span(k, gap) - pads + m
            for k, gap, pads, m in zip(
                kernel, attrs["dilation"], _padded(attrs["padding"], rank), more, strict=True
            )
        ]
        batch = s.size("batch size")
        sizes = _image(s, tuple(max(1, 1 - (n - 1) // step) for n, step in zip(firsts, stride, strict=True)))
        result = tuple(n + (size - 1) * step for n, size, step in zip(firsts, sizes, stride, strict=True))
        groups, inputs, outputs = _channels(s, batch * prod(result))
        x, weight = Tensor((batch, groups * inputs, *sizes)), Tensor((groups * inputs, outputs, *kernel))
        draft = call(x, weight, **_bias(s, groups * outputs), **attrs, output_padding=more, groups=groups)
        return draft.set(result=(batch, groups * outputs, *result))

    return family


def _planes(s: Source) -> Shape:
    return s.size("batch size"), s.size("number of channels")


def _sees_a_cell(axis: geometry.Axis) -> bool:
    """Whether every window holds a real cell. Dilated taps can straddle a small image."""
    if axis.size >= axis.dilation:
        last = (axis.outputs - 1) * axis.stride - axis.before
        return axis.before < span(axis.kernel, axis.dilation) and last < axis.size
    at = axis.positions()
    return bool(((at >= 0) & (at < axis.size)).any(axis=0).all())


@cache
def pool(rank: int, *, dilated: bool = True) -> Family:
    """`x` with `rank` spatial axes, and a window that always holds a real cell."""

    def family(s: Source) -> Draft:
        kernel = s.derived("kernel_size", lambda: _kernel(s, rank, usual=1))
        strides = (*_of_rank((*_STRIDES, _LEAPS), rank), kernel)
        dilation = s.attr("dilation", _of_rank(_DILATIONS, rank)) if dilated else (1,) * rank
        attrs: dict[str, Any] = {
            "stride": s.derived("stride", lambda: strides[s.pick("stride", range(len(strides)), usual=1)]),
            "padding": _padding(s, tuple(k - 1 for k in kernel)),
            "ceil_mode": s.attr("ceil_mode", (False, True)),
        }
        leading, slid = _planes(s), _slid(s, kernel, dilation=dilation, **attrs)
        if not all(map(_sees_a_cell, slid.along)):
            s.reject()
        attrs |= {"dilation": dilation} if dilated else {}
        draft = call(Tensor(leading + slid.sizes), kernel_size=kernel, **attrs)
        return draft.set(result=leading + slid.outputs)

    return family


@cache
def rescaled(attribute: str) -> Family:
    """A 2-D image, and the size of the result as `attribute`."""

    def family(s: Source) -> Draft:
        leading, sizes = _planes(s), _image(s, (1, 1))
        height, width = sizes
        related = {
            "a single cell": (1, 1),
            "the same": sizes,
            "twice as large": (2 * height, 2 * width),
            "half as large": (-(-height // 2), -(-width // 2)),
            "taller and narrower": (height * 3 // 2 + 1, -(-2 * width // 5)),
            "a cell between each two": (2 * height - 1, 2 * width - 1),
            "shorter and wider": (-(-2 * height // 3), width * 5 // 3 + 1),
        }

        def build() -> Shape:
            manner = s.pick("result", (*related, _ANY), usual=4)
            names = (f"{name} of the result" for name in _axis_names(2))
            return related.get(manner) or tuple(s.size(name, most=_WIDEST, empty=False) for name in names)

        size = s.derived(attribute, build)
        return call(Tensor(leading + sizes), **{attribute: size}).set(result=leading + size)

    return family
