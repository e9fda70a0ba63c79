"""`eigh` and `svd` for NumPy or JAX arrays, safe under `vmap` on a CPU.

jaxlib spreads a batch of solves over the thread pool on which it then waits for them. As many
batches at once as there are cores wait for each other for ever, so there each goes in turn.
"""

from collections.abc import Callable

import numpy as np

from bnn_jax.linalg.arrays import Array, namespace
from bnn_jax.linalg.lazy_jax import jax, jnp


def eigh(matrix: Array) -> tuple[Array, ...]:
    """The eigenvalues, rising, and the eigenvectors."""
    if namespace(matrix) is np:
        return np.linalg.eigh(matrix)
    return _in_turn_on_cpu(lambda x: tuple(jnp.linalg.eigh(x)), matrix)


def thin_svd(matrix: Array) -> tuple[Array, ...]:
    """U, the singular values and V', of a JAX array."""
    return _in_turn_on_cpu(lambda x: tuple(jnp.linalg.svd(x, full_matrices=False)), matrix)


def _in_turn_on_cpu(solve: Callable[[Array], tuple], matrix: Array) -> tuple[Array, ...]:
    in_turn = jax.custom_batching.sequential_vmap(solve)
    safe = jax.custom_jvp(lambda x: jax.lax.platform_dependent(x, cpu=in_turn, default=solve))
    # `sequential_vmap` has no reverse mode.
    safe.defjvp(lambda primals, tangents: jax.jvp(solve, primals, tangents))
    return safe(matrix)
