"""The inputs of a gradient: those of its forward, behind an upstream gradient `dy`."""

from collections.abc import Callable
from typing import Any

import numpy as np

from opconform.inputs.draft import Draft, Shape, Tensor, call
from opconform.inputs.sketch import MAX_ELEMENTS
from opconform.inputs.source import Family, Source
from opconform.signature import Signature


def _result(draft: Draft, forward: Callable[..., Any]) -> Shape | list[Shape]:
    if draft.result is not None:
        return draft.result
    if draft.elementwise:
        return np.broadcast_shapes(*(tensor.shape for tensor in draft.tensors))
    rng = np.random.default_rng(0)
    result = draft.form.call(
        forward, [t.make(rng) if t.make else np.ones(t.shape, np.float32) for t in draft.tensors]
    )
    return [np.shape(one) for one in result] if isinstance(result, tuple | list) else np.shape(result)


def with_upstream(family: Family, forward: Callable[..., Any], signature: Signature) -> Family:
    """Attributes that the gradient's `signature` lacks are left out."""

    def build(s: Source) -> Draft:
        draft = family(s)
        if draft.elements > MAX_ELEMENTS:
            s.reject()
        result = _result(draft, forward)
        args, kwargs = draft.form.arguments(draft.tensors)
        first = draft.tensors[0]

        def upstream(shape: Shape) -> Tensor:
            return Tensor(shape, first.axis if len(shape) == len(first.shape) else -1)

        dy = list(map(upstream, result)) if isinstance(result, list) else upstream(result)
        ahead = len(dy) if isinstance(dy, list) else 1
        built = call(dy, *args, **{name: v for name, v in kwargs.items() if name in signature.keywords})
        if avoid := draft.avoid:
            built.avoid = lambda tensors: avoid(tensors[ahead:])
        lead = None if draft.lead is None else ahead + draft.lead
        return built.set(optional=draft.optional, elementwise=draft.elementwise, lead=lead)

    return build
