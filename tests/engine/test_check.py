"""`check` as a user calls it."""

import os
import subprocess
import sys

import numpy as np
import pytest

import opconform
from opconform import UsageError, catalogue, check
from opconform.case import Case
from opconform.inputs.draft import Tensor, call
from opconform.judge.verdict import Expectation


def relu(x):
    return np.maximum(x, x.dtype.type(0))


def failed(*args, **options):
    with pytest.raises(AssertionError) as raised:
        check(*args, **options)
    (result,) = raised.value.results
    return {aspect for aspect, status in result.aspects.items() if status == "fail"}, str(raised.value)


def test_a_right_kernel_passes_every_aspect_and_writes_no_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (result,) = check(" ReLU", relu, dtypes=np.float32)
    assert set(result.aspects.values()) == {"pass"}
    assert {"values", "nan", "inf", "zeros", "subnormal", "empty", "layout", "large", "state"} < {
        *result.aspects
    }
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("kernel", "words"),
    [
        (lambda x: relu(x).astype(np.int16), "dtype is int16, not int8"),
        (lambda x: relu(x)[None], "shape is"),
        (lambda x: None, "Returns None"),
        (lambda x: (relu(x),), "a tuple of 1, not one array"),
        (lambda x: 1 // 0, "Raises ZeroDivisionError"),
        (lambda x: pytest.skip("no"), "Raises Skipped"),
    ],
)
def test_dtype_shape_and_type_are_judged(kernel, words):
    assert words in failed("relu", kernel, dtypes=["int8"])[1]


def test_a_kernel_that_exits_or_declines_everything_does_not_pass():
    def declines(x):
        if x.size:
            raise NotImplementedError
        return x

    assert "Nothing was judged" in failed("relu", declines, dtypes=["int8"])[1]
    with pytest.raises(AssertionError, match=r"sys\.exit"):
        check("relu", lambda x: sys.exit(0))


@pytest.mark.parametrize(
    ("op", "options", "words"),
    [
        ("rellu", {}, "Did you mean 'relu'"),
        ("relu", {"dtypes": ["flaot32"]}, "Did you mean 'float32'"),
        ("relu", {"dtypes": []}, "nothing would be tested"),
        ("relu", {"dtypes": ["complex64"]}, "not defined for complex64"),
        ("relu", {"without": ["nans"]}, "Did you mean 'nan'"),
        ("relu", {"without": opconform.names.DEFAULT_ASPECTS}, "nothing was tested"),
        ("relu", {"profile": "tf23"}, "Did you mean 'tf32'"),
        ("relu", {"profile": {"cuda": "tf32"}}, "Choose from cpu, gpu, ascend"),
        ("relu", {"on": "troch"}, "Did you mean 'torch'"),
        ("relu", {"max_length": 0}, "from 1 up"),
        ("relu", {"level": 3}, "0, 1 or 2"),
        ("relu", {"dtype": "int8"}, "Did you mean .dtypes."),
        ("relu", {"multiple_of": 64, "max_length": (None, 32)}, "No length is a multiple"),
        ("sum", {"attrs": {"axes": 0}}, "Did you mean 'axis'"),
        ("sum", {"attrs": {"axis": 0}}, "does not take"),
        ("pad", {}, "required attribute 'paddings'"),
        ("add", {}, "too many positional arguments"),
    ],
)
def test_a_mistake_in_the_call_is_not_a_verdict(op, options, words):
    with pytest.raises(UsageError, match=words):
        check(op, relu, **options)


def test_attributes_that_the_kernel_lacks_are_untested_and_a_foreign_one_is_named():
    (result,) = check("max", lambda x, axis: x.max(axis), dtypes=["int8"])
    assert result.untested == ["keepdims"]
    message = failed("max", lambda x, dim=-1: x.max(dim), dtypes=["int8"])[1]
    assert "parameter 'dim'" in message


def test_limits_steer_every_case():
    shapes = []

    def kernel(x, *, axis):
        shapes.append(x.shape)
        assert axis == -1
        return x.max(axis)

    limits = {"ranks": [2], "attrs": {"axis": -1}, "multiple_of": (None, 8), "max_length": (40, 1000)}
    (result,) = check("max", kernel, dtypes=["int8"], **limits)
    assert all(rows <= 40 and length % 8 == 0 for rows, length in shapes)
    assert max(length for _, length in shapes) == 1000
    assert len(result.narrowing) == 4


def test_opt_in_aspects_run_only_when_asked_for():
    def lenient(x, *, axis):
        return x.max(axis % x.ndim if isinstance(axis, int) else axis)

    check("max", lenient, dtypes=["int8"])
    assert failed("max", lenient, dtypes=["int8"], also="errors")[0] == {"errors"}

    def first_dtype(a, b):
        return np.add(a, b).astype(np.asarray(a).dtype)

    check("add", first_dtype, dtypes=["int32"])
    assert failed("add", first_dtype, dtypes=["int32"], also="promotion")[0] == {"promotion"}
    assert check("add", np.add, dtypes=["int32"], also="promotion")[0].aspects["promotion"] == "pass"


DIGEST = """
import sys, zlib, numpy as np, opconform
digest = 0
def kernel(x, *, axis):
    global digest
    digest = zlib.crc32(repr((x.shape, x.strides, axis)).encode() + x.tobytes(), digest)
    return x.max(axis)
if sys.argv[2] == "busy":
    opconform.check("min", np.min, dtypes=["int8"], seed=5)
opconform.check("max", kernel, dtypes=["int16"], seed=int(sys.argv[1]))
print(digest)
"""


def test_the_seed_alone_decides_the_cases():
    def digest(seed, history, hashes):
        env = os.environ | {"PYTHONHASHSEED": hashes}
        return subprocess.check_output([sys.executable, "-c", DIGEST, seed, history], env=env)

    assert digest("0", "fresh", "1") == digest("0", "busy", "2") != digest("1", "fresh", "1")


def test_a_profile_for_other_hardware_loosens_nothing():
    def exp(x):
        return np.exp2(x * np.float32(np.log2(np.e)))

    assert check("exp", exp, profile={"CPU": "fast_exp"})[0].profile == ["fast_exp"]
    assert "precision" in failed("exp", exp, profile={"gpu": "fast_exp"})[0]


def test_a_profile_loosens_precision_but_never_range():
    def total(x):
        exact = x.sum(dtype=np.float64)
        return np.float16(np.inf if x.size > 70000 and abs(exact) < 60000 else exact)

    options = {"dtypes": ["float16"], "profile": "half_accumulator"}
    assert "got       inf" in failed("sum", total, **options)[1]


def test_a_message_shows_an_element_that_flushing_does_not_explain():
    x = np.float32([1e-40, 3])
    case = Case("values", x.dtype, call(Tensor(x.shape)).form, [x], (0,))
    expectation = Expectation(catalogue.resolve("positive"), case, frozenset(["flush_subnormals"]))
    assert expectation.judge([np.float32([0, 3])], False).mismatch is None
    assert expectation.judge([np.float32([0, 4])], False).mismatch.wrong.tolist() == [1]


def test_a_run_in_which_no_element_is_judged_is_not_green():
    everything = opconform.Op(relu, inputs="n", undefined=lambda x: np.ones(x.shape, bool))
    with pytest.raises(UsageError, match="nothing was tested"):
        check(everything, np.sin)
    with pytest.raises(UsageError, match="nothing was tested"):
        check("exp", np.sin, without=set(opconform.names.DEFAULT_ASPECTS) - {"empty"})


def test_an_optional_tensor_can_be_ruled_out():
    def dense(x, weight, *, bias):
        assert bias is None
        return x @ weight.T

    (result,) = opconform.check("dense", dense, attrs={"bias": False}, max_length=8)
    assert result.status == "pass"


def test_no_profile_is_named_for_a_failure_that_comes_and_goes():
    calls = iter(range(10**9))

    def flaky(x):
        return np.exp(x) + (next(calls) == 3)

    assert "profile=" not in failed("exp", flaky)[1]
