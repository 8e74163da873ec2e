"""JAX's own operators, op by op and under `jax.jit`, on the CPU and on CUDA."""

from importlib import import_module
from pathlib import Path

from opconform.backend import Backend
from opconform.backends.jax.base import adapter, jax, jnp
from opconform.devices.jax import JaxDevice

for _module in ("arrays", "layers", "windows", "claims"):
    import_module(f"{__name__}.{_module}")


def budget(mode: str, dtype: str, level: int) -> int:
    """In either mode XLA compiles for each shape, which takes 30 to 300 ms."""
    return (8 if dtype == "float32" else 4) * 3**level


backend = Backend(
    "jax",
    on=[JaxDevice(), JaxDevice("cuda", tf32=False)],
    modes=["eager", "compiled"],
    nightly_modes="compiled",
    # XLA's CPU code always runs with subnormals flushed.
    profile="flush_subnormals",
    budget=budget,
    packages=["jax", "jaxlib"],
    known=Path(__file__).parents[1] / "known" / "jax.toml",
)
adapter.install(backend, jnp, jax)
