"""JAX's own operators, op by op and under `jax.jit`, on the CPU and on CUDA."""

from importlib import import_module
from pathlib import Path

from opconform.backend import Backend
from opconform.backends.jax.base import adapter, jax, jnp
from opconform.backends.jax.claims import SHAPED_BY_VALUES
from opconform.backends.jax.layers import ACTIVATIONS
from opconform.devices.jax import JaxDevice

for _module in ("arrays", "windows"):
    import_module(f"{__name__}.{_module}")

USUAL_DTYPES = ("bool", "int8", "float16", "float32", "complex64")


def budget(mode: str, dtype: str, level: int) -> int:
    """In either mode XLA compiles for each shape, which takes 30 to 300 ms."""
    return (8 if dtype == "float32" else 4) * (1, 3, 9)[level]


def gated(op: str, mode: str, dtype: str) -> bool:
    """What level 0 runs. Every eager cell together takes more than twice as long."""
    if mode != "eager":
        return False
    # Each step of a gradient compiles on its own, as does each length that the values give to a result.
    forward = op.removesuffix(".grad")
    if op in SHAPED_BY_VALUES.split() or (op != forward and forward not in ACTIVATIONS.split()):
        return dtype == "float32"
    return dtype in USUAL_DTYPES


backend = Backend(
    "jax",
    on=[JaxDevice(), JaxDevice("cuda", tf32=False)],
    modes=["eager", "compiled"],
    nightly_modes=["eager", "compiled"],
    gated=gated,
    # XLA's CPU code always runs with subnormals flushed.
    profile={"cpu": "flush_subnormals"},
    budget=budget,
    packages=["jax", "jaxlib"],
    known=Path(__file__).parents[1] / "known" / "jax.toml",
)
adapter.install(backend, jnp, jax)
