"""Well-known wrong formulas, each for the operators that have it."""

from functools import partial
from typing import Any

import numpy as np

from opconform.audit import kernels as k
from opconform.audit.fault import Fault
from opconform.audit.honest import DTYPES, Kernel, in_float32
from opconform.audit.orders import lanes, split
from opconform.audit.witnesses import OFFSETS
from opconform.dtypes import Array

UNSTABLE, NARROW = "unstable formula", "narrow intermediate"


def _formula(group: str, name: str, op: str, kernel: Kernel, **fields: Any) -> Fault:
    def suits(spec: Any, dtype: str) -> bool:
        return spec.name == op and dtype in DTYPES

    return Fault(group, name, ("precision", "values"), in_float32(kernel), suits=suits, **fields)


def _half_accumulator(terms: Array) -> Array:
    return np.add.accumulate(split(terms, max(terms.shape[-1], 1))[..., 0, :], -1, np.float16)[
        ..., -1
    ].astype(np.float32)


def _unshifted(x: Array) -> tuple[Array, Array]:
    return np.zeros(x.shape[:-1], np.float32), lanes(np.exp(x))


def _one_pass(x: Array) -> tuple[Array, Array]:
    centre = lanes(x) / x.shape[-1]
    return centre, np.maximum(lanes(x * x) / x.shape[-1] - centre * centre, 0)


def _epsilon_outside(x: Array, *, weight: Array | None, epsilon: float) -> Array:
    y = x / (np.sqrt(lanes(x * x) / x.shape[-1]) + np.float32(epsilon))[..., None]
    return np.asarray(y if weight is None else y * weight)


_SUMS: dict[str, Kernel] = {
    "sum": k.total,
    "mean": k.mean,
    "matmul": k.matmul,
    "dense": k.dense,
    "conv1d": k.conv,
    "conv2d": k.conv,
    "rms_norm": k.rms_norm,
}

FAULTS = (
    *(
        _formula(NARROW, "has a half accumulator", op, partial(f, _half_accumulator))
        for op, f in _SUMS.items()
    ),
    _formula(
        UNSTABLE, "subtracts no maximum", "softmax", partial(k.softmax, _unshifted, np.exp), paints=OFFSETS
    ),
    _formula(UNSTABLE, "subtracts no maximum", "logsumexp", partial(k.logsumexp, _unshifted), paints=OFFSETS),
    _formula(
        UNSTABLE,
        "has a one-pass variance",
        "layer_norm",
        partial(k.layer_norm, _one_pass, False),
        paints=OFFSETS,
    ),
    _formula(UNSTABLE, "adds epsilon outside the root", "rms_norm", _epsilon_outside),
    _formula(UNSTABLE, "takes log(1 + x)", "log1p", lambda x: np.log(1 + x)),
    _formula(UNSTABLE, "squares its operands", "hypot", lambda x, y: np.sqrt(x * x + y * y)),
    _formula(UNSTABLE, "goes through tanh", "sigmoid", lambda x: 0.5 + 0.5 * np.tanh(x / 2)),
    _formula(UNSTABLE, "goes through exp2", "exp", k.exp2),
    _formula("unsafe rewrite", "multiplies by a reciprocal", "divide", lambda x, y: x * (1 / y)),
    _formula(NARROW, "rounds halves up", "round", lambda x: np.copysign(np.floor(x + 0.5), x)),
)
