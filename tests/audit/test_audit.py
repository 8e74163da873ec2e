"""A slice of the audit, and proof that it can fail."""

import numpy as np
import pytest

import opconform
from opconform import catalogue
from opconform.audit import exemptions, honest
from opconform.audit.__main__ import Task, main, perform
from opconform.audit.call import Call
from opconform.audit.fault import Fault
from opconform.audit.hunt import faults, hunt
from opconform.audit.rows import FAILING
from opconform.inputs import enumerator, plan
from opconform.trial import Trial

CLASSES = {
    "basic",
    "size-dependent path",
    "position",
    "NaN and infinity",
    "sentinel",
    "unstable formula",
    "narrow intermediate",
    "integer via float",
    "integer edge",
    "unsafe rewrite",
    "window geometry",
    "ties and repeats",
    "layout",
    "empty",
    "broadcasting",
    "state",
    "missing validation",
}


def verdicts(op, *names, without=()):
    spec = catalogue.resolve(op)
    planted = [fault for fault in faults(spec, "float32") if fault.name in names]
    return {row.name: row.status for row in hunt(spec, "float32", 0, planted, without)}


@pytest.fixture
def fresh_plans():
    plan._kept.cache_clear()
    yield
    plan._kept.cache_clear()


def test_a_slice_catches_every_class_and_misses_nothing():
    ops = ("add", "sum", "argmax", "scatter_add", "pad")
    rows = [row for op in ops for row in perform(Task(op, 1, (), "faults", (), ()))[0]]
    assert [str(row) for row in rows if row.status in FAILING] == []
    assert {row.group for row in rows if row.status == "caught"} == CLASSES


@pytest.mark.parametrize("op", ["sum", "matmul", "softmax", "layer_norm"])
def test_honest_variants_pass(op):
    rows, _ = perform(Task(op, 1, ("float16",), "honest", (), ()))
    assert len(rows) > 3
    assert "the reference in float32" in [row.name for row in rows]
    assert [str(row) for row in rows if row.status != "passed"] == []


@pytest.mark.parametrize(
    ("op", "aspect", "fault"),
    [
        ("max", "nan", "drops NaN in inputs"),
        ("relu", "layout", "takes the inner stride for 1"),
        ("add", "state", "caches its last input by address"),
        ("sum", "empty", "never writes the output"),
    ],
)
def test_a_plan_without_an_aspect_misses(op, aspect, fault):
    assert verdicts(op, fault) == {fault: "caught"}
    assert verdicts(op, fault, without=[aspect]) == {fault: "missed"}


def test_a_plan_with_short_lengths_misses(monkeypatch, fresh_plans):
    recipes = enumerator.Enumerator.recipes
    monkeypatch.setattr(
        enumerator.Enumerator,
        "recipes",
        lambda self: (r for r in recipes(self) if r.sketch.draft.elements < 99),
    )
    monkeypatch.setattr(plan, "explore", lambda *args: ())
    assert verdicts("max", "ignores elements past 4096", "drops a vector tail") == {
        "ignores elements past 4096": "missed",
        "drops a vector tail": "caught",
    }


def test_a_trial_that_ignores_the_guard_bands_misses(monkeypatch):
    monkeypatch.setattr(Trial, "_spoiled", lambda *args: None)
    assert verdicts("relu", "writes past a buffer") == {"writes past a buffer": "missed"}


def test_a_fault_that_changes_nothing_is_inert():
    assert verdicts("abs", "loses -0 in inputs") == {"loses -0 in inputs": "inert"}


def test_a_basic_fault_is_never_inert():
    def scaled(x, *, unused=False):
        return x.copy()

    op = opconform.Op(scaled, inputs="n", accuracy=opconform.bitwise())
    assert verdicts(op, "ignores unused") == {"ignores unused": "missed"}
    assert verdicts("sort", "ignores stable") == {"ignores stable": "exempt"}


def test_an_exemption_for_a_wrong_kernel_is_an_error(monkeypatch):
    monkeypatch.setattr(
        exemptions, "EXEMPTIONS", [exemptions.Exemption("relu", "returns zeros", "No reason.")]
    )
    assert verdicts("relu", "returns zeros") == {"returns zeros": "error"}


def test_each_exemption_names_operators_that_exist():
    named = {op for entry in exemptions.EXEMPTIONS for op in entry.ops.split()}
    assert named <= set(catalogue.operators())


def test_an_injector_that_raises_is_not_a_catch():
    broken = Fault("basic", "broken", ("values",), lambda call: call.no_such_method())
    assert [row.status for row in hunt(catalogue.resolve("relu"), "float32", 0, [broken])] == ["error"]


def test_a_variant_that_fails_is_a_false_alarm():
    kernels = [("right", Call.right), ("leaky", honest.in_float32(lambda x: np.maximum(x, x / 100)))]
    rows = honest.acquit(catalogue.resolve("relu"), "float16", 0, kernels)
    assert [row.status for row in rows] == ["passed", "false alarm"]


@pytest.mark.parametrize(
    ("arguments", "status", "text"),
    [
        ("--op relu --op abs --kernel drops* -n 2", 0, "2 operators"),
        ("--op relu --kernel drops* --without nan", 1, "MISSED  relu/float32, seed 0: drops NaN in inputs"),
        ("--op rleu", 2, "Did you mean 'relu'"),
        ("--op exp --dtype bool", 3, "Nothing was audited"),
    ],
)
def test_exit_status(arguments, status, text, capsys):
    assert main(arguments.split()) == status
    assert text in "".join(capsys.readouterr())
