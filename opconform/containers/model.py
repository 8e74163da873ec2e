"""The plain model: two dicts of labels, and what each step must do to them."""

from collections.abc import Collection
from typing import Any

from opconform import reference
from opconform.containers import layers
from opconform.containers.steps import MALFORMED, NESTED, SLOTS, Key, Step, Value

METHODS = ("keys", "values", "items", "pop", "clear", "update")


class Model:
    def __init__(self, attributes: Collection[str] = ()) -> None:
        self.attributes = {*METHODS, *attributes}
        self.held: dict[str, dict[str, Any]] = {slot: reference.cell_dict() for slot in SLOTS}
        # The layers that their container had before it joined the network.
        self.original: set[Value] = set()

    def refusal(self, step: Step) -> str | None:
        """The rule by which the step must be refused, if there is one."""
        if step.action in ("get", "run-get", "delete", "pop"):
            return None if step.key in self.held[step.slot] else "key-missing"
        if step.form in MALFORMED:
            return MALFORMED[step.form]
        return next(filter(None, (self._bad_key(key) or _bad_value(v) for key, v in step.pairs)), None)

    def _bad_key(self, key: Key) -> str | None:
        if not isinstance(key, str):
            return "key-type"
        faults = {"key-empty": not key, "key-dot": "." in key, "key-attribute": key in self.attributes}
        return next((rule for rule, found in faults.items() if found), None)

    def rule(self, step: Step) -> str:
        """The rule that the step puts to the test."""
        if refusal := self.refusal(step):
            return refusal
        if step.action == "set":
            return "overwrite" if all(key in self.held[step.slot] for key, _ in step.pairs) else "insert"
        if step.action == "parameters":
            weighted = [
                label for held in self.held.values() for label in held.values() if layers.weights(label)
            ]
            return "names" if self.original.issuperset(weighted) else "later-names"
        return step.action.partition("-")[0]

    def apply(self, step: Step) -> Any:
        """Makes the step's change, and gives its result with labels for layers."""
        if self.refusal(step):
            return None
        held = self.held[step.slot]
        if step.action in ("new", "clear"):
            held.clear()
        if step.action == "new":
            self.original |= {label for _, label in step.pairs}
        held.update((str(key), label) for key, label in step.pairs)
        if step.action in ("delete", "pop"):
            removed = held.pop(step.key)
            return removed if step.action == "pop" else None
        results = {
            "get": held.get(step.key),
            "contains": step.key in held,
            "len": len(held),
            "iter": list(held),
            "keys": list(held),
            "values": list(held.values()),
            "items": list(held.items()),
        }
        return results.get(step.action)

    def chains(self, step: Step) -> list[list[str]]:
        """For a step that runs layers: their labels, in chains that each start from the input."""
        held = self.held[step.slot]
        if step.action == "run-both":
            return [[label] for slot in SLOTS for label in self.held[slot].values()]
        return [[held[step.key]] if step.action == "run-get" else list(held.values())]


def _bad_value(value: Value) -> str | None:
    if layers.kind_of(value):
        return None
    return "none" if value is None else "nested" if value in NESTED else "value-type"
