"""A sparse view on the device. Only the rows of one batch are ever dense."""

import dataclasses
from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np
import scipy.sparse

from bnn_jax.linalg.arrays import Array, Matrix


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class SparseRows:
    """The arrays of a CSR matrix, as a pytree."""

    values: Array
    columns: Array
    starts: Array  # (rows + 1,)
    width: int = dataclasses.field(metadata={"static": True})
    longest: int = dataclasses.field(metadata={"static": True})  # the most entries in one row

    @classmethod
    def from_matrix(cls, matrix: Matrix) -> "SparseRows":
        rows = scipy.sparse.csr_array(matrix, dtype=np.float32)
        columns, starts = rows.indices.astype(np.int32), rows.indptr.astype(np.int32)
        return cls(rows.data, columns, starts, rows.shape[1], int(np.diff(starts).max()))

    @property
    def shape(self) -> tuple[int, int]:
        return len(self), self.width

    @property
    def dtype(self) -> np.dtype:
        return self.values.dtype

    def __len__(self) -> int:
        return len(self.starts) - 1

    def dense(self, rows: jax.Array, alter: Callable[[jax.Array], jax.Array]) -> jax.Array:
        """(rows, width), under `jit`. `alter` is applied to the stored entries."""
        starts = jnp.asarray(self.starts)
        places = starts[rows, None] + jnp.arange(self.longest)
        values = jnp.where(places < starts[rows + 1, None], jnp.asarray(self.values)[places], 0)
        cells = jnp.arange(len(rows))[:, None], jnp.asarray(self.columns)[places]
        return jnp.zeros((len(rows), self.width), self.dtype).at[cells].add(alter(values))
