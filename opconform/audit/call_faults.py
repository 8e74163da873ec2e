"""Faults in reading the call: attributes, optional tensors and invalid input. Also the plainest of all."""

import itertools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from opconform.audit.call import Call, RefusedError, Results
from opconform.audit.fault import Fault, Inject, When, unforgiving, writes
from opconform.audit.witnesses import simplest_attrs
from opconform.case import Case
from opconform.spec import Op

BASIC, GEOMETRY = "basic", "window geometry"


def _ignoring(name: str, value: Any) -> Inject:
    def inject(call: Call) -> Results:
        form = call.case.form
        if name not in form.keywords:
            return call.setting(**{name: value})
        return call.right(form=form._replace(keywords={k: i for k, i in form.keywords.items() if k != name}))

    return unforgiving(inject)


def _differs(name: str, value: Any) -> When:
    return lambda case: name in case.form.keywords or repr(case.form.attrs.get(name, value)) != repr(value)


def _both(first: When, second: When) -> When:
    return lambda case: first(case) and second(case)


def _misreading(
    group: str, name: str, aspect: str, change: Callable[[Any], Any], kinds: str = "biufc"
) -> Fault:
    def changed(case: Case) -> dict[str, Any]:
        # One length on every axis of a `shape` could ask for more than memory holds.
        attrs = {key: value for key, value in case.form.attrs.items() if key != "shape"}
        return {key: new for key, old in attrs.items() if repr(new := change(old)) != repr(old)}

    return Fault(
        group, name, tuple(aspect.split()), lambda call: call.setting(**changed(call.case)), changed, kinds
    )


def _swapped_ends(value: Any) -> Any:
    pairs = isinstance(value, tuple) and all(isinstance(pair, tuple) for pair in value)
    return tuple(pair[::-1] for pair in value) if pairs else value


def _same_on_each_axis(value: Any) -> Any:
    return value[:1] * len(value) if isinstance(value, tuple) else value


def _in_few_bits(value: Any) -> Any:
    if not isinstance(value, float) or not np.isfinite(value):
        return value
    fraction, exponent = np.frexp(value)
    return float(np.ldexp(np.trunc(fraction * 2**8), exponent - 8))


def _via_float(value: Any) -> Any:
    return int(float(value)) if type(value) is int and abs(value) < 2**63 - 2**10 else value


def _accepting(name: str, repair: Callable[[Call], Results], when: When) -> Fault:
    return Fault(
        "missing validation", name, ("errors",), repair, lambda c: c.validity == "invalid" and when(c)
    )


def _wrapped_axis(call: Call) -> Results:
    return call.setting(axis=call.case.form.attrs["axis"] % max(call.tensors[call.case.data[0]].ndim, 1))


def _clamped_indices(call: Call) -> Results:
    others = [i for i in range(len(call.tensors)) if i not in call.case.data]
    return call.reading(lambda x: x if x.dtype.kind == "b" else np.zeros_like(x), others)


def _unchecked_shapes(call: Call) -> Results:
    """Reads one element fewer than there are, along whichever axis makes the shapes fit."""
    for i, x in enumerate(call.tensors):
        for axis in (axis for axis, n in enumerate(x.shape) if n > 2):
            try:
                return call.right([*call.tensors[:i], np.delete(x, -1, axis), *call.tensors[i + 1 :]])
            except RefusedError:
                continue
    raise RefusedError


FAULTS = (
    Fault(BASIC, "returns zeros", ("values",), writes(np.zeros_like, "biufc"), required=True),
    Fault(BASIC, "is wrong in its last element", ("values",), Call.spoiled, required=True),
    Fault(BASIC, "is wrong in its first element", ("values",), lambda call: call.spoiled(0, 0)),
    _misreading(GEOMETRY, "swaps the two ends of a pad", "values", _swapped_ends),
    _misreading(GEOMETRY, "uses one axis's attribute on all", "values", _same_on_each_axis),
    _misreading("narrow intermediate", "keeps 8 bits of an attribute", "precision values", _in_few_bits),
    _misreading("integer via float", "takes attributes through a float", "extremes", _via_float, "iu"),
    _accepting(
        "wraps an axis out of range",
        _wrapped_axis,
        lambda c: c.data and type(c.form.attrs.get("axis")) is int,
    ),
    _accepting("accepts an index out of range", _clamped_indices, lambda c: len(c.data) < len(c.tensors)),
    _accepting("accepts mismatched shapes", _unchecked_shapes, lambda c: len(c.tensors) > 1),
)


def for_attributes(op: Op, dtype: str) -> Iterator[Fault]:
    """Each attribute ignored, always or only beside another. A required one is held at its simplest value."""
    simplest = simplest_attrs(op, dtype)
    assumed = simplest | op.signature.defaults
    if simplest.get("dtype") == dtype:
        # One kernel serves every cell, so it cannot assume the dtype of this one.
        assumed["dtype"] = "float64" if dtype == "float32" else "float32"
    for name in op.attributes:
        inject, when = _ignoring(name, assumed.get(name)), _differs(name, assumed.get(name))
        yield Fault(BASIC, f"ignores {name}", ("values", "precision"), inject, when, required=True)
    for name, other in itertools.permutations(op.signature.defaults, 2):
        when = _both(_differs(name, assumed[name]), _differs(other, assumed[other]))
        yield Fault(
            GEOMETRY, f"ignores {name} when given {other}", ("values",), _ignoring(name, assumed[name]), when
        )
