"""A right container in plain Python passes, and one that is broken in any one rule fails by that rule."""

import os
import subprocess
import sys
from collections.abc import Iterable, Mapping
from functools import partial
from types import SimpleNamespace

import pytest

import opconform
from opconform import reference, runner, saved
from opconform.cell import Cell, Death, Options
from opconform.containers import driver, machine
from opconform.containers.rules import RULES
from opconform.errors import UsageError
from opconform.gate.known import Entry


class Layer:
    def __init__(self, op, **arguments):
        self.weights = {name: arguments[name] for name in ("weight", "bias") if name in arguments}
        self.run = partial(getattr(reference, op), **arguments)

    def __call__(self, x):
        return self.run(x)


class Sequence(Layer):
    def __init__(self):
        self.weights = {}


class Right(Layer):
    def __init__(self, pairs=()):
        self._held, self.weights = {}, {}
        self.update(pairs)

    def check_key(self, key):
        if not isinstance(key, str):
            raise TypeError(key)
        if not key or "." in key or hasattr(self, key):
            raise KeyError(key)

    def check_value(self, value):
        if not isinstance(value, Layer) or isinstance(value, Right | Sequence):
            raise TypeError(value)

    def __setitem__(self, key, value):
        self.check_key(key)
        self.check_value(value)
        self._held[key] = value

    def update(self, pairs):
        if not isinstance(pairs, Iterable):
            raise TypeError(pairs)
        for key, value in pairs._held.items() if isinstance(pairs, Right) else listed(pairs):
            self[key] = value

    def __getitem__(self, key):
        return self._held[key]

    def __delitem__(self, key):
        del self._held[key]

    def __contains__(self, key):
        return key in self._held

    def __len__(self):
        return len(self._held)

    def __iter__(self):
        return iter(self._held)

    def keys(self):
        return self._held.keys()

    def values(self):
        return self._held.values()

    def items(self):
        return self._held.items()

    def pop(self, key):
        return self._held.pop(key)

    def clear(self):
        self._held.clear()


def listed(pairs):
    return pairs.items() if isinstance(pairs, Mapping) else pairs


class Plain:
    declares = ("none", "nested")
    attributes = ("_held",)
    container = Right
    layer = Layer
    network = SimpleNamespace

    def sequences(self):
        return [Sequence()]

    def call(self, network, body, args, compiled):
        return body(network, *args)

    def parameters(self, network):
        return [
            (f"{slot}.{key}.{name}", weight)
            for slot, container in vars(network).items()
            for key, layer in container._held.items()
            for name, weight in layer.weights.items()
        ]


def adapter(**members):
    return type("Adapter", (Plain,), members)


def container(**methods):
    return adapter(container=type("Broken", (Right,), methods))


def cell_of(kernel, mode="eager"):
    backend = opconform.Backend("plain", modes=mode)
    backend.op("cell_dict")(kernel)
    return Cell(backend, backend.platforms[0], mode, backend.ops["cell_dict"], "float32")


def run(kernel, mode="eager", excuses=(), options=None, **more):
    return runner.run_cell(cell_of(kernel, mode), options or Options(), excuses, **more)


def rules(outcome):
    return {failure.attrs["rule"] for failure in outcome.result.failures}


def accepting_key(bad):
    return container(check_key=lambda self, key: bad(key) or Right.check_key(self, key))


def accepting_value(bad):
    return container(check_value=lambda self, value: bad(value) or Right.check_value(self, value))


def moves_to_end(self, key, value):
    Right.__setitem__(self, key, value)
    self._held[key] = self._held.pop(key)


def sorts(self, key, value):
    Right.__setitem__(self, key, value)
    self._held = dict(sorted(self._held.items()))


def puts_first(self, key, value):
    late = key not in self._held and hasattr(self, "_built")
    Right.__setitem__(self, key, value)
    self._held = {key: value} | self._held if late else self._held


def marks_built(self, pairs=()):
    Right.__init__(self, pairs)
    self._built = True


def stores_before_checking(self, key, value):
    self.check_key(key)
    self._held[key] = value
    self.check_value(value)


def wrong_error(self, key):
    if not isinstance(key, str):
        raise KeyError(key)
    Right.check_key(self, key)


def off_by_one(op, **arguments):
    return Layer(op, **arguments | ({"bias": arguments["bias"] + 1} if op == "dense" else {}))


def renamed(rename):
    return adapter(parameters=lambda self, net: [(rename(n), w) for n, w in Plain.parameters(self, net)])


def shared_weights(self, network):
    first = {}
    return [(n, first.setdefault(n.partition(".")[2], w)) for n, w in Plain.parameters(self, network)]


def updating(change):
    return container(update=lambda self, pairs: Right.update(self, change(pairs)))


def in_lists(change):
    return updating(lambda pairs: change(pairs) if isinstance(pairs, list) else pairs)


BROKEN = [
    ("get", container(__getitem__=lambda self, key: self._held[key] and next(iter(self._held.values())))),
    ("contains", container(__contains__=lambda self, key: key in self._held or hasattr(self, key))),
    ("len", container(__len__=lambda self: min(len(self._held), 4))),
    ("iter", container(__iter__=lambda self: iter(sorted(self._held)))),
    ("keys", container(keys=lambda self: reversed(self._held))),
    ("values", container(values=lambda self: list(self._held.values())[:-1])),
    ("items", container(items=lambda self: zip(sorted(self._held), self._held.values(), strict=True))),
    ("run", adapter(layer=staticmethod(off_by_one))),
    ("new", container(__setitem__=sorts)),
    ("insert", container(__setitem__=puts_first, __init__=marks_built)),
    ("overwrite", container(__setitem__=moves_to_end)),
    ("delete", container(__delitem__=lambda self, key: self._held[key] and self._held.popitem())),
    ("pop", container(pop=lambda self, key: self._held[key])),
    ("pop", container(pop=lambda self, key: self._held.pop(key) and None)),
    ("clear", container(clear=lambda self: None)),
    ("update", container(update=lambda self, pairs: self._held.clear() or Right.update(self, pairs))),
    ("update", updating(lambda pairs: list(pairs) if isinstance(pairs, Right) else pairs)),
    ("update", updating(lambda pairs: dict(reversed(pairs.items())) if type(pairs) is dict else pairs)),
    ("unchanged", container(__setitem__=stores_before_checking)),
    ("names", renamed(lambda name: name.partition(".")[2])),
    ("names", adapter(parameters=shared_weights)),
    ("later-names", renamed(lambda name: name.replace("first.y.", "y."))),
    ("key-type", accepting_key(lambda key: key == 1)),
    ("key-type", container(check_key=wrong_error)),
    ("key-empty", accepting_key(lambda key: key == "")),
    ("key-dot", accepting_key(lambda key: key == "a.b")),
    ("key-attribute", accepting_key(lambda key: key == "_held")),
    ("key-missing", container(pop=lambda self, key: self._held.pop(key, None))),
    ("key-missing", container(__delitem__=lambda self, key: self._held.pop(key, None))),
    ("key-missing", container(__getitem__=lambda self, key: self._held.get(key))),
    ("value-type", accepting_value(lambda value: value == 1)),
    ("none", accepting_value(lambda value: value is None)),
    ("nested", accepting_value(lambda value: isinstance(value, Right))),
    ("nested", accepting_value(lambda value: isinstance(value, Sequence))),
    ("not-iterable", updating(lambda pairs: pairs if isinstance(pairs, Iterable) else [])),
    ("pair-length", in_lists(lambda pairs: [pair[:2] for pair in pairs])),
    ("pair-length", in_lists(lambda pairs: [pair for pair in pairs if len(pair) > 1])),
]
MOVING = container(__setitem__=moves_to_end)


@pytest.mark.parametrize("mode", ["eager", "compiled"])
def test_a_right_container_passes(mode):
    result = run(Plain, mode).result
    assert (result.status, result.failures) == ("pass", [])
    assert result.cases > 20 and result.judged > 1000


def test_every_rule_has_a_broken_container():
    assert {rule for rule, _ in BROKEN} == set(RULES)


@pytest.mark.parametrize(("rule", "kernel"), BROKEN, ids=[rule for rule, _ in BROKEN])
def test_the_enumerated_scripts_alone_find_a_broken_rule(rule, kernel, monkeypatch):
    monkeypatch.setattr(machine, "draw", lambda *args: [])
    outcome = run(kernel)
    assert outcome.result.status == "fail" and rule in rules(outcome)
    assert outcome.result.aspects[RULES[rule].aspect] == "fail"


def test_drawn_scripts_find_what_the_enumerated_ones_lack():
    kernel = container(__contains__=lambda self, key: key in self._held and key.isalpha() and key != "b")
    assert rules(run(kernel)) == {"contains"}


def test_undeclared_rules_are_not_judged_and_are_listed():
    lenient = accepting_value(lambda value: value is None or isinstance(value, Layer))
    result = run(type("Lenient", (lenient,), {"declares": ()})).result
    assert (result.status, result.untested) == ("pass", ["rule none", "rule nested"])


def test_a_fault_of_the_compiled_mode_alone_is_found():
    def call(self, network, body, args, compiled):
        result = body(network, *args)
        return result[::-1] if compiled and isinstance(result, list) else result

    assert run(adapter(call=call)).result.status == "pass"
    assert rules(run(adapter(call=call), "compiled")) == {"iter", "keys", "run"}


def test_the_message_holds_the_shrunk_steps():
    (failure,) = [f for f in run(MOVING).result.failures if f.attrs["rule"] == "overwrite"]
    assert failure.message.splitlines() == [
        "Breaks the rule: Overwriting a key replaces its layer and keeps its place.",
        "steps     net.first = Container([['mid', conv1], ['10', pool4]])",
        "          net.first['mid'] = conv8",
        "first     [('10', 'pool4'), ('mid', 'conv8')]",
        "expected  [('mid', 'conv8'), ('10', 'pool4')]",
    ]


def test_a_saved_failure_replays(tmp_path):
    outcome = run(MOVING)
    failure, path = outcome.result.failures[0], tmp_path / "case.npz"
    path.write_bytes(outcome.files[failure.case])
    stored = saved.load(path)
    assert runner.replay(cell_of(MOVING), stored) == failure.message
    assert runner.replay(cell_of(Plain), stored) is None
    stored.case.form.attrs["steps"] = (("__import__", "os"),)
    with pytest.raises(UsageError, match="no script"):
        runner.replay(cell_of(Plain), stored)


def test_a_known_failure_excuses_its_own_rule_only():
    def entry(rule):
        return Entry(
            op="cell_dict", dtypes=("float32",), aspects=("state",), reason=rule, attrs={"rule": rule}
        )

    partly = run(MOVING, excuses=[entry("overwrite"), entry("clear")]).result
    assert partly.status == "fail" and partly.fixed == [("state", "clear")]
    assert {f.attrs["rule"] for f in partly.failures if f.known} == {"overwrite"}
    assert run(MOVING, excuses=[entry(f.attrs["rule"]) for f in partly.failures]).result.status == "known"


def test_a_script_that_crashed_is_a_failure_and_is_not_run_again():
    places = []
    deaths = [Death(1, False, "crash", "Killed by SIGSEGV.")]
    result = run(Plain, watch=lambda index, shrinking: places.append(index), deaths=deaths).result
    assert [failure.kind for failure in result.failures] == ["crash"]
    assert "SIGSEGV" in result.failures[0].message and places[:2] == [0, 2]


def test_the_search_goes_on_past_a_hang_only_if_it_is_known():
    def played(excuses):
        places = []
        deaths = [Death(1, False, "timeout", "No result.")]
        outcome = run(MOVING, excuses=excuses, watch=lambda index, _: places.append(index), deaths=deaths)
        return places, outcome

    places, outcome = played([])
    assert places == [0] and rules(outcome) == {"update"}

    hang = {"attrs": {"rule": "update"}, "kinds": ("timeout",)}
    places, outcome = played(
        [Entry(op="cell_dict", dtypes=("float32",), aspects=("state",), reason="", **hang)]
    )
    assert [failure.kind for failure in outcome.result.failures if failure.known] == ["timeout"]
    assert outcome.result.status == "fail" and "overwrite" in rules(outcome)
    planned = driver.plan("eager", Options(), Plain.attributes)
    left_out = [script for index, script in enumerate(planned) if index not in places]
    assert len(left_out) > 1 and all("update" in {step.action for step in script} for script in left_out)


def test_a_crash_while_shrinking_leaves_the_failure_unshrunk():
    shrunk = []
    run(MOVING, watch=lambda index, shrinking: shrinking and shrunk.append(index))
    deaths = [Death(index, True, "crash", "") for index in shrunk]
    outcome = run(MOVING, watch=lambda index, shrinking: shrinking and pytest.fail("shrunk"), deaths=deaths)
    assert "overwrite" in rules(outcome)


def test_leaving_out_every_aspect_does_not_pass():
    result = run(Plain, options=Options(without=("values", "state", "errors"))).result
    assert [failure.kind for failure in result.failures] == ["unjudged"]


def test_the_seed_alone_decides_the_scripts_and_no_file_is_written(tmp_path):
    code = "from opconform.containers.machine import draw; print(ascii(draw(12, 5, ())))"
    environment = os.environ | {"PYTHONHASHSEED": "7"}
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, env=environment, text=True)
    assert printed.strip() == ascii(machine.draw(12, 5, ())) != ascii(machine.draw(12, 6, ()))
    assert not list(tmp_path.iterdir())
    assert len(set(driver.plan("eager", Options(), ())[-12:])) == 12
