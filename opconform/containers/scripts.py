"""The enumerated scripts, which visit every rule whatever the seed."""

from collections.abc import Iterator, Sequence

from opconform.containers.model import METHODS
from opconform.containers.steps import FORMS, MALFORMED, NESTED, Form, Key, Pair, Script, Slot, Step, Value

# Neither sorted nor reversed, so that a container that sorts its keys shows.
START: tuple[Pair, ...] = (("mid", "conv1"), ("z", "relu2"), ("a", "dense3"), ("10", "pool4"))
# One key is overwritten, and one differs from another only in case.
MORE: tuple[Pair, ...] = (("y", "dense5"), ("mid", "dense6"), ("A", "conv7"))
NEW = Step("new", pairs=START)
BAD_KEYS: tuple[Key, ...] = (1, None, "", ".a", "a.b", "a.")
BAD_VALUES: tuple[Value, ...] = (1, "'text'", None, *NESTED)


def looks(slot: Slot, key: str) -> Script:
    """Every way of reading a container."""
    whole = [Step(a, slot) for a in ("len", "iter", "keys", "values", "items", "run-values", "run-items")]
    by_key = [Step(a, slot, key) for a in ("contains", "get", "run-get")]
    return (*whole, *by_key, Step("contains", slot, "absent"), Step("parameters"))


def core() -> Iterator[Script]:
    """The few that a compiled mode can afford."""
    yield (NEW, *looks("first", "a"), Step("contains", key="keys"))
    yield (NEW, Step("delete", key="z"), Step("update", pairs=MORE), *looks("first", "mid"))
    pipeline = (("conv", "valid_conv1"), ("relu", "relu2"), ("max_pool2d", "strided_pool3"))
    yield (Step("new", pairs=pipeline), Step("run-values"), Step("run-items"))
    twin = tuple((key, f"{label}0") for key, label in START)
    yield (NEW, Step("new", "second", pairs=twin), Step("parameters"), Step("run-both"))


def changes() -> Iterator[Script]:
    yield looks("first", "a")
    for key, _ in START:
        for change in (Step("delete", key=str(key)), Step("pop", key=str(key))):
            again = Step("set", pairs=((key, "dense8"),))
            yield (NEW, change, *looks("first", str(key)), change, again, *looks("first", str(key)))
        yield (NEW, Step("set", pairs=((key, "conv8"),)), *looks("first", str(key)))
    yield (NEW, Step("set", pairs=MORE[:1]), *looks("first", "y"))
    for form in FORMS:
        update = Step("update", pairs=MORE, form=form)
        yield (NEW._replace(form=form), *looks("first", "z"), Step("update", form=form))
        yield (NEW, update, *looks("first", "mid"))
        yield (NEW, Step("clear"), *looks("first", "a"), update, *looks("first", "A"))
    yield (Step("update", pairs=(*MORE, ("y", "relu8"))), *looks("first", "y"))
    twin = Step("set", "second", pairs=(("y", "dense8"),))
    yield (Step("set", pairs=MORE[:1]), twin, Step("parameters"), Step("run-both"), Step("clear", "second"))


def refused(attributes: Sequence[str]) -> Iterator[Step]:
    """Each bad key and value by each way in, the values under a new key and under one that is taken."""
    pairs: list[Pair] = [(key, "dense9") for key in (*BAD_KEYS, *METHODS, *attributes)]
    pairs += [(key, value) for value in BAD_VALUES for key in ("fresh", "z")]
    forms: tuple[Form, ...] = ("lists", "dict")
    for pair in pairs:
        yield Step("set", pairs=(pair,))
        yield from (Step(action, pairs=(pair,), form=form) for action in ("update", "new") for form in forms)
    for form in MALFORMED:
        yield from (Step(action, pairs=(("fresh", "dense9"),), form=form) for action in ("update", "new"))
    yield from (Step(action, key=key) for action in ("get", "delete", "pop") for key in ("absent", "keys"))


def enumerated(attributes: Sequence[str]) -> Iterator[Script]:
    yield from core()
    yield from changes()
    yield from ((NEW._replace(pairs=START[1:3]), step, Step("parameters")) for step in refused(attributes))
