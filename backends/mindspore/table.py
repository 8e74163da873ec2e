"""The table of MindSpore's kernels, and what turns a row into claims: modes, gradients and refusals.

The graph compiler parses every kernel, so they keep to plain control flow and hold no partial application.
"""

import inspect
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import wraps
from typing import Any

from opconform import catalogue
from opconform.backend import Backend, Function
from opconform.backends import standard
from opconform.backends.lazy import Lazy
from opconform.backends.mindspore.dtypes import claimed
from opconform.backends.mindspore.profiles import claims
from opconform.devices.mindspore import graph

ms = Lazy("mindspore")
ops = Lazy("mindspore.ops")

# How MindSpore says that an operator has no kernel for a dtype, or none for the device.
_LACKING = (
    r"must be a type of",
    r"Select \w+ operator\[.*\] fail",
    r"kernel \S+ unregistered",
    r"[Uu]nsupported op",
    r"does not support th(e|is) (kernel )?data type",
    r"The Numpy bfloat16 data type is not supported",
    r"are allowed for dtype",
)
LACKING = re.compile("|".join(_LACKING))


@dataclass(frozen=True)
class Row:
    kernel: Function
    native: bool = True
    limits: dict[str, Any] = field(default_factory=dict)
    # For a layer that owns its weights: makes the kernel, given what compiles a function. Then `kernel` is
    # the same operator as a function of its weights, which serves the gradient.
    layer: Callable[[Callable[[Function], Function]], Function] | None = None


TABLE: dict[str, Row] = {}


def kernel[F: Function](
    name: str, *, native: bool = True, layer: Any = None, **limits: Any
) -> Callable[[F], F]:
    def add(function: F) -> F:
        TABLE[name] = Row(function, native, limits, layer)
        return function

    return add


def _calling(module: Any, name: str) -> Function:
    def call(*tensors: Any) -> Any:
        return getattr(module, name)(*tensors)

    return call


def direct(names: str, module: Any = ops) -> None:
    """Functions that take the operator's tensors as they come. `ours:theirs` is one with another name."""
    for pair in names.split():
        name, _, theirs = pair.partition(":")
        TABLE[name] = Row(_calling(module, theirs or name))


def dtype_named(name: str | None) -> Any:
    return None if name is None else getattr(ms, "bool_" if name == "bool" else name)


def total_dtype(x: Any, dtype: str | None) -> Any:
    """The standard's dtype for a sum or a product, which these operators have to be told."""
    if dtype is not None or ops.is_floating_point(x) or ops.is_complex(x):
        return dtype_named(dtype)
    return ms.uint64 if x.dtype in (ms.uint8, ms.uint16, ms.uint32, ms.uint64) else ms.int64


def some_axes(axis: Any) -> Any:
    if axis == ():
        raise NotImplementedError("To MindSpore, no axes means all of them.")
    return axis


def flat(pairs: Any) -> Any:
    """The graph compiler takes no comprehension with two loops."""
    return tuple([pairs[i // 2][i % 2] for i in range(2 * len(pairs))])


def vector_jacobian(forward: Function, optional: tuple[str, ...], first_output: bool) -> Function:
    """The gradient of any kernel, for each floating tensor that it was given."""

    def gradient(dy: Any, *args: Any, **attrs: Any) -> Any:
        given = [name for name in optional if attrs.get(name) is not None]
        listed = isinstance(args[0], (list, tuple))
        required = tuple(args[0]) if listed else args
        tensors = required + tuple([attrs[name] for name in given])

        def function(*inputs: Any) -> Any:
            named = {name: value for name, value in attrs.items() if name not in given}
            for place, name in enumerate(given):
                named[name] = inputs[len(required) + place]
            result = forward(inputs, **named) if listed else forward(*inputs[: len(required)], **named)
            return result[0] if first_output else result

        upstream = tuple(dy) if isinstance(dy, (list, tuple)) else dy
        found = ops.GradOperation(get_all=True, sens_param=True)(function)(*tensors, upstream)
        floating = [found[i] for i in range(len(tensors)) if ops.is_floating_point(tensors[i])]
        return floating[0] if len(floating) == 1 else tuple(floating)

    parameters = inspect.signature(forward).parameters.values()
    upstream = inspect.Parameter("dy", inspect.Parameter.POSITIONAL_ONLY)
    gradient.__signature__ = inspect.Signature([upstream, *parameters])  # type: ignore[attr-defined]
    return gradient


def declining(function: Function) -> Function:
    """Which dtypes an operator has depends on the device and on the primitives that a case reaches."""

    @wraps(function)
    def run(*args: Any, **attrs: Any) -> Any:
        try:
            return function(*args, **attrs)
        except (TypeError, RuntimeError) as error:
            if LACKING.search(str(error)):
                raise NotImplementedError(str(error)) from error
            raise

    return run


def _as_it_is(function: Function) -> Function:
    return function


def _rows() -> Iterator[tuple[str, Row]]:
    operators = catalogue.operators()
    for name, row in TABLE.items():
        if name in operators:
            yield name, row
        if (grad := operators.get(f"{name}.grad")) and grad.name not in TABLE:
            hook = vector_jacobian(row.kernel, grad.signature.optional_tensors, name == "top_k")
            attrs = {key: v for key, v in row.limits.get("attrs", {}).items() if key in grad.attributes}
            yield grad.name, Row(hook, row.native, row.limits | {"attrs": attrs})


def register(backend: Backend) -> None:
    for name, row in _rows():
        for mode, finish in (("eager", _as_it_is), ("compiled", graph)):
            function = declining(row.layer(finish) if row.layer else finish(row.kernel))
            more = {"modes": mode, "native": row.native, **row.limits}
            standard.claim(backend, name, function, claims(name), claimed(name), **more)
    # The dtypes are no promise: on a device that lacks one, the cell declines and is unsupported.
    backend.kernels = {key: replace(one, names_dtypes=False) for key, one in backend.kernels.items()}
