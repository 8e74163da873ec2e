"""Convolutions, pools and resizing: other right methods pass, and plausible wrong kernels fail."""

import numpy as np
import pytest

import opconform
from opconform import catalogue, reference
from opconform.backends.standard import windows as composed
from opconform.case import Case, Form
from opconform.judge.verdict import Expectation
from opconform.names import DEFAULT_ASPECTS
from opconform.reference import geometry
from opconform.reference.pools import maxima


def conv(x, weight, **attrs):
    return composed.convolution(np, x, weight, **attrs)


def max_pool(x, **attrs):
    return composed.max_pool(np, x, **attrs)


def avg_pool(x, **attrs):
    return composed.avg_pool(np, x, **attrs)


def resize(x, **attrs):
    return composed.resize(np, x, **attrs)


def with_attrs(kernel, **changes):
    return lambda *tensors, **attrs: kernel(*tensors, **attrs | changes)


def pads(x, kernel, stride, padding, dilation, **_):
    return [(a.before, a.after) for a in geometry.axes(x.shape[2:], kernel, stride, padding, dilation)]


def odd_cell_first(x, weight, **attrs):
    if attrs["padding"] == "same":
        attrs["padding"] = [pair[::-1] for pair in pads(x, weight.shape[2:], **attrs)]
    return conv(x, weight, **attrs)


def same_forgets_dilation(x, **attrs):
    if attrs["padding"] == "same":
        attrs["padding"] = pads(x, attrs["kernel_size"], **attrs | {"dilation": (1, 1)})
    return max_pool(x, **attrs)


def groups_interleaved(x, weight, **attrs):
    order = np.arange(x.shape[1]).reshape(weight.shape[1], attrs["groups"]).T.ravel()
    return conv(x[:, order], weight, **attrs)


def half_partial_sums(x, weight, *, bias, **attrs):
    y = conv(x[:, :0], weight[:, :0], bias=bias, **attrs)
    for i in range(weight.shape[1]):
        y = y + conv(x[:, i :: weight.shape[1]], weight[:, i : i + 1], bias=None, **attrs)
    return y


def through_float64(x, weight, *, bias, **attrs):
    y = conv(x.astype(float), weight.astype(float), bias=bias, **attrs)
    return y.astype(x.dtype)


def zero_padding_wins(x, *, kernel_size, **attrs):
    at = geometry.windows(geometry.axes(x.shape[2:], kernel_size, **attrs))
    return at.shaped(at.gather(x).max(axis=2))


def overhang_counted(x, *, kernel_size, **attrs):
    y = avg_pool(x, kernel_size=kernel_size, **attrs)
    if attrs["count_include_pad"]:
        y = y * (reference.pools.averaged(x, kernel_size, **attrs)[1] / np.prod(kernel_size)).astype(x.dtype)
    return y


def routing(share):
    """`share` turns the mask of each window's maxima into their parts of its gradient."""

    def kernel(dy, x, *, kernel_size, **attrs):
        at = geometry.windows(geometry.axes(x.shape[2:], kernel_size, **attrs))
        parts = share(maxima(x, at)).astype(np.float32)
        return at.scatter(np.where(parts > 0, at.flat(dy) * parts, 0)).astype(x.dtype)

    return kernel


def first(won):
    return won & (won.cumsum(axis=2) == 1)


def overwriting(dy, x, *, kernel_size, **attrs):
    at = geometry.windows(geometry.axes(x.shape[2:], kernel_size, **attrs))
    dx = np.zeros((*x.shape[:2], np.prod(x.shape[2:])), x.dtype)
    cells = at.cells[maxima(x, at).argmax(axis=2), np.arange(at.cells.shape[1])]
    np.put_along_axis(dx, cells, at.flat(dy)[:, :, 0], axis=2)
    return dx.reshape(x.shape)


def first_image_only(dy, x, weight, **attrs):
    dx, _, *rest = reference.conv2d_grad(dy, x, weight, **attrs)
    return dx, reference.conv2d_grad(dy[:1], x[:1], weight, **attrs)[1], *rest


def coarse_coordinates(x, *, size, **attrs):
    """Weights of eight bits, as in a texture unit."""
    for n, m in zip(x.shape[:1:-1], size[::-1], strict=True):
        taps = reference.resampling.taps(n, m, dtype=x.dtype, **attrs)
        x = taps._replace(weights=np.rint(taps.weights * 256) / 256).read(x)
    return x


WRONG = [
    ("conv2d", "float32", "values", odd_cell_first),
    ("conv2d", "float32", "values", groups_interleaved),
    ("conv2d", "float32", "values", lambda x, w, **attrs: conv(x, w[..., ::-1], **attrs)),
    ("conv3d", "float32", "values", with_attrs(conv, bias=None)),
    ("conv1d", "float16", "large", half_partial_sums),
    ("conv1d", "int64", "extremes", through_float64),
    ("conv2d.grad", "float32", "values", first_image_only),
    ("conv_transpose2d", "float32", "values", with_attrs(reference.conv_transpose2d, output_padding=(0, 0))),
    ("max_pool2d", "int8", "values", zero_padding_wins),
    ("max_pool2d", "float32", "values", same_forgets_dilation),
    ("max_pool1d", "float32", "values", with_attrs(max_pool, ceil_mode=False)),
    ("max_pool2d", "float32", "inf", lambda x, **a: np.maximum(max_pool(x, **a), np.finfo(x.dtype).min)),
    ("max_pool3d", "float32", "nan", lambda x, **a: max_pool(np.where(x == x, x, -np.inf), **a)),
    ("max_pool2d.grad", "float32", "values", routing(lambda won: won)),
    ("max_pool2d.grad", "float32", "values", routing(lambda won: won & (won.sum(2, keepdims=True) == 1))),
    ("max_pool1d.grad", "float32", "values", overwriting),
    ("avg_pool2d", "float32", "values", with_attrs(avg_pool, count_include_pad=True)),
    ("avg_pool1d", "float32", "values", overhang_counted),
    ("avg_pool2d.grad", "float32", "values", with_attrs(reference.avg_pool2d_grad, count_include_pad=True)),
    ("resize", "float32", "values", with_attrs(resize, coordinates="half_pixel")),
    ("resize", "float32", "values", coarse_coordinates),
    ("resize.grad", "float32", "values", with_attrs(reference.resize_grad, coordinates="asymmetric")),
]


def only(*aspects):
    return [aspect for aspect in DEFAULT_ASPECTS if aspect not in aspects]


@pytest.mark.parametrize(("op", "dtype", "aspect", "kernel"), WRONG)
def test_a_wrong_kernel_fails(op, dtype, aspect, kernel):
    with pytest.raises(AssertionError) as failed:
        opconform.check(op, kernel, dtypes=[dtype], without=only(aspect))
    assert (aspect, "mismatch") in {(f.aspect, f.kind) for f in failed.value.results[0].failures}


RIGHT = [
    ("conv2d", "float32", reference.conv2d),
    ("conv_transpose2d.grad", "float32", reference.conv_transpose2d_grad),
    ("max_pool2d", "bfloat16", reference.max_pool2d),
    ("max_pool2d.grad", "float32", routing(first)),
    ("max_pool1d.grad", "float16", routing(lambda won: first(won[:, :, ::-1])[:, :, ::-1])),
    ("max_pool3d.grad", "float16", routing(lambda won: won / won.sum(axis=2, keepdims=True))),
    ("adaptive_avg_pool2d.grad", "float32", reference.adaptive_avg_pool2d_grad),
    ("resize", "float32", reference.resize),
    ("resize.grad", "float32", reference.resize_grad),
]


@pytest.mark.parametrize(("op", "dtype", "kernel"), RIGHT)
def test_another_right_method_passes(op, dtype, kernel):
    opconform.check(op, kernel, dtypes=[dtype], without=["large", "layout"], also=["errors"])


def test_a_restricted_kernel_gets_only_its_own_geometry():
    def pool(x, *, kernel_size, stride):
        n, c, h, w = x.shape
        return x[..., : h // 2 * 2, : w // 2 * 2].reshape(n, c, h // 2, 2, w // 2, 2).max(axis=(3, 5))

    (result,) = opconform.check("max_pool2d", pool, attrs={"kernel_size": (2, 2), "stride": (2, 2)})
    assert result.cases > 100


@pytest.mark.parametrize("dtype", [np.float32, np.int16])
def test_same_padding_puts_the_odd_cell_at_the_end(dtype):
    x = np.array([[[-1, -2, -3, -4]]], dtype)
    assert reference.conv1d(x, np.array([[[1, 10]]], dtype), padding="same").tolist() == [
        [[-21, -32, -43, -4]]
    ]
    pooled = reference.max_pool1d(x, kernel_size=(2,), stride=(1,), dilation=(2,), padding="same")
    assert pooled.tolist() == [[[-2, -1, -2, -3]]]


def test_ceil_mode_starts_no_window_in_the_padding():
    x, attrs = np.array([[[1.0, 2, 3]]]), {"kernel_size": (2,), "stride": (2,), "ceil_mode": True}
    assert reference.avg_pool1d(x, **attrs).tolist() == [[[1.5, 3]]]
    assert reference.avg_pool1d(x, padding=((1, 1),), **attrs).tolist() == [[[0.5, 2.5]]]


def test_a_half_accumulator_rounds_each_subnormal_product():
    step = 2.0**-24
    x, weight = np.full((1, 1, 2), 1.4 * 2.0**-12, "e"), np.full((1, 1, 2), 2.0**-12, "e")
    case = Case("precision", x.dtype, Form((0, 1), {}, {}), [x, weight], (0, 1), regime="typical")

    def passes(steps, *profile):
        expectation = Expectation(catalogue.resolve("conv1d"), case, frozenset(profile))
        return expectation.judge([np.full((1, 1, 1), steps * step, "e")], False).mismatch is None

    assert passes(3) and not passes(2)
    assert passes(2, "half_accumulator") and not passes(8, "half_accumulator")
