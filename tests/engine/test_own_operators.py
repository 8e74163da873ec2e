import numpy as np
import pytest

import opconform
from opconform import Op, UsageError, check


def centred(x, weight, *, bias=None, halve=False):
    y = (x - x.max(-1, keepdims=True)) * weight / (2 if halve else 1)
    return y if bias is None else y + bias


CENTRED = Op(centred, inputs="... d, d, bias=d")


def test_a_pattern_gives_every_aspect_and_skips_what_the_reference_refuses():
    (result,) = check(CENTRED, centred, max_length=300)
    assert set(result.aspects) == set(opconform.names.DEFAULT_ASPECTS) - {"examples", "broadcast"}
    assert not result.untested


@pytest.mark.parametrize(
    ("kernel", "words"),
    [
        (lambda x, weight, *, bias, halve: centred(x, weight, halve=halve), "bias"),
        (lambda x, weight, *, bias, halve: centred(x, weight, bias=bias), "halve=True"),
        (lambda x, weight: centred(x, weight.astype(np.float16)), "allowed"),
    ],
)
def test_a_wrong_fused_kernel_fails(kernel, words):
    with pytest.raises(AssertionError, match=words):
        check(CENTRED, kernel, max_length=40)


def test_fixed_lengths_and_multiples():
    seen = set()

    def gated(x, table):
        seen.add((x.shape[1] == 2 * table.shape[0], table.shape[1]))
        return x[:, ::2] * table[:, 0]

    check(Op(gated, inputs="n 2 * d, d 3", accuracy=opconform.rounded()), gated, dtypes=["float64"])
    assert seen == {(True, 3)}


@pytest.mark.parametrize(
    ("pattern", "words"),
    [
        ("n d", "1 comma-separated"),
        ("n d+1, d", "not a name"),
        ("n d, d, bais=d", "'bias'"),
        ("... ..., d", "one"),
    ],
)
def test_a_bad_pattern_is_refused_at_once(pattern, words):
    with pytest.raises(UsageError, match=words):
        Op(centred, inputs=pattern)


def test_a_step_that_the_rule_cannot_follow_is_named():
    with pytest.raises(UsageError, match=r"np\.median"):
        check(Op(lambda x: np.median(x), inputs="n"), np.median)


@pytest.mark.parametrize(
    "reference",
    [lambda x, y: (x * y).sum(-1) / 3, lambda x, y: (x - y).sum(-1), lambda x, y: (x * y).mean(-1)],
)
def test_the_rule_for_sums_refuses_other_operators(reference):
    with pytest.raises(UsageError, match=r"composite\(\)"):
        check(Op(reference, inputs="n d, n d", accuracy=opconform.linear(), name="other"), reference)


def deep(x):
    for _ in range(30):
        centred = x - x.mean(-1, keepdims=True)
        x = centred / np.sqrt((centred * centred).mean(-1, keepdims=True) + 1e-5)
    return x


@pytest.mark.parametrize(
    "op", [Op(deep, inputs="n 16"), Op(lambda x: x * 3, inputs="n 16", undefined=np.isfinite)]
)
def test_an_operator_that_could_fail_nothing_is_refused(op):
    with pytest.raises(UsageError, match="nothing was tested"):
        check(op, op.reference, max_length=16, without=["layout", "precision", "state"])


def test_a_threshold_that_an_attribute_sets_is_tried_exactly():
    op = Op(lambda x, *, t=1.0: np.where(x > t, x, 0), inputs="n", attrs={"t": [0.3, 6.5]})
    with pytest.raises(AssertionError, match=r"t=6\.5"):
        check(op, lambda x, *, t: np.where(x.astype(float) >= t, x, 0))


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: Op(np.negative, inputs=["n"]), "pattern"),
        (lambda: Op(np.negative, inputs=opconform.elementwise), "pattern"),
        (lambda: check("abs", abs, on=np), "a name"),
        (lambda: check(Op(lambda x: None, inputs="n"), abs), "returns None"),
    ],
)
def test_a_mistaken_call_is_named(call, words):
    with pytest.raises(UsageError, match=words):
        call()
