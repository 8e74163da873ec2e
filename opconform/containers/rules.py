"""What a container of layers must do. A failure names one rule, and so can a known failure."""

from typing import NamedTuple


class Rule(NamedTuple):
    aspect: str
    demand: str
    # What a refusal must raise.
    error: type[Exception] | None = None


RULES = {
    "get": Rule("values", "A key gives the layer that was stored under it"),
    "contains": Rule("values", "`in` finds the keys and nothing else"),
    "len": Rule("values", "The length is the number of keys"),
    "iter": Rule("values", "Iteration gives the keys in order"),
    "keys": Rule("values", "`keys` gives the keys in order"),
    "values": Rule("values", "`values` gives the layers in order"),
    "items": Rule("values", "`items` gives each key with its layer, in order"),
    "run": Rule("values", "Running the layers gives what the references give"),
    "new": Rule("state", "A new container holds what it was given, in order"),
    "insert": Rule("state", "A new key goes last"),
    "overwrite": Rule("state", "Overwriting a key replaces its layer and keeps its place"),
    "delete": Rule("state", "`del` removes that key alone"),
    "pop": Rule("state", "`pop` removes that key alone and returns its layer"),
    "clear": Rule("state", "`clear` removes every key"),
    "update": Rule("state", "`update` sets each pair in turn"),
    "unchanged": Rule("state", "A refusal changes nothing"),
    "names": Rule("state", "Parameters are named attribute.key.name"),
    "later-names": Rule("state", "Parameters of layers stored later are named attribute.key.name"),
    "key-type": Rule("errors", "A key that is not a string is a TypeError", TypeError),
    "key-empty": Rule("errors", "An empty key is a KeyError", KeyError),
    "key-dot": Rule("errors", "A key with a dot is a KeyError", KeyError),
    "key-attribute": Rule("errors", "A key that names an attribute is a KeyError", KeyError),
    "key-missing": Rule("errors", "A missing key is a KeyError", KeyError),
    "value-type": Rule("errors", "A value that is not a layer is a TypeError", TypeError),
    "none": Rule("errors", "None as a value is a TypeError", TypeError),
    "nested": Rule("errors", "A container as a value is a TypeError", TypeError),
    "not-iterable": Rule("errors", "Pairs that are not iterable are a TypeError", TypeError),
    "pair-length": Rule("errors", "A pair of the wrong length is a ValueError", ValueError),
}
# Frameworks differ on these, so they hold only where the adapter declares them.
DECLARED = ("none", "nested")
