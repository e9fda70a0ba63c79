"""A trained tower's outputs."""

import functools
import math
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import scipy.sparse
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

from bnn_jax.linalg.arrays import dense

# Per device and call: the number of batches, and the most rows and input values in one.
# A CPU's batches are small enough for their activations to stay in its cache.
_CPU_CALL, _ACCELERATOR_CALL = (8, 64, 2**15), (1, 4096, 2**21)


def embed(tower: nn.Module, variables: dict[str, Any], x: Any) -> np.ndarray:
    """The outputs for the rows of `x`, (rows, n). A row's output does not depend on the others."""
    x = x.tocsr() if scipy.sparse.issparse(x) else np.asarray(x)
    mesh = Mesh(np.array(jax.local_devices()), ("rows",))
    batches, max_rows, max_values = (
        _CPU_CALL if jax.default_backend() == "cpu" else _ACCELERATOR_CALL
    )
    batch_size = int(np.clip(max_values // math.prod(x.shape[1:]), 16, max_rows))
    # Every call has the same shape, so a new row count costs no compilation.
    size = mesh.size * batches * batch_size
    variables = jax.device_put(variables, NamedSharding(mesh, P()))
    outputs: list[jax.Array] = []
    for start in range(0, max(x.shape[0], 1), size):
        rows = np.asarray(dense(x[start : start + size]), np.float32)
        padded = np.pad(rows, [(0, size - len(rows))] + [(0, 0)] * (x.ndim - 1))
        outputs.append(_apply(mesh, tower, batch_size, variables, padded, len(rows)))
        jax.block_until_ready(outputs[-3:-2])  # or all of `x` would queue up on the devices
    return np.concatenate(outputs)[: x.shape[0]]


@functools.partial(jax.jit, static_argnames=("mesh", "tower", "batch_size"))
def _apply(
    mesh: Mesh, tower: nn.Module, batch_size: int, variables: Any, x: jax.Array, n_rows: int
) -> jax.Array:
    """Batches beyond the first `n_rows` are padding, and are skipped."""

    @jax.shard_map(mesh=mesh, in_specs=(P(), P("rows"), P()), out_specs=P("rows"), check_vma=False)
    def on_device(variables: Any, x: jax.Array, n_rows: int) -> jax.Array:
        apply = jax.jit(functools.partial(tower.apply, train=False))
        batches = x.reshape(-1, batch_size, *x.shape[1:])
        output = apply.eval_shape(variables, batches[0])
        own_rows = jnp.clip(n_rows - jax.lax.axis_index("rows") * len(x), 0, len(x))
        return jax.lax.fori_loop(
            0,
            -(-own_rows // batch_size),
            lambda index, outputs: outputs.at[index].set(apply(variables, batches[index])),
            jnp.zeros((len(batches), *output.shape), output.dtype),
        ).reshape(len(x), -1)

    return on_device(variables, x, n_rows)
