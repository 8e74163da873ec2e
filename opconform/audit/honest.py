"""Right kernels that round differently from the references. None of them may fail."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from opconform.audit import kernels as k
from opconform.audit.bench import bench, describe
from opconform.audit.call import Call, Results, is_composite
from opconform.audit.fault import Inject
from opconform.audit.orders import ORDERS, fused, lanes, sequential
from opconform.audit.rows import HONEST, ROUNDED_ONCE, Row
from opconform.spec import Op

Kernel = Callable[..., Any]
DTYPES = ("float32", "float16")


def _in_orders(kernel: Kernel, *, products: bool = False) -> dict[str, Kernel]:
    orders = ORDERS | {"FMA": fused} if products else ORDERS
    return {name: partial(kernel, order) for name, order in orders.items()}


_UFUNCS = "add multiply divide floor_divide negative abs square sqrt round hypot exp log log1p sin tanh"
_NORMALISERS: dict[str, k.Normaliser] = {
    "sequential": partial(k.two_pass, sequential, np.exp),
    "exp2": partial(k.two_pass, lanes, k.exp2),
    "online": k.online,
}


def _written(dtype: str) -> dict[str, dict[str, Kernel]]:
    """By operator, then by name. Every average and softmax multiplies by a reciprocal."""
    return {
        **{name: {"NumPy in float32": getattr(np, name)} for name in _UFUNCS.split()},
        "sum": _in_orders(k.total),
        "mean": _in_orders(k.mean),
        "cumulative_sum": {
            "doubling scan": partial(k.cumulative_sum, k.doubling_scan),
            "blocked": partial(k.cumulative_sum, k.blocked_scan),
        },
        "matmul": _in_orders(k.matmul, products=True),
        "dense": _in_orders(k.dense, products=True),
        **{name: _in_orders(k.conv, products=True) for name in ("conv1d", "conv2d")},
        "scatter_add": {"sequential": partial(k.scatter_add, 1), "reversed": partial(k.scatter_add, -1)},
        "sigmoid": {"exp2": lambda x: 1 / (1 + k.exp2(-x))},
        "softmax": {
            name: partial(k.softmax, normaliser, k.exp2 if name == "exp2" else np.exp)
            for name, normaliser in _NORMALISERS.items()
        },
        "logsumexp": {name: partial(k.logsumexp, normaliser) for name, normaliser in _NORMALISERS.items()},
        "layer_norm": {
            "sequential": partial(k.layer_norm, partial(k.centred, sequential), False),
            "folded": partial(k.layer_norm, partial(k.centred, lanes), True),
            "Welford": partial(k.layer_norm, k.welford, False),
        },
        "rms_norm": _in_orders(k.rms_norm, products=True),
        "attention": {
            "flash": partial(k.flash_attention, dtype, np.exp),
            "flash with exp2": partial(k.flash_attention, dtype, k.exp2),
        },
    }


def in_float32(kernel: Kernel) -> Inject:
    """`kernel` on float32 copies of the data, with each result rounded once to its dtype.

    A call that names a `dtype` gets the right results.
    """

    def inject(call: Call) -> Results:
        case = call.case
        tensors = [x.astype(np.float32 if i in case.data else x.dtype) for i, x in enumerate(call.tensors)]
        args, given = case.form.arguments(tensors)
        attrs = call.op.signature.defaults | given
        if attrs.pop("dtype", None) is not None:
            return call.right()
        result = kernel(*args, **attrs)
        expected = call.answer.expectation.outputs.each
        results = result if isinstance(result, tuple | list) else [result]
        return [np.array(y, right.dtype) for y, right in zip(results, expected, strict=True)]

    return inject


def variants(op: Op, dtype: str) -> Iterator[tuple[str, Inject]]:
    """The other rules bound the result alone, so their references may need the wide type on the way."""
    if dtype in DTYPES and (op.accuracy.accumulates or is_composite(op)):
        yield "the reference in float32", in_float32(op.reference)
    else:
        yield ROUNDED_ONCE, Call.right
    for name, kernel in _written(dtype).get(op.name, {}).items() if dtype in DTYPES else ():
        yield name, in_float32(kernel)


def acquit(op: Op, dtype: str, seed: int, kernels: Sequence[tuple[str, Inject]]) -> list[Row]:
    """Every kernel on every case of the plan, up to its first failure."""
    alarms: dict[str, str] = {}
    with bench(op, dtype, seed) as planned:
        for answer in planned.answers(lambda aspect: True):
            for name, inject in kernels:
                if name not in alarms and (finding := planned.run_injected(inject, answer)):
                    alarms[name] = f"{describe(answer)}\n{planned.message(answer, finding)}"
    return [
        Row(
            op.name,
            dtype,
            seed,
            HONEST,
            name,
            "false alarm" if name in alarms else "passed",
            alarms.get(name, ""),
        )
        for name, _ in kernels
    ]
