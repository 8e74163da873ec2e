"""A draft: the shapes and attributes of a call, before any value is chosen."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from math import prod
from typing import Any, NamedTuple

import numpy as np

from opconform.case import Form
from opconform.dtypes import Array

Shape = tuple[int, ...]
Transform = Callable[[Array], Array]


class Tensor(NamedTuple):
    """One input. Unless it has `make`, it holds data of the cell's dtype and every aspect fills it."""

    shape: Shape
    # The axis that the operator works along: spikes, ramps and whole rows of specials follow it.
    axis: int = -1
    # Folds ordinary real values to where the function is defined. The `nan` aspect also goes outside.
    domain: Transform | None = None
    # Makes any values valid (sorted, non-zero, positive definite). It keeps the shape and the dtype.
    adjust: Transform | None = None
    # Gives indices, masks and the like their own dtype and values.
    make: Callable[[np.random.Generator], Array] | None = None


@dataclass
class Draft:
    form: Form
    tensors: list[Tensor]
    # Which tensors hold data.
    data: tuple[int, ...]
    # The kernel may refuse the call.
    optional: bool = False
    # Each output element depends on the data elements at its own index alone.
    elementwise: bool = False
    # The data tensors may differ in dtype, by the standard's promotion rules.
    promotes: bool = False
    # Changes the tensors in place where a combination of their values is never generated.
    avoid: Callable[[list[Array]], None] | None = None
    # Which of the data tensors a kernel's `ranks` speak of; None where it is another tensor.
    lead: int | None = 0
    # The output's shape. Without it, a gradient's family has to run the forward to find that.
    result: Shape | None = None

    # Many cases ask these of one draft, and only once its family has finished it.
    @cached_property
    def elements(self) -> int:
        return sum(prod(tensor.shape) for tensor in self.tensors)

    @cached_property
    def shapes_values(self) -> bool:
        return any(tensor.adjust or tensor.domain for tensor in self.tensors)

    def set(self, **fields: Any) -> "Draft":
        for name, value in fields.items():
            setattr(self, name, value)
        return self


def call(*args: Tensor | list[Tensor], **kwargs: Any) -> Draft:
    """A draft, written as the call itself. A keyword that is left out takes its default."""
    tensors: list[Tensor] = []

    def add(tensor: Tensor) -> int:
        tensors.append(tensor)
        return len(tensors) - 1

    positional = tuple(tuple(map(add, arg)) if isinstance(arg, list) else add(arg) for arg in args)
    keywords = {name: add(value) for name, value in kwargs.items() if isinstance(value, Tensor)}
    attrs = {name: value for name, value in kwargs.items() if name not in keywords}
    data = tuple(i for i, tensor in enumerate(tensors) if tensor.make is None)
    return Draft(Form(positional, keywords, attrs), tensors, data)
