"""MindSpore's public operators: those of `ops` and `nn`, then of `mindspore.numpy`."""

from dataclasses import replace
from importlib import import_module
from pathlib import Path

from opconform.backend import Backend
from opconform.backends.mindspore import table
from opconform.backends.mindspore.container import CellDicts

FAMILIES = ("elementwise", "layers", "linalg", "movement", "reductions", "windows")
# The most used operators, which level 0 runs in every dtype and in both modes.
CORE = (
    *("cell_dict", "concat", "conv1d", "conv2d", "dense", "image_gradients"),
    *("matmul", "max_pool2d", "pad", "pad.grad", "relu"),
)
# Of the others it runs one dtype of each kind, and eagerly: a graph takes 30 to 110 ms for each shape.
USUAL_DTYPES = ("bool", "int64", "float32", "complex64")


def _budget(mode: str, dtype: str, level: int) -> int | None:
    # Most eager operators build a kernel for each shape too, in 1 to 10 ms.
    if mode == "eager":
        return None if level else 60 if dtype == "float32" else 12
    return (10 if dtype == "float32" else 3) * (1, 4, 16)[level]


def _unlimited(dtype: str, level: int) -> None:
    return None


backend = Backend(
    "mindspore",
    on=["mindspore", "mindspore:cuda", "mindspore:ascend"],
    modes=["eager", "compiled"],
    nightly_modes=["eager", "compiled"],
    gated=lambda op, mode, dtype: op in CORE or (mode == "eager" and dtype in USUAL_DTYPES),
    budget=_budget,
    # The threads of its pool flush subnormals, and its tuner may hand any operator to them at any call.
    profile="flush_subnormals",
    packages=["mindspore"],
    known=Path(__file__).parents[1] / "known" / "mindspore.toml",
)
for _family in FAMILIES:
    import_module(f"{__name__}.{_family}")
table.register(backend)
backend.op("cell_dict")(CellDicts)
for _key in ((name, "eager", "float32") for name in CORE):
    # No budget cuts these short.
    backend.kernels[_key] = replace(backend.kernels[_key], signatures=_unlimited)
