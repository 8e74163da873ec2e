"""The onnxruntime adapter's own machinery. Its kernels are tested by its gate."""

import subprocess
import sys

import numpy as np
import pytest

from opconform.backends.onnxruntime import backend, nodes
from opconform.backends.onnxruntime.providers import Provider


@pytest.fixture
def ort():
    return pytest.importorskip("onnxruntime")


def test_the_backend_loads_without_its_framework():
    code = "import sys, opconform.backends.onnxruntime; assert not {'onnx', 'onnxruntime'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_one_session_serves_every_shape_of_a_rank(ort):
    nodes.session.cache_clear()
    for shape in [(1, 2), (3, 0), (5, 7)]:
        assert nodes.node("Neg", np.ones(shape, np.float32)).shape == shape
    assert nodes.session.cache_info().misses == 1


@pytest.mark.parametrize("dtype", ["int8", "bfloat16", "complex64"])
def test_a_dtype_with_no_kernel_is_declined(ort, dtype):
    with pytest.raises(NotImplementedError):
        nodes.node("Exp", np.ones(2, dtype))


def test_cuda_never_falls_back_to_the_cpu(ort, monkeypatch):
    if nodes.CUDA in ort.get_available_providers():
        pytest.skip("This build has the CUDA provider.")
    assert backend.absent("x86_gpu_training")
    with pytest.raises(RuntimeError, match="has no CUDA"):
        Provider("cuda").probe()

    # A build may list the provider and then fail to load it.
    made = ort.InferenceSession
    monkeypatch.setattr(ort, "get_available_providers", lambda: [nodes.CUDA, nodes.CPU])
    monkeypatch.setattr(ort, "InferenceSession", lambda model, *_, **__: made(model, providers=[nodes.CPU]))
    with pytest.raises(RuntimeError, match="did not load"):
        Provider("cuda").probe()
    assert nodes.provider() == nodes.CPU
