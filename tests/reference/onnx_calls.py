"""What an ONNX node vector becomes: a call of one of our operators, or a reason to leave it out."""

from typing import Any, NamedTuple

import numpy as np

from opconform import catalogue
from opconform.case import Case
from opconform.inputs.draft import Tensor, call

# The kinds of vector that are left out, in the words of docs/references.md.
EXPANDED = "A copy of another vector, with the node expanded into its function body"
OPERATOR = "An operator that the catalogue lacks"
OPTION = "An attribute, input or rank that our operator lacks"
DTYPE = "A dtype, or a mix of dtypes, that our operator lacks"
UNJUDGED = "An input that is invalid here, or is not judged"

# Which tensor has the cell's dtype, where it is not the first.
_LEADS = {"where": 1, "embedding": 1, "dequantize_linear": 1}


class LeftOutError(Exception):
    """Its argument is one of the kinds above."""


def needs(condition, kind=OPTION):
    if not condition:
        raise LeftOutError(kind)


class Call(NamedTuple):
    op: Any
    case: Case
    outputs: list
    many: bool


def ours(name, y, /, *args, **kwargs):
    """`y` is ONNX's answer to this call."""
    op, tensors = catalogue.resolve(name), []

    def drafted(value):
        if isinstance(value, list):
            return list(map(drafted, value))
        if not isinstance(value, np.ndarray):
            return value
        tensors.append(value)
        return Tensor(value.shape)

    form = call(*drafted(list(args)), **{key: drafted(value) for key, value in kwargs.items()}).form
    creates = "dtype" in op.signature.required and name != "astype"
    dtype = np.dtype(kwargs["dtype"]) if creates else tensors[_LEADS.get(name, 0)].dtype
    needs(dtype.name in op.dtypes, DTYPE)
    data = () if creates else tuple(i for i, tensor in enumerate(tensors) if tensor.dtype == dtype)
    many = isinstance(y, tuple)
    return Call(op, Case("examples", dtype, form, tensors, data), list(y) if many else [y], many)


def ints(values):
    return tuple(np.ravel(values).tolist())


def pairs(pads):
    """ONNX lists every axis's start, and then every end."""
    return tuple(zip(*np.reshape(pads, (2, -1)).tolist(), strict=True))
