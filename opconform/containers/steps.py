"""A step: one thing done to one of a network's two containers. A script is a sequence of them."""

from typing import Literal, NamedTuple, get_args

Slot = Literal["first", "second"]
Change = Literal["new", "set", "update", "delete", "pop", "clear"]
# A graph cannot return a layer, so compiled mode reaches layers only by running them.
Lookup = Literal["get", "values", "items", "parameters"]
Read = Literal["contains", "len", "iter", "keys", "run-get", "run-values", "run-items", "run-both"]
# How pairs are handed over. The last four are malformed.
Form = Literal["lists", "tuples", "dict", "OrderedDict", "container", "number", "flat", "singles", "triples"]

SLOTS: tuple[Slot, ...] = get_args(Slot)
CHANGES: tuple[Change, ...] = get_args(Change)
LOOKUPS: tuple[Lookup, ...] = get_args(Lookup)
READS: tuple[Read, ...] = get_args(Read)
FORMS: tuple[Form, ...] = get_args(Form)[:5]
MALFORMED: dict[Form, str] = {
    "number": "not-iterable",
    "flat": "not-iterable",
    "singles": "pair-length",
    "triples": "pair-length",
}
# As values: a container of the kind under test, and each of the framework's other containers.
NESTED = ("Container()", "sequences")

Key = str | int | None
# A layer's label, one of NESTED, or itself.
Value = str | int | None
Pair = tuple[Key, Value]


class Step(NamedTuple):
    action: Change | Lookup | Read
    slot: Slot = "first"
    key: str = ""
    pairs: tuple[Pair, ...] = ()
    form: Form = "lists"


Script = tuple[Step, ...]

_SOURCE = {
    "new": "{c} = Container({pairs})",
    "update": "{c}.update({pairs})",
    "delete": "del {c}[{key!r}]",
    "pop": "{c}.pop({key!r})",
    "clear": "{c}.clear()",
    "get": "{c}[{key!r}]",
    "values": "list({c}.values())",
    "items": "list({c}.items())",
    "parameters": "parameters(net)",
    "contains": "{key!r} in {c}",
    "len": "len({c})",
    "iter": "list({c})",
    "keys": "list({c}.keys())",
    "run-get": "{c}[{key!r}](x)",
    "run-values": "for layer in {c}.values(): x = layer(x)",
    "run-items": "for key, layer in {c}.items(): x = layer(x)",
    "run-both": "[net.first[key](x) for key in net.first] + [net.second[key](x) for key in net.second]",
}
# Around each pair, and around them all.
_BRACKETS = {
    "lists": ("[{!r}, {}]", "[{}]"),
    "tuples": ("({!r}, {})", "[{}]"),
    "dict": ("{!r}: {}", "{{{}}}"),
    "OrderedDict": ("{!r}: {}", "OrderedDict({{{}}})"),
    "container": ("{!r}: {}", "Container({{{}}})"),
    "number": ("", "1"),
    "flat": ("1", "[{}]"),
    "singles": ("[{!r}]", "[{}]"),
    "triples": ("[{0!r}, {1}, {1}]", "[{}]"),
}


def source(step: Step) -> str:
    """The step as a line of Python."""
    container = f"net.{step.slot}"
    if step.action == "set":
        return "; ".join(f"{container}[{key!r}] = {value}" for key, value in step.pairs)
    each, whole = _BRACKETS[step.form]
    pairs = whole.format(", ".join(each.format(*pair) for pair in step.pairs))
    return _SOURCE[step.action].format(c=container, key=step.key, pairs=pairs)
