"""Runs one ONNX node as a model of its own."""

import ctypes
from functools import lru_cache
from typing import Any

import numpy as np

from opconform.backends.framework import needs
from opconform.backends.lazy import Lazy

onnx = Lazy("onnx")
ort = Lazy("onnxruntime")

CPU, CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"
CHOSEN = {"provider": CPU}
# Providers lag behind ONNX, so only an operator that is newer, or has gained dtypes since, asks for more.
OPSET = 23
LATER = {"Swish": 24, "TopK": 24, "CumProd": 26, "Range": 27}
LATER |= dict.fromkeys(["BitShift", "Einsum", "Mod", "OneHot", "Unique"], 28)
# How a session says that ONNX has no such dtype for the node, or that the provider has no kernel for it.
NO_KERNEL = (
    "Type Error: Type 'tensor(",
    "NOT_IMPLEMENTED",
    "is not currently registered",
    "fallback to CPU EP has been explicitly disabled",
)


def provider(chosen: dict[str, str] = CHOSEN) -> str:
    """A failure's script is given the present value of a default argument, but the first one of a global."""
    return chosen["provider"]


def element_type(dtype: Any) -> Any:
    return onnx.helper.np_dtype_to_tensor_dtype(np.dtype(dtype))


@lru_cache(maxsize=256)
def session(serialized: bytes, inputs: tuple[tuple[str, Any, Any], ...], on: str) -> Any:
    """Only dtypes and ranks are declared, so one session serves every shape. None means no kernel."""
    make, proto = onnx.helper, onnx.NodeProto.FromString(serialized)
    given = [make.make_tensor_value_info(name, element_type(dtype), shape) for name, dtype, shape in inputs]
    graph = make.make_graph([proto], "one", given, list(map(make.make_empty_tensor_value_info, proto.output)))
    opset = make.make_opsetid(proto.domain, 1 if proto.domain else LATER.get(proto.op_type, OPSET))
    model = make.make_model(graph, opset_imports=[opset], ir_version=11)
    options = ort.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4
    if on != CPU:
        options.add_session_config_entry("session.disable_cpu_ep_fallback", "1")
    providers = [(on, {"use_tf32": "0"} if on == CUDA else {})]
    if on not in ort.get_available_providers():
        raise RuntimeError(f"this build has no {on}")
    try:
        made = ort.InferenceSession(model.SerializeToString(), options, providers, enable_fallback=0)
    except Exception as error:
        if any(words in str(error) for words in NO_KERNEL):
            return None
        raise
    if on not in made.get_providers():
        raise RuntimeError(f"{on} did not load")
    return made


def declared_shape(kind: str, x: Any) -> tuple[int | None, ...]:
    """Resize's shape inference reads a `sizes` of unknown length as empty."""
    return tuple(x.shape) if kind == "Resize" and x.ndim == 1 else (None,) * x.ndim


def to_value(x: Any) -> Any:
    return ort.OrtValue.ortvalue_from_numpy_with_onnx_type(x, element_type(x.dtype))


def from_value(value: Any) -> Any:
    if value.data_type() != "tensor(bfloat16)":
        return value.numpy().copy()
    held = ctypes.string_at(value.data_ptr(), value.tensor_size_in_bytes())
    return np.frombuffer(held, "bfloat16").reshape(value.shape())


def node(kind: str, /, *inputs: Any, outputs: int = 1, **attrs: Any) -> Any:
    """An input or an attribute that is None is left out. Several outputs come as a tuple."""
    # Optional inputs at the end go unnamed: an empty name for LayerNormalization's bias crashes the loader.
    while inputs[-1] is None:
        inputs = inputs[:-1]
    names = ["" if x is None else f"x{i}" for i, x in enumerate(inputs)]
    feed = {name: x for name, x in zip(names, inputs, strict=True) if name}
    proto = onnx.helper.make_node(kind, names, [f"y{i}" for i in range(outputs)], **attrs)
    declared = tuple((name, x.dtype, declared_shape(kind, x)) for name, x in feed.items())
    runner = session(proto.SerializeToString(), declared, provider())
    needs(runner is not None, f"the provider has no {kind} for these dtypes")
    if any("bfloat16" in one.type for one in (*runner.get_inputs(), *runner.get_outputs())):
        # `run` knows only NumPy's own dtypes. A value borrows its array's memory, so `feed` keeps the array.
        feed = {name: np.asarray(x, order="C") for name, x in feed.items()}
        values = runner.run_with_ort_values(None, {name: to_value(x) for name, x in feed.items()})
        results = list(map(from_value, values))
    else:
        results = runner.run(None, feed)
    return results[0] if outputs == 1 else tuple(results)


def ints(values: Any) -> Any:
    """Shapes, axes and counts are inputs of a node: 1-D and int64."""
    return np.array(values, np.int64).reshape(-1)


def starts_then_ends(pairs: Any) -> list[int]:
    return [pair[end] for end in (0, 1) for pair in pairs]
