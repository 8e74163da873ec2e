"""Arrays reach PyTorch and JAX kernels unchanged, and faults that only show there are caught."""

import subprocess
import sys

import numpy as np
import pytest

import opconform
from opconform import devices, dtypes
from opconform.devices.base import NotAnArrayError
from opconform.errors import UnavailableError
from opconform.inputs import layouts
from opconform.reproducer import transfers

NEGATE = opconform.Op(lambda x: -x, name="negate", inputs="m n", accuracy=opconform.bitwise())


@pytest.fixture(params=["torch", "jax", "torch:cuda", "jax:cuda"])
def device(request):
    device = devices.resolve(request.param)
    if reason := device.absent():
        pytest.skip(reason)
    return device


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.fixture
def jax():
    return pytest.importorskip("jax")


def failed_aspects(kernel, on):
    with pytest.raises(AssertionError) as caught:
        opconform.check(NEGATE, kernel, on=on, max_length=4)
    return {failure.aspect: failure.message for failure in caught.value.results[0].failures}


@pytest.mark.parametrize("dtype", dtypes.ALL)
@pytest.mark.parametrize("shape", [(), (0, 3), (5, 7)])
def test_every_bit_survives_the_transfer(device, dtype, shape):
    count = int(np.prod(shape)) * np.dtype(dtype).itemsize
    bits = np.random.default_rng(0).integers(2 if dtype == "bool" else 256, size=count, dtype=np.uint8)
    values = bits.view(dtype).reshape(shape)
    array = device.put(values)
    back = device.get(array)
    assert str(array.dtype).removeprefix("torch.") == dtype
    assert (back.dtype, back.shape, back.tobytes()) == (values.dtype, shape, values.tobytes())


def test_a_script_has_the_settings_that_its_cell_had(device):
    """It makes arrays on the device, and without TF32 it keeps every bit of a product."""
    device = type(device)("cuda" if device.hardware == "gpu" else "", tf32=False)
    body = {
        "torch": f"""
assert xp.ones(1).device.type == {device.kind!r}
y = xp.nn.functional.conv2d(put(x), put(x[:, :, :1, :1]))""",
        "jax": """
assert jax.numpy.ones(1).devices() == put(x).devices()
y = jax.lax.conv(put(x), put(x[:, :, :1, :1]), (1, 1), "VALID")""",
    }[device.package]
    script = f"""
import numpy as np
{transfers.transfer(device, True)}
x = np.full((64, 64, 8, 8), 1 + 2**-12, np.float32)
{body}
assert (get(y) > 64.02).all()"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_host_array_is_not_a_result(device):
    with pytest.raises(NotAnArrayError, match="ndarray"):
        device.get(np.zeros(1))
    assert not device.is_lost()
    assert device.describe()


@pytest.mark.parametrize("layout", devices.resolve("torch").layouts)
def test_torch_views_have_numpys_strides(torch, layout):
    device, view = devices.resolve("torch"), layouts.view_of(layout, (2, 3, 4))
    flat = np.arange(view.stop + layouts.GUARD, dtype=np.float32)
    tensor, array = device.view(device.put(flat), view), devices.resolve("numpy").view(flat, view)
    assert tuple(4 * stride for stride in tensor.stride()) == array.strides
    np.testing.assert_array_equal(device.get(tensor), array)


def test_torch_lazy_views_and_gradients_are_resolved(torch):
    device = devices.resolve("torch")
    z = torch.tensor([1 + 2j], requires_grad=True)
    assert device.get(z.conj()).tolist() == [1 - 2j]
    assert device.get(z.conj().imag).tolist() == [-2]
    with pytest.raises(NotAnArrayError, match="it is on meta"):
        device.get(torch.empty(1, device="meta"))


def test_a_right_torch_kernel_passes(torch):
    results = opconform.check(NEGATE, torch.neg, on="torch", dtypes=["bfloat16", "float64"], max_length=40)
    assert [result.aspects["layout"] for result in results] == ["pass", "pass"]


def test_ignored_strides_are_caught(torch):
    def dense_only(x):
        return -x.as_strided(x.shape, (x.shape[1], 1))

    assert set(failed_aspects(dense_only, "torch")) == {"layout"}


def test_a_write_past_the_input_is_caught(torch):
    def overruns(x):
        x.as_strided((1,), (1,), x.storage_offset() - 1).zero_()
        return -x

    assert "Writes outside its input" in failed_aspects(overruns, "torch")["state"]


def test_jax_has_64_bits_during_a_check_only(jax):
    before = jax.config.jax_enable_x64
    (result,) = opconform.check(NEGATE, jax.numpy.negative, on="jax", dtypes="float64", max_length=2)
    assert result.cases
    assert jax.config.jax_enable_x64 == before


def test_jax_widens_only_if_its_user_lets_it(jax):
    def one_pass(x):
        wide = x.astype("float64")
        return ((wide**2).mean() - wide.mean() ** 2).astype(x.dtype)

    options = {"on": "jax", "ranks": 1, "max_length": 3, "profile": "flush_subnormals"}
    with pytest.raises(AssertionError, match="precision"):
        opconform.check("var", one_pass, **options)
    opconform.check("relu", lambda x: jax.numpy.maximum(x, jax.numpy.zeros(x.shape)), **options)


def test_an_input_that_is_pointed_at_other_memory_is_caught(torch):
    def rebinds(x):
        x.data = -x
        return x.clone()

    assert "Changes its input" in failed_aspects(rebinds, "torch")["state"]


def test_a_gradient_may_be_read_from_its_input(torch):
    def backward(dy, x):
        torch.relu(x.requires_grad_()).backward(dy)
        return x.grad

    assert opconform.check("relu.grad", backward, on="torch", max_length=4)[0].aspects["state"] == "pass"


def test_a_layer_gets_the_keywords_of_its_forward(torch):
    (result,) = opconform.check("softmax", torch.nn.Softmax(-1), on="torch", max_length=4)
    assert result.untested == ["axis"]


def test_a_kernel_that_its_author_compiled_stays_compiled(torch):
    eager = []

    def negate(x):
        if not torch.compiler.is_compiling():
            eager.append(x.shape)
        return -x

    opconform.check(NEGATE, torch.compile(negate, backend="eager", dynamic=False), on="torch", max_length=4)
    assert not eager


def test_a_donated_input_is_caught(jax):
    def donates(x):
        y = jax.block_until_ready(-x)
        x.delete()
        return y

    assert "donates" in failed_aspects(donates, "jax")["values"]


@pytest.mark.parametrize("on", ["torch:cuda", "jax:cuda"])
def test_an_absent_gpu_is_never_a_pass(on):
    if not devices.resolve(on).absent():
        pytest.skip("this machine has a GPU")
    with pytest.raises(UnavailableError):
        opconform.check(NEGATE, lambda x: -x, on=on)


def test_backends_load_without_their_frameworks():
    script = (
        "import sys; from opconform.gate.loading import load\n"
        "for name in ('torch', 'jax'):\n"
        "    backend = load(name); backend.absent(backend.platforms[0]); backend.devices[0].describe()\n"
        "    assert backend.kernels and name not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
