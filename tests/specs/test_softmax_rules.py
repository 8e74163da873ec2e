"""The softmax family and losses: the usual fast forms pass, and plausible wrong kernels fail."""

import numpy as np
import pytest

import opconform
from opconform import catalogue
from opconform.case import Case, Form
from opconform.dtypes import BFLOAT16
from opconform.judge.verdict import Expectation
from opconform.names import DEFAULT_ASPECTS

LOG2E = float(np.log2(np.e))


def peak(x):
    return x.max(-1, keepdims=True, initial=-np.inf)


def total(x):
    return x.sum(-1, keepdims=True)


def softmax(x):
    terms = np.exp(x - peak(x))
    return terms / total(terms)


def lse(x):
    shift = np.where(np.isinf(peak(x)), 0, peak(x))
    return np.log(total(np.exp(x - shift))) + shift


def log_softmax(x):
    return (x - peak(x)) - lse(x - peak(x))


def exp2_softmax(x):
    terms = np.exp2(x * LOG2E - peak(x) * LOG2E)
    return terms * (1 / total(terms))


def online_softmax(x, start=None):
    top = np.full((*x.shape[:-1], 1), np.finfo(x.dtype).min if start is None else start, x.dtype)
    mass = np.zeros_like(top)
    for block in np.array_split(x, 5, axis=-1):
        new = np.maximum(top, peak(block))
        top, mass = new, mass * np.exp(top - new) + total(np.exp(block - new))
    return np.exp(x - top) / mass


def saved_half_output(dy, x):
    y, wide = softmax(x.astype("f")).astype(x.dtype).astype("f"), dy.astype("f")
    return (y * wide - y * total(y * wide)).astype(x.dtype)


def pick(rows, labels):
    return np.take_along_axis(rows, np.maximum(labels, 0)[:, None], 1)[:, 0]


def lse_minus_logit(logits, labels):
    return (lse(logits)[:, 0] - pick(logits, labels)).mean()


def one_hot_loss(logits, labels):
    return -((labels[:, None] == np.arange(logits.shape[1])) * log_softmax(logits)).sum(1).mean()


def mean_over_all(logits, labels, *, ignore_index):
    return np.where(labels == ignore_index, 0, -pick(log_softmax(logits), labels % logits.shape[1])).mean()


def smoothed(logits, labels, label_smoothing, spared):
    """With `spared`, the share goes to the other classes only."""
    logs, classes = log_softmax(logits), logits.shape[1]
    own = pick(logs, labels)
    spread = (logs.sum(1) - own) / max(classes - 1, 1) if spared else logs.mean(1)
    return -((1 - label_smoothing) * own + label_smoothing * spread if label_smoothing else own).mean()


def loss_grad(dy, logits, labels, count):
    return (softmax(logits) - (labels[:, None] == np.arange(logits.shape[1]))) * (dy / count)


RIGHT = {
    "exp2 and a reciprocal": ("softmax", "float32", exp2_softmax),
    "online": ("softmax", "float64", lambda x: online_softmax(x)),
    "shifted twice": ("log_softmax", "float64", log_softmax),
    "pairwise logaddexp": (
        "logsumexp",
        "float16",
        lambda x, *, axis: np.logaddexp.reduce(x * np.float64(1), -1).astype(x.dtype),
    ),
    "saved half output": ("softmax.grad", "float16", saved_half_output),
    "recomputed softmax": ("log_softmax.grad", "float64", lambda dy, x: dy - softmax(x) * total(dy)),
    "softmax for the weights": (
        "logsumexp.grad",
        "float64",
        lambda dy, x, *, axis: dy[..., None] * softmax(x),
    ),
    "logsumexp minus the logit": ("cross_entropy", "float64", lse_minus_logit),
    "smoothing": (
        "cross_entropy",
        "float64",
        lambda x, t, *, label_smoothing: smoothed(x, t, label_smoothing, False),
    ),
    "scaled last": ("cross_entropy.grad", "float64", lambda dy, x, t: loss_grad(dy, x, t, len(t))),
}

# With an aspect that must fail.
WRONG = {
    "no shift": ("softmax", "float64", "precision", lambda x: np.exp(x) / total(np.exp(x))),
    "through logsumexp": ("softmax", "float32", "precision", lambda x: np.exp(x - lse(x))),
    "online from -inf": ("softmax", "float64", "inf", lambda x: online_softmax(x, -np.inf)),
    "online from zero": ("softmax", "float64", "precision", lambda x: online_softmax(x, 0)),
    "log of softmax": ("log_softmax", "float32", "values", lambda x: np.log(softmax(x))),
    "minus logsumexp": ("log_softmax", "float32", "precision", lambda x: x - lse(x)),
    "a row of -inf is NaN": (
        "logsumexp",
        "float64",
        "inf",
        lambda x, *, axis: (lse(x - peak(x)) + peak(x))[..., 0],
    ),
    "diagonal only": ("softmax.grad", "float64", "values", lambda dy, x: dy * softmax(x) * (1 - softmax(x))),
    "mask times one-hot": ("cross_entropy", "float64", "inf", one_hot_loss),
    "ignored labels counted": ("cross_entropy", "float64", "values", mean_over_all),
    "label spared": (
        "cross_entropy",
        "float64",
        "values",
        lambda x, t, *, label_smoothing: smoothed(x, t, label_smoothing, True),
    ),
    "mean over classes too": (
        "cross_entropy.grad",
        "float64",
        "values",
        lambda dy, x, t: loss_grad(dy, x, t, x.size),
    ),
    "square expanded": ("mse_loss", "float32", "precision", lambda x, t: (x * x - 2 * x * t + t * t).mean()),
    "same sign for both": (
        "mse_loss.grad",
        "float64",
        "values",
        lambda dy, x, t: (2 * dy * (x - t) / x.size,) * 2,
    ),
}


def check(op, dtype, kernel, **options):
    limits = {"logsumexp": {"attrs": {"axis": -1}}, "cross_entropy": {"ranks": 2}}.get(op.split(".")[0], {})
    return opconform.check(op, kernel, dtypes=[dtype], **limits, **options)


@pytest.mark.parametrize("name", RIGHT)
def test_right_variant_passes(name):
    assert check(*RIGHT[name])[0].cases > 100


@pytest.mark.parametrize("name", WRONG)
def test_wrong_kernel_fails(name):
    op, dtype, aspect, kernel = WRONG[name]
    with pytest.raises(AssertionError) as raised:
        check(op, dtype, kernel, without=[other for other in DEFAULT_ASPECTS if other != aspect])
    assert [(f.aspect, f.kind) for f in raised.value.results[0].failures] == [(aspect, "mismatch")]


@pytest.mark.parametrize("classes", [584, 1000, 4000])
def test_equal_shares_of_a_smoothed_target_may_be_added_in_turn(classes):
    dy, labels = np.array(-1.9022863 / 2, "f"), np.array([0])
    logits = np.random.default_rng(0).standard_normal((1, classes), "f")
    shares = ((np.arange(classes) == 0) * np.float32(0.9) + np.float32(0.1 / classes)) * dy
    dx = softmax(logits) * np.cumsum(shares)[-1] - shares
    form = Form((0, 1, 2), {}, {"label_smoothing": 0.1})
    case = Case("large", dx.dtype, form, [dy, logits, labels], (0, 1), regime="typical")
    expectation = Expectation(catalogue.resolve("cross_entropy.grad"), case, frozenset())
    assert expectation.judge([dx], False).mismatch is None
    assert expectation.judge([dx * np.float32(1.001)], False).mismatch


def test_the_mean_may_scale_a_difference_before_dy_does():
    dy, x = np.array(2.0**60, BFLOAT16), np.full(2**13, 2.0**-123, BFLOAT16)
    dx = (np.array(2 / x.size, BFLOAT16) * x) * dy
    case = Case("extremes", x.dtype, Form((0, 1, 2), {}, {}), [dy, x, np.zeros_like(x)], (0, 1, 2))
    expectation = Expectation(catalogue.resolve("mse_loss.grad"), case, frozenset(["stepwise_half"]))
    assert expectation.judge([dx, -dx], True).mismatch is None


@pytest.mark.filterwarnings("ignore:overflow encountered in cast")
@pytest.mark.parametrize(("dy", "passes"), [(32736, True), (30000, False)])
def test_a_half_profile_may_round_up_to_infinity_only_beside_the_largest_value(dy, passes):
    x, dx = np.ones(1, "e"), np.full(1, np.inf, "e")
    case = Case("extremes", x.dtype, Form((0, 1, 2), {}, {}), [np.array(dy, "e"), x, 0 * x], (0, 1, 2))
    expectation = Expectation(catalogue.resolve("mse_loss.grad"), case, frozenset(["stepwise_half"]))
    assert (expectation.judge([dx, -dx], True).mismatch is None) == passes
    assert expectation.judge([-dx, dx], True).mismatch
