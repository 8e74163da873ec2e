"""MindSpore's convolutions, pools and resizing."""

from collections.abc import Callable
from typing import Any

from opconform.backends.lazy import Lazy
from opconform.backends.mindspore.table import flat, kernel

ms = Lazy("mindspore")
mnp = Lazy("mindspore.numpy")
nn = Lazy("mindspore.nn")
ops = Lazy("mindspore.ops")

Function = Callable[..., Any]


def with_weights(build: Function, finish: Callable[[Function], Function]) -> Function:
    """A kernel that runs a layer. Layers are kept and given new weights, lest each call compile anew."""
    made: dict[str, Any] = {}

    def runner(layer: Any) -> Function:
        def forward(x: Any) -> Any:
            return layer(x)

        return finish(forward)

    def run(x: Any, weight: Any, *, bias: Any = None, **attrs: Any) -> Any:
        if 0 in weight.shape:
            raise NotImplementedError("A layer has one channel or more.")
        key = repr((weight.shape, weight.dtype, bias is None, attrs))
        if key not in made:
            layer = build(weight.shape, {"has_bias": bias is not None, "dtype": weight.dtype}, **attrs)
            made[key] = layer, runner(layer)
        layer, forward = made[key]
        # A graph that is compiled already does not see `set_data`. Conv1d stores a 4-D weight.
        layer.weight.copy_(weight.reshape(layer.weight.shape))
        if bias is not None:
            layer.bias.copy_(bias)
        return forward(x)

    return run


def _pad_mode(padding: Any) -> Any:
    """MindSpore's mode, and the widths as one flat tuple."""
    if isinstance(padding, str):
        return padding, 0
    return "pad", flat(padding)


def _even(padding: Any, axes: int) -> Any:
    """One width for each axis, for an operator that pads both sides alike."""
    if padding == "valid":
        return (0,) * axes
    if padding == "same" or any([pair[0] != pair[1] for pair in padding]):  # noqa: C419
        raise NotImplementedError("With these attributes, both sides are padded alike.")
    return tuple([pair[0] for pair in padding])


def _conv_layer(shape: Any, own: Any, *, stride: Any, padding: Any, dilation: Any, groups: int) -> Any:
    channels, (mode, widths) = (shape[1] * groups, shape[0]), _pad_mode(padding)
    if len(shape) == 3:
        width = widths and _even(padding, 1)[0]
        return nn.Conv1d(*channels, shape[2], stride[0], mode, width, dilation[0], groups, **own)
    return nn.Conv2d(*channels, shape[2:], stride, mode, widths, dilation, groups, **own)


def _convolving(finish: Callable[[Function], Function]) -> Function:
    return with_weights(_conv_layer, finish)


def _biased(y: Any, bias: Any) -> Any:
    return y if bias is None else ops.bias_add(y, bias)


def _has_channels(weight: Any) -> None:
    if 0 in weight.shape:
        raise NotImplementedError("A convolution has one channel or more.")


@kernel("conv2d", layer=_convolving)
def conv2d(x: Any, weight: Any, *, bias: Any, stride: Any, padding: Any, dilation: Any, groups: int) -> Any:
    _has_channels(weight)
    mode, widths = _pad_mode(padding)
    conv = ops.Conv2D(weight.shape[0], weight.shape[2:], 1, mode, widths, stride, dilation, groups)
    return _biased(conv(x, weight), bias)


@kernel("conv1d", layer=_convolving)
def conv1d(x: Any, weight: Any, *, bias: Any, stride: Any, padding: Any, dilation: Any, groups: int) -> Any:
    _has_channels(weight)
    mode, widths = _pad_mode(padding)
    return ops.conv1d(x, weight, bias, stride[0], mode, widths and _even(padding, 1)[0], dilation[0], groups)


@kernel("conv3d")
def conv3d(x: Any, weight: Any, *, bias: Any, stride: Any, padding: Any, dilation: Any, groups: int) -> Any:
    _has_channels(weight)
    mode, widths = _pad_mode(padding)
    conv = ops.Conv3D(weight.shape[0], weight.shape[2:], 1, mode, widths, stride, dilation, groups)
    return _biased(conv(x, weight), bias)


def _transposed_layer(
    shape: Any, own: Any, *, stride: Any, padding: Any, output_padding: Any, dilation: Any, groups: int
) -> Any:
    widths = (0, 0, 0, 0) if padding == "valid" else _pad_mode(padding)[1]
    geometry = stride, "pad", widths, output_padding if any(output_padding) else 0, dilation, groups
    return nn.Conv2dTranspose(shape[0], shape[1] * groups, shape[2:], *geometry, **own)


@kernel("conv_transpose2d", layer=lambda finish: with_weights(_transposed_layer, finish))
def conv_transpose2d(
    x: Any, weight: Any, *, bias: Any, stride: Any, padding: Any, dilation: Any, groups: int
) -> Any:
    _has_channels(weight)
    widths = (0, 0, 0, 0) if padding == "valid" else _pad_mode(padding)[1]
    size = [
        (x.shape[2 + i] - 1) * stride[i]
        + (weight.shape[2 + i] - 1) * dilation[i]
        + 1
        - sum(widths[2 * i : 2 * i + 2])
        for i in range(2)
    ]
    conv = ops.Conv2DTranspose(
        weight.shape[0], weight.shape[2:], "pad", widths, None, 1, stride, dilation, groups
    )
    return _biased(conv(x, weight, (x.shape[0], weight.shape[1] * groups, size[0], size[1])), bias)


def _each(values: Any) -> Any:
    return values[0] if len(values) == 1 else values


def _within_half(widths: Any, kernel_size: Any) -> Any:
    # In a graph, a comprehension may lose the names around it.
    for i in range(len(widths)):
        if 2 * widths[i] > kernel_size[i]:
            raise NotImplementedError("A pool pads by half its window at most.")
    return widths


def _max_pool(layer: str) -> Function:
    def pool(x: Any, *, kernel_size: Any, stride: Any, padding: Any, dilation: Any, ceil_mode: bool) -> Any:
        window = _each(kernel_size), _each(stride)
        if isinstance(padding, str) and max(dilation) == 1 and not ceil_mode:
            return getattr(nn, layer)(*window, padding)(x)
        widths = _within_half(_even(padding, len(stride)), kernel_size)
        return getattr(nn, layer)(*window, "pad", _each(widths), _each(dilation), False, ceil_mode)(x)

    return pool


def _avg_pool(layer: str) -> Function:
    def pool(
        x: Any, *, kernel_size: Any, stride: Any, padding: Any, ceil_mode: bool, count_include_pad: bool
    ) -> Any:
        window = _each(kernel_size), _each(stride)
        # The layer's "same" never counts padding.
        if not ceil_mode and (padding == "valid" or (padding == "same" and not count_include_pad)):
            return getattr(nn, layer)(*window, padding)(x)
        widths = _within_half(_even(padding, len(stride)), kernel_size)
        return getattr(nn, layer)(*window, "pad", _each(widths), ceil_mode, count_include_pad)(x)

    return pool


for _axes in (1, 2, 3):
    kernel(f"max_pool{_axes}d")(_max_pool(f"MaxPool{_axes}d"))
for _axes in (1, 2):
    kernel(f"avg_pool{_axes}d")(_avg_pool(f"AvgPool{_axes}d"))


@kernel("adaptive_avg_pool2d")
def adaptive_avg_pool2d(x: Any, *, output_size: Any) -> Any:
    return ops.adaptive_avg_pool2d(x, output_size)


@kernel("resize")
def resize(x: Any, *, size: Any, mode: str, coordinates: str) -> Any:
    corners, centres = coordinates == "align_corners", coordinates == "half_pixel"
    if mode == "nearest":
        return ops.ResizeNearestNeighborV2(corners, centres)(x, size)
    return ops.ResizeBilinearV2(corners, centres)(x, size)
