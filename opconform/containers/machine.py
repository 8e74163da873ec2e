"""Scripts that a Hypothesis state machine draws against the model."""

from collections.abc import Sequence
from random import Random
from typing import Any

import hypothesis
from hypothesis import stateful
from hypothesis import strategies as st
from hypothesis.internal.conjecture.providers import AVAILABLE_PROVIDERS, PrimitiveProvider

from opconform.containers import scripts
from opconform.containers.layers import SHAPE_KEEPING
from opconform.containers.model import Model
from opconform.containers.steps import FORMS, LOOKUPS, READS, SLOTS, Form, Script, Slot, Step

STEPS = 16
_slots = st.sampled_from(SLOTS)
# Few enough that keys meet again. Frameworks differ on spaces and on letters beyond ASCII.
_keys = st.sampled_from(["b", "a", "B", "0", "x-1", "_x", "weight", "first"])
_entries = st.tuples(_keys, st.sampled_from(list(SHAPE_KEEPING)))


class _Machine(stateful.RuleBasedStateMachine):
    """It records steps, and the player runs them: a script has to outlive a process that crashes."""

    def __init__(self, refused: Sequence[Step], drawn: list[Script]) -> None:
        super().__init__()
        self.refused, self.drawn = refused, drawn
        self.model, self.layers = Model(), 0
        self.steps: list[Step] = []

    def _add(self, action: Any, slot: Slot, key: str = "", entries: Any = (), form: Form = "lists") -> None:
        pairs = tuple((name, f"{kind}{self.layers + i + 10}") for i, (name, kind) in enumerate(entries))
        self.layers += len(pairs)
        self.steps.append(Step(action, slot, key, pairs, form))
        self.model.apply(self.steps[-1])

    @stateful.rule(slot=_slots, entry=_entries)
    def store(self, slot: Slot, entry: tuple[str, str]) -> None:
        self._add("set", slot, entries=[entry])

    @stateful.rule(
        action=st.sampled_from(["update", "update", "new"]),
        slot=_slots,
        entries=st.lists(_entries, max_size=4),
        form=st.sampled_from(FORMS),
    )
    def store_many(self, action: str, slot: Slot, entries: list[tuple[str, str]], form: Form) -> None:
        self._add(action, slot, entries=entries, form=form)

    @stateful.precondition(lambda self: any(self.model.held.values()))
    @stateful.rule(
        action=st.sampled_from(["delete", "pop", "set", "get", "run-get", "clear"]), data=st.data()
    )
    def use_a_key(self, action: str, data: st.DataObject) -> None:
        slot, key = data.draw(st.sampled_from([(s, key) for s in SLOTS for key in self.model.held[s]]))
        self._add(action, slot, key, [(key, "dense")] if action == "set" else [])

    @stateful.rule(action=st.sampled_from([*LOOKUPS, *READS]), slot=_slots, key=_keys)
    def read(self, action: str, slot: Slot, key: str) -> None:
        self._add(action, slot, key)

    @stateful.rule(slot=_slots, data=st.data())
    def refuse(self, slot: Slot, data: st.DataObject) -> None:
        self.steps.append(data.draw(st.sampled_from(self.refused))._replace(slot=slot))

    def teardown(self) -> None:
        if not self.steps:
            return
        fuller = max(SLOTS, key=lambda slot: len(self.model.held[slot]))
        self.drawn.append((*self.steps, *scripts.looks(fuller, next(iter(self.model.held[fuller]), "a"))))


def _provider(random: Random) -> type[PrimitiveProvider]:
    """Hypothesis's own mixes in constants of the imported modules, and caches them on disk."""

    class Seeded(PrimitiveProvider):
        def draw_boolean(self, p: float = 0.5) -> bool:
            return random.random() < p

        def draw_integer(self, min_value: Any = None, max_value: Any = None, **_: Any) -> int:
            return min_value + int(random.random() * (max_value - min_value + 1))  # type: ignore[no-any-return]

        def _unused(self, *args: Any, **kwargs: Any) -> Any:
            raise NotImplementedError

        draw_float = draw_string = draw_bytes = _unused

    return Seeded


def draw(count: int, seed: int, attributes: Sequence[str]) -> list[Script]:
    drawn: list[Script] = []
    refused = list(scripts.refused(attributes))
    AVAILABLE_PROVIDERS[__name__] = _provider(Random(seed))
    try:
        settings = hypothesis.settings(
            # The first is Hypothesis's simplest, the same for every seed.
            max_examples=count + 1,
            stateful_step_count=STEPS,
            phases=[hypothesis.Phase.generate],
            database=None,
            deadline=None,
            backend=__name__,
            verbosity=hypothesis.Verbosity.quiet,
            suppress_health_check=list(hypothesis.HealthCheck),
        )
        factory: Any = hypothesis.seed(seed)(lambda: _Machine(refused, drawn))
        stateful.run_state_machine_as_test(factory, settings=settings)
    finally:
        del AVAILABLE_PROVIDERS[__name__]
    return drawn[-count:]
