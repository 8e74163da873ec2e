"""Faults that live in attributes and indices, which only these operators' own families can reach."""

import numpy as np
import pytest

import opconform
from opconform import reference
from opconform.names import DEFAULT_ASPECTS


def fill_through_a_double(x, *, paddings, value):
    return reference.pad(x, paddings=paddings, value=min(int(float(value)), np.iinfo(x.dtype).max))


def fill_without_its_sign(x, *, paddings, value):
    return reference.pad(x, paddings=paddings, value=value or 0)


def wraps_what_it_has_wrapped(x, *, paddings, mode):
    if mode != "wrap":
        return reference.pad(x, paddings=paddings, mode=mode)
    first = tuple(
        (min(before, n), min(after, n)) for (before, after), n in zip(paddings, x.shape, strict=True)
    )
    rest = tuple((a - c, b - d) for (a, b), (c, d) in zip(paddings, first, strict=True))
    return reference.pad(reference.pad(x, paddings=first, mode=mode), paddings=rest, mode=mode)


def stops_at_an_empty_input(arrays, *, axis):
    y = reference.concat(arrays, axis=axis)
    return np.zeros_like(y) if any(a.size == 0 for a in arrays[1:-1]) else y


def counts_inputs_in_a_byte(arrays, *, axis):
    return reference.concat(arrays[:256], axis=axis)


def takes_in_the_index_dtype(x, indices, *, axis):
    length = np.array(x.shape[axis or 0]).astype(indices.dtype)
    return x.take(np.where(indices < 0, indices + length, indices).astype(np.intp), axis)


def reads_unsigned_as_signed(x, indices, *, axis):
    return np.take_along_axis(x, indices.view(indices.dtype.name.removeprefix("u")), axis)


def clamps_negative_indices(x, indices, *, axis):
    return x.take(indices.astype(np.intp), axis, mode="clip")


def overwrites_repeats(x, indices, updates, *, axis):
    y = x.copy()
    y.swapaxes(0, axis)[indices] += updates.swapaxes(0, axis)
    return y


def shifts_in_32_bits(x, *, shift, axis):
    return np.roll(x, np.array(shift).astype(np.int32), axis)


def swaps_in_place_of_moving(x, *, source, destination):
    return x.swapaxes(source, destination) if isinstance(source, int) else np.moveaxis(x, source, destination)


def adds_the_step_up(*, start, stop, step, dtype):
    y = reference.arange(start=start, stop=stop, step=step, dtype=dtype)
    return np.cumsum(np.concatenate([y[:1], np.full_like(y[1:], step)]))


def misses_the_stop(*, start, stop, num, dtype, endpoint):
    y = np.linspace(start, stop, num, endpoint=endpoint, dtype=dtype)
    y[1:] = np.nextafter(y[1:], np.inf)
    return y


def rounds_half_up(x, scale, *, dtype):
    return reference.quantize_linear(np.floor(x / scale + 0.5), np.array(1.0), dtype=dtype)


def does_not_saturate(x, scale):
    return np.rint(x / scale).clip(0, 2**16).astype(np.int64).astype(np.uint8)


@pytest.mark.parametrize(
    ("op", "kernel", "dtype", "aspect"),
    [
        ("pad", fill_through_a_double, "int64", "extremes"),
        ("pad", fill_without_its_sign, "float64", "zeros"),
        ("pad", wraps_what_it_has_wrapped, "int16", "values"),
        ("concat", stops_at_an_empty_input, "int16", "empty"),
        ("concat", counts_inputs_in_a_byte, "int16", "large"),
        ("take", takes_in_the_index_dtype, "int16", "extremes"),
        ("take", clamps_negative_indices, "int16", "values"),
        ("take_along_axis", reads_unsigned_as_signed, "int16", "extremes"),
        ("scatter_add", overwrites_repeats, "int16", "values"),
        ("roll", shifts_in_32_bits, "int16", "extremes"),
        ("moveaxis", swaps_in_place_of_moving, "int16", "values"),
        ("arange", adds_the_step_up, "float64", "precision"),
        ("linspace", misses_the_stop, "float64", "values"),
        ("quantize_linear", rounds_half_up, "float64", "precision"),
        ("quantize_linear", does_not_saturate, "float64", "values"),
    ],
)
def test_the_fault_is_found_under_its_aspect(op, kernel, dtype, aspect):
    others = [name for name in DEFAULT_ASPECTS if name != aspect]
    # Only a scale for the whole tensor broadcasts by itself.
    limits = {"attrs": {"axis": 1}, "ranks": 1} if op == "quantize_linear" else {}
    with pytest.raises(AssertionError, match=rf"FAIL  \S+  {aspect}\n"):
        opconform.check(op, kernel, dtypes=[dtype], without=others, **limits)


def test_a_quotient_by_the_reciprocal_is_right():
    def kernel(x, scale, *, dtype):
        return reference.quantize_linear(x * (1 / scale), np.array(1.0), dtype=dtype)

    assert opconform.check("quantize_linear", kernel, dtypes=["float16"], ranks=1)


def test_a_linspace_counted_from_both_ends_is_right():
    def kernel(*, start, stop, num, dtype, endpoint):
        start, stop, i = np.float32(start), np.float32(stop), np.arange(num, dtype=dtype)
        steps = max(num - endpoint, 1)
        step = (stop - start) / steps
        return np.where(2 * i < steps, start + i * step, stop - (steps - i) * step)

    assert opconform.check("linspace", kernel)


@pytest.mark.parametrize(
    ("op", "limits"),
    [
        ("pad", {"attrs": {"paddings": ((1, 1), (0, 2)), "mode": "reflect"}}),
        ("pad", {"ranks": 4}),
        ("reshape", {"attrs": {"shape": (2, -1)}}),
        ("permute_dims", {"attrs": {"axes": (0, 2, 1)}}),
        ("moveaxis", {"attrs": {"source": 1, "destination": -1}}),
        ("roll", {"attrs": {"shift": (1, 2)}}),
        ("tile", {"attrs": {"repetitions": (2, 2)}}),
        ("repeat", {"attrs": {"repeats": 2}}),
        ("take", {"ranks": 2, "attrs": {"axis": 0}}),
        ("one_hot", {"attrs": {"num_classes": 10}}),
        ("arange", {"attrs": {"step": 1, "stop": None}}),
        ("eye", {"attrs": {"n_cols": None}}),
        ("dequantize_linear", {"ranks": 4}),
    ],
)
def test_a_restricted_kernel_gets_only_what_it_supports(op, limits):
    spec, calls = opconform.catalogue.resolve(op), []

    def kernel(*tensors, **attrs):
        calls.append((tensors, attrs))
        return spec.reference(*tensors, **attrs)

    others = [name for name in DEFAULT_ASPECTS if name not in ("values", "empty")]
    opconform.check(op, kernel, dtypes=["float64"], without=others, **limits)
    assert len(calls) > 10
    for tensors, attrs in calls:
        assert limits.get("attrs", {}).items() <= attrs.items()
        assert "ranks" not in limits or tensors[0].ndim == limits["ranks"]
