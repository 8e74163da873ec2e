"""Plays one script on a framework's containers, beside the model."""

from collections import OrderedDict
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from opconform import catalogue
from opconform.case import Case, Form
from opconform.cell import Cell, DeviceLostError
from opconform.containers import layers
from opconform.containers.adapter import Containers
from opconform.containers.bodies import BODIES
from opconform.containers.model import Model
from opconform.containers.rules import DECLARED, RULES
from opconform.containers.steps import CHANGES, NESTED, SLOTS, Script, Step, Value
from opconform.dtypes import FLOAT32, Array
from opconform.fenv import KernelModes
from opconform.judge.verdict import Expectation
from opconform.message import describe


class Check(NamedTuple):
    """One rule put to the test by the step at `place`. With a `problem`, it was broken."""

    place: int
    rule: str
    problem: str | None = None
    kind: str = "mismatch"
    # Tensor elements that went in, and that were judged.
    elements: int = 0
    judged: int = 0


class _RaisedError(Exception):
    """Sets an exception of the framework apart from one of the harness."""


class Player:
    def __init__(self, cell: Cell, adapter: Containers) -> None:
        assert cell.kernel is not None
        self.adapter, self.device = adapter, cell.backend.device(cell.platform)
        self.compiled, self.profile = cell.mode == "compiled", frozenset(cell.profile)
        self.model, self.modes = Model(adapter.attributes), KernelModes()
        self.x = layers.values("x", layers.INPUT_SHAPE)
        self.made: dict[Value, Any] = {}
        self.network: Any = None

    def play(self, script: Script) -> Iterator[Check]:
        """It stops once the containers may differ from the model, since all after would be blamed too."""
        try:
            for place, step in enumerate(script):
                rule = self.model.rule(step)
                if rule in DECLARED and rule not in self.adapter.declares:
                    continue
                try:
                    checks = list(self._checks(Check(place, rule), step))
                except _RaisedError as raised:
                    checks = [Check(place, rule, _raises(raised.args[0]), "exception")]
                yield from checks
                if step.action in CHANGES and any(check.problem for check in checks):
                    return
        finally:
            self.modes.resume()

    def _guarded(self, function: Callable[..., Any], *args: Any) -> Any:
        self.modes.resume()
        try:
            return function(*args)
        except (KeyboardInterrupt, SystemExit):
            raise
        except BaseException as error:
            if self.device.is_lost():
                raise DeviceLostError(_raises(error)) from error
            raise _RaisedError(error) from error
        finally:
            self.modes.suspend()

    def _checks(self, check: Check, step: Step) -> Iterator[Check]:
        if self.network is None:
            self.network = self._guarded(self._network)
        if wanted := RULES[check.rule].error:
            yield check._replace(problem=self._refusal(step, wanted))
            yield check._replace(rule="unchanged", problem=self._difference())
        elif step.action == "parameters":
            yield check._replace(problem=self._misnamed())
        elif check.rule == "run":
            yield self._run(check, step)
        else:
            got, expected = self._guarded(self._do, step, self._value), self.model.apply(step)
            problem = _differs("got", got, expected)
            if step.action in CHANGES:
                problem = problem or self._difference()
            yield check._replace(problem=problem)

    def _network(self) -> Any:
        network = self.adapter.network()
        for slot in SLOTS:
            setattr(network, slot, self.adapter.container())
        return network

    def _value(self, label: Value) -> Any:
        if label == NESTED[0]:
            return self.adapter.container()
        if (kind := layers.kind_of(label)) and label not in self.made:
            weights = {name: self.device.put(w) for name, w in layers.weights(str(label)).items()}
            self.made[label] = self.adapter.layer(kind.op, **weights, **kind.attrs)
        return self.made.get(label, label)

    def _label(self, layer: Any) -> Any:
        known = (label for label, made in self.made.items() if made is layer)
        return next(known, f"<another {type(layer).__name__}>")

    def _do(self, step: Step, value: Callable[[Value], Any]) -> Any:
        """The step's result. Everything but making a container happens inside the forward pass."""
        if step.action in BODIES:
            args = (step.slot, step.key, self.device.put(self.x.copy()))
            result = self.adapter.call(self.network, BODIES[step.action], args, self.compiled)
            return list(result) if isinstance(result, tuple) else result
        pairs = [(key, value(label)) for key, label in step.pairs]
        if step.action == "new":
            return setattr(self.network, step.slot, self.adapter.container(self._handed(step, pairs)))
        results: list[Any] = []
        self.adapter.call(self.network, lambda net: results.append(self._act(net, step, pairs)), (), False)
        return results[0]

    def _act(self, network: Any, step: Step, pairs: list[tuple[Any, Any]]) -> Any:
        container = getattr(network, step.slot)
        match step.action:
            case "get":
                return self._label(container[step.key])
            case "pop":
                return self._label(container.pop(step.key))
            case "values":
                return [self._label(layer) for layer in container.values()]
            case "items":
                return [(key, self._label(layer)) for key, layer in container.items()]
            case "set":
                for key, layer in pairs:
                    container[key] = layer
            case "update":
                container.update(self._handed(step, pairs))
            case "delete":
                del container[step.key]
            case "clear":
                container.clear()
        return None

    def _handed(self, step: Step, pairs: list[tuple[Any, Any]]) -> Any:
        if step.form == "container":
            return self.adapter.container(pairs)
        return {
            "lists": [list(pair) for pair in pairs],
            "tuples": pairs,
            "dict": dict(pairs),
            "OrderedDict": OrderedDict(pairs),
            "number": 1,
            "flat": [1] * len(pairs),
            "singles": [[key] for key, _ in pairs],
            "triples": [[key, layer, layer] for key, layer in pairs],
        }[step.form]

    def _refusal(self, step: Step, wanted: type[Exception]) -> str | None:
        each = any(label == NESTED[1] for _, label in step.pairs)
        for other in self._guarded(self.adapter.sequences) if each else [None]:
            # Layers are made first, lest an error in making one pass for the refusal.
            made = {label: other if each else self._guarded(self._value, label) for _, label in step.pairs}
            of = f" for a {type(other).__name__}" if each else ""
            try:
                self._guarded(self._do, step, made.get)
            except _RaisedError as raised:
                if not isinstance(raised.args[0], wanted):
                    return f"{_raises(raised.args[0])}{of}"
            else:
                return f"got       no error{of}"
        return None

    def _difference(self) -> str | None:
        """One way of listing has to show the model's contents. A wrong listing breaks its own rule."""
        for slot in SLOTS:
            container, expected = getattr(self.network, slot), list(self.model.held[slot].items())
            seen = []
            for listing in (_by_items, _by_iteration):
                with suppress(_RaisedError):
                    seen.append([(key, self._label(v)) for key, v in self._guarded(listing, container)])
            if expected not in seen:
                return _differs(slot, seen[0] if seen else "cannot be listed", expected)
        return None

    def _misnamed(self) -> str | None:
        expected = {
            f"{slot}.{key}.{name}": weight
            for slot, held in self.model.held.items()
            for key, label in held.items()
            for name, weight in layers.weights(label).items()
        }
        got = self._guarded(
            lambda: [(n, self.device.get(p)) for n, p in self.adapter.parameters(self.network)]
        )
        return _differs("got", sorted(name for name, _ in got), sorted(expected)) or next(
            (f"got       other values in {name}" for name, w in got if not np.array_equal(w, expected[name])),
            None,
        )

    def _run(self, check: Check, step: Step) -> Check:
        """Each layer is judged by its operator's own rule, on what the layer before it returned."""
        outputs = self._guarded(lambda: [self.device.get(y) for y in self._do(step, self._value)])
        chains = self.model.chains(step)
        if problem := _differs("layers", len(outputs), sum(map(len, chains))):
            return check._replace(problem=problem)
        for chain in chains:
            x = self.x
            for label in chain:
                problem, judged = self._judge(label, x, y := outputs.pop(0))
                check = check._replace(elements=check.elements + x.size, judged=check.judged + judged)
                if problem:
                    return check._replace(problem=problem)
                x = y
        return check

    def _judge(self, label: str, x: Array, y: Array) -> tuple[str | None, int]:
        kind, weights = layers.kind_of(label), layers.weights(label)
        assert kind is not None
        op, tensors = catalogue.resolve(kind.op), [x, *weights.values()]
        required = len(op.signature.tensors)
        keywords = {name: i for i, name in enumerate(weights, 1) if i >= required}
        form = Form(tuple(range(required)), keywords, kind.attrs)
        case = Case("values", FLOAT32, form, tensors, tuple(range(len(tensors))))
        verdict = Expectation(op, case, self.profile).judge([y], False)
        problem = f"{label:<9} {describe(op, case, verdict.mismatch)}" if verdict.mismatch else None
        return problem, verdict.judged


def _by_items(container: Any) -> list[Any]:
    return [(key, layer) for key, layer in container.items()]


def _by_iteration(container: Any) -> list[Any]:
    return [(key, container[key]) for key in container]


def _differs(what: str, got: Any, expected: Any) -> str | None:
    same = type(got) is type(expected) and got == expected
    return None if same else f"{what:<9} {got}\nexpected  {expected}"


def _raises(error: BaseException) -> str:
    first = next(iter(str(error).strip().splitlines()), "")
    return f"raises    {type(error).__name__}: {first[:300]}"
