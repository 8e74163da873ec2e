"""ONNX's node test vectors pass the judge, as if a kernel had made their outputs."""

import re
import warnings
from collections import Counter
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx.backend.test.case.node import collect_testcases

from opconform.judge.verdict import Expectation

from . import onnx_arrays, onnx_layers
from .onnx_calls import EXPANDED, OPERATOR, UNJUDGED, LeftOutError, needs

TRANSLATIONS = onnx_arrays.TRANSLATIONS | onnx_layers.TRANSLATIONS
PAGE = Path(__file__).parents[2] / "docs" / "references.md"

AGREES = "Passes the judge"
HALF = "Passes under `stepwise_half`: ONNX computed attention's scores in the half type"
DIGITS = "Within 1e-4: the vector holds four decimals"
INEXACT = {
    "test_attention_4d_fp16": HALF,
    "test_attention_4d_causal_fp16": HALF,
    "test_attention_4d_causal_bf16": HALF,
    "test_averagepool_2d_ceil_last_window_starts_on_pad": DIGITS,
}


def plain(value):
    if isinstance(value, onnx.TensorProto):
        return onnx.numpy_helper.to_array(value)
    if isinstance(value, bytes):
        return value.decode()
    return np.asarray(value) if isinstance(value, np.generic) else value


def translate(vector):
    needs("_expanded" not in vector.name, EXPANDED)
    (node,), ((inputs, outputs),) = vector.model.graph.node, vector.data_sets
    needs(node.op_type in TRANSLATIONS, OPERATOR)
    given = map(plain, inputs)
    attrs = {one.name: plain(onnx.helper.get_attribute_value(one)) for one in node.attribute}
    tensors = [next(given) if name else None for name in node.input]
    return TRANSLATIONS[node.op_type](list(map(plain, outputs)), *tensors, **attrs)


def standing(name, call):
    """The row of the page that a translated vector belongs in, or what is wrong with it."""
    expectation = Expectation(call.op, call.case, frozenset())
    verdict = expectation.judge(call.outputs, call.many)
    if verdict.mismatch is None:
        return AGREES if verdict.counts else UNJUDGED
    if INEXACT.get(name) == HALF:
        stepwise = Expectation(call.op, call.case, frozenset(["stepwise_half"]))
        verdict = stepwise.judge(call.outputs, call.many)
        if verdict.counts and verdict.mismatch is None:
            return HALF
    if INEXACT.get(name) == DIGITS:
        (y,), (expected,) = call.outputs, expectation.outputs.each
        if y.shape == expected.value.shape and abs(y - expected.value).max() < 1e-4:
            return DIGITS
    return verdict.mismatch


@pytest.fixture(scope="module")
def sorted_vectors():
    """The calls by the vector's name, and every vector's standing."""
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        calls, standings = {}, {}
        for vector in collect_testcases(None):
            try:
                calls[vector.name] = translate(vector)
            except LeftOutError as error:
                standings[vector.name] = str(error)
            else:
                standings[vector.name] = standing(vector.name, calls[vector.name])
    return calls, standings


def test_every_vector_that_fits_agrees_with_its_reference(sorted_vectors):
    calls, standings = sorted_vectors
    assert {name: found for name, found in standings.items() if not isinstance(found, str)} == {}
    assert len(calls) > len(TRANSLATIONS)


def spoiled(y):
    with np.errstate(all="ignore"):
        return np.asarray(np.where(np.isfinite(y) & (y != 0), 0, 1), y.dtype)


def test_no_vector_would_pass_with_other_outputs(sorted_vectors):
    calls, standings = sorted_vectors
    for name, call in calls.items():
        if standings[name] != UNJUDGED and call.outputs[0].size:
            other = call._replace(outputs=[spoiled(call.outputs[0]), *call.outputs[1:]])
            with np.errstate(all="ignore"):
                assert not isinstance(standing(name, other), str), name


def test_the_page_gives_the_counts(sorted_vectors):
    calls, standings = sorted_vectors
    page = " ".join(PAGE.read_text().split())
    if f"onnx {onnx.__version__} " not in page:
        pytest.skip(f"The page counts the vectors of another onnx than {onnx.__version__}.")
    rows = {kind: int(count.replace(",", "")) for count, kind in re.findall(r"\| ([\d,]+) \| (.+?) \|", page)}
    assert rows == Counter(standings.values())
    agreeing = [call for name, call in calls.items() if standings[name] != UNJUDGED]
    operators = len({call.op.name for call in agreeing})
    assert f"{len(agreeing)} of its {len(standings):,} node vectors fit {operators} of our operators" in page
