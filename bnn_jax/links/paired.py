"""Row i with row i: W is the identity."""

from __future__ import annotations

import dataclasses

import numpy as np
import scipy.sparse

from bnn_jax.linalg.arrays import Array
from bnn_jax.linalg.lazy_jax import jax, jnp, pytree
from bnn_jax.links.base import Links
from bnn_jax.links.sparse import Sparse


@pytree
@dataclasses.dataclass(frozen=True)
class Paired(Links):
    """Each of `n_rows` left rows is linked to the right row with the same index."""

    n_rows: int = dataclasses.field(metadata={"static": True})

    @property
    def shape(self) -> tuple[int, int]:
        return self.n_rows, self.n_rows

    def transpose(self) -> Paired:
        return self

    def multiply(self, x: Array) -> Array:
        return x

    def take(self, left: np.ndarray, right: np.ndarray) -> Links:
        if np.array_equal(left, right):
            return Paired(len(left))
        _, rows, columns = np.intersect1d(left, right, assume_unique=True, return_indices=True)
        entries = np.ones(len(rows)), (rows, columns)
        return Sparse.from_matrix(scipy.sparse.coo_array(entries, (len(left), len(right))))

    def linked(self, left: jax.Array, right: jax.Array) -> jax.Array:
        return left == right

    def sample(self, key: jax.Array, count: int) -> tuple[jax.Array, jax.Array]:
        # A shuffle, so that an epoch sees no pair twice before it has seen them all.
        rows = jnp.resize(jax.random.permutation(key, self.n_rows), (count,))
        return rows, rows
