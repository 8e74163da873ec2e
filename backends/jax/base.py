"""JAX, imported on first use, and the adapter that the other modules fill."""

from opconform.backends.framework import Adapter
from opconform.backends.lazy import Lazy

jax = Lazy("jax")
jnp = Lazy("jax.numpy")
lax = Lazy("jax.lax")
nn = Lazy("jax.nn")
adapter = Adapter()
