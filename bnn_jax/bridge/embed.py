"""A trained tower's outputs."""

import functools
import math
from typing import Any, cast

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import scipy.sparse
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

from bnn_jax.bridge.ahead import one_ahead
from bnn_jax.bridge.folded import folded_outputs
from bnn_jax.bridge.towers import DenseTower
from bnn_jax.linalg.arrays import dense

# Per device and call: the number of batches, and the most rows and values in one.
# A CPU's batches are small enough for their activations to stay in its cache.
_CPU_CALL, _ACCELERATOR_CALL = (8, 128, 2**15), (1, 4096, 2**21)
_LONE_CPU_CALL = (8, 256, 2**16)  # one device spreads each batch over the cores
_ALIGNMENT = 64  # bytes; a CPU device reads an array that starts on such a boundary in place


def embed(tower: nn.Module, variables: dict[str, Any], x: Any) -> np.ndarray:
    """The outputs for the rows of `x`, (rows, n). A row's output does not depend on the others."""
    is_folded = type(tower) is DenseTower and np.dtype(tower.dtype) == np.float32
    if is_folded and jax.default_backend() == "cpu":
        return folded_outputs(cast(DenseTower, tower), variables, _rows(x))
    outputs = apply_to_rows(tower, "__call__", variables, x)
    return outputs.reshape(len(outputs), math.prod(outputs.shape[1:]))


def apply_to_rows(tower: nn.Module, method: str, variables: dict[str, Any], x: Any) -> np.ndarray:
    """On all local devices. Every call has one shape, so a new row count costs no compilation."""
    x = _rows(x)
    mesh, n_rows = Mesh(np.array(jax.local_devices()), ("rows",)), x.shape[0]
    row = jax.ShapeDtypeStruct((1, *x.shape[1:]), np.float32)
    output = _apply.eval_shape(tower, method, variables, row)
    on_cpu = _LONE_CPU_CALL if mesh.size == 1 else _CPU_CALL
    batches, most_rows, most_values = (
        on_cpu if jax.default_backend() == "cpu" else _ACCELERATOR_CALL
    )
    fitting = max(16, most_values // max(row.size, output.size))
    batch_size = min(1 << (fitting - 1).bit_length(), most_rows)
    variables = jax.device_put(variables, NamedSharding(mesh, P()))
    outputs = np.empty((n_rows, *output.shape[1:]), output.dtype)

    def launch(start: int) -> tuple[list[slice], jax.Array]:
        count = min(n_rows - start, mesh.size * batches * batch_size)
        edges = [start + count * d // mesh.size for d in range(mesh.size + 1)]
        shares = list(map(slice, edges, edges[1:]))
        rows = _aligned((mesh.size, batches * batch_size, row.size))
        for own, share in zip(rows, shares, strict=True):
            filled = share.stop - share.start
            own[:filled].reshape(filled, *x.shape[1:])[...] = dense(x[share])
            own[filled : filled + batch_size] = 0
        n_batches = math.ceil(count / mesh.size / batch_size)
        batched = rows.reshape(mesh.size * batches, batch_size, *x.shape[1:])
        return shares, _apply_batches(mesh, tower, method, variables, batched, n_batches)

    starts = range(0, n_rows, mesh.size * batches * batch_size)
    for shares, found in one_ahead(map(launch, starts)):
        for share, shard in zip(shares, found.addressable_shards, strict=True):
            own = np.asarray(shard.data).reshape(-1, *output.shape[1:])
            outputs[share] = own[: share.stop - share.start]
    return outputs


def _rows(x: Any) -> Any:
    return x.tocsr() if scipy.sparse.issparse(x) else np.asarray(x)


def _aligned(shape: tuple[int, ...]) -> np.ndarray:
    size = math.prod(shape)
    spare = np.empty(size + _ALIGNMENT, np.float32)
    return spare[-spare.ctypes.data % _ALIGNMENT // spare.itemsize :][:size].reshape(shape)


@functools.partial(jax.jit, static_argnames=("tower", "method"))
def _apply(tower: nn.Module, method: str, variables: Any, x: jax.Array) -> Any:
    mode: dict[str, Any] = {"train": False} if method == "__call__" else {}
    return tower.apply(variables, x, method=method, **mode)


@functools.partial(jax.jit, static_argnames=("mesh", "tower", "method"))
def _apply_batches(
    mesh: Mesh, tower: nn.Module, method: str, variables: Any, x: jax.Array, n_batches: int
) -> jax.Array:
    """Each device takes only the first `n_batches` of its share."""

    @jax.shard_map(mesh=mesh, in_specs=(P(), P("rows"), P()), out_specs=P("rows"), check_vma=False)
    def on_device(variables: Any, x: jax.Array, n_batches: int) -> jax.Array:
        def add(index: jax.Array, outputs: jax.Array) -> jax.Array:
            return outputs.at[index].set(_apply(tower, method, variables, x[index]))

        output = _apply.eval_shape(tower, method, variables, x[0])
        blank = jnp.zeros((len(x), *output.shape), output.dtype)
        return jax.lax.fori_loop(0, n_batches, add, blank)

    return on_device(variables, x, n_batches)
