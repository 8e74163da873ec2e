"""ONNX Runtime's operators, as one-node models on NumPy arrays, on its CPU and CUDA providers."""

from importlib import import_module
from pathlib import Path

from opconform.backend import Backend
from opconform.backends.onnxruntime.base import adapter
from opconform.backends.onnxruntime.providers import Provider

for _module in ("arrays", "movement", "layers", "claims"):
    import_module(f"{__name__}.{_module}")

backend = Backend(
    "onnxruntime",
    on=[Provider(), Provider("cuda")],
    packages=["onnxruntime", "onnxruntime-gpu", "onnx"],
    known=Path(__file__).parents[1] / "known" / "onnxruntime.toml",
)
adapter.register(backend)
