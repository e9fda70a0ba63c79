"""A list of weighted links."""

from __future__ import annotations

import dataclasses
import functools

import numpy as np
import scipy.sparse

from bnn_jax.linalg.arrays import Array, Matrix, namespace
from bnn_jax.linalg.lazy_jax import jax, jnp, pytree
from bnn_jax.links.base import Links
from bnn_jax.links.draws import bisect, draw_by_weight


@pytree
@dataclasses.dataclass(frozen=True)
class Sparse(Links):
    """W[left[i], right[i]] = weights[i] > 0, sorted by (left, right) or else `by_right`."""

    left: Array
    right: Array
    weights: Array
    n_rows: tuple[int, int] = dataclasses.field(metadata={"static": True})
    by_right: bool = dataclasses.field(default=False, metadata={"static": True})

    @classmethod
    def from_matrix(cls, matrix: Matrix) -> Sparse:
        """Repeated entries add up, and stored zeros are no links."""
        rows = scipy.sparse.csr_array(matrix, dtype=np.float64, copy=True)
        rows.sum_duplicates()
        rows.eliminate_zeros()
        left = np.repeat(np.arange(rows.shape[0], dtype=np.int32), np.diff(rows.indptr))
        return cls(left, rows.indices.astype(np.int32, copy=False), rows.data, rows.shape)

    def to_matrix(self) -> scipy.sparse.coo_array:
        return scipy.sparse.coo_array((self.weights, (self.left, self.right)), self.shape)

    @property
    def shape(self) -> tuple[int, int]:
        return self.n_rows

    def transpose(self) -> Sparse:
        return self._transposed

    @functools.cached_property
    def _transposed(self) -> Sparse:
        """Kept, so that its degrees are."""
        return Sparse(self.right, self.left, self.weights, self.n_rows[::-1], not self.by_right)

    def multiply(self, x: Array) -> Array:
        if namespace(self, x) is np:
            return self.to_matrix().tocsr() @ x
        terms = self.weights[:, None] * jnp.asarray(x)[self.right]
        return jax.ops.segment_sum(terms, self.left, self.shape[0])

    def degrees(self) -> Array:
        return self._host_degrees.copy() if namespace(self) is np else super().degrees()

    @functools.cached_property
    def _host_degrees(self) -> np.ndarray:
        return np.bincount(self.left, self.weights, self.shape[0]).astype(float, copy=False)

    def take(self, left: np.ndarray, right: np.ndarray) -> Sparse:
        return Sparse.from_matrix(self.to_matrix().tocsr()[left][:, right])

    def select(self, kept: np.ndarray) -> Sparse:
        """Only the links marked in `kept`, between the same rows."""
        return dataclasses.replace(
            self, left=self.left[kept], right=self.right[kept], weights=self.weights[kept]
        )

    def linked(self, left: jax.Array, right: jax.Array) -> jax.Array:
        if self.by_right:
            return self.transpose().linked(right, left)
        lefts, rights = jnp.asarray(self.left), jnp.asarray(self.right)
        place = bisect(
            lambda i: (lefts[i] < left) | ((lefts[i] == left) & (rights[i] < right)),
            len(lefts),
            jnp.broadcast_shapes(jnp.shape(left), jnp.shape(right)),
        )
        return (lefts[place] == left) & (rights[place] == right)

    def sample(self, key: jax.Array, count: int) -> tuple[jax.Array, jax.Array]:
        drawn = draw_by_weight(key, self.weights, count)
        return jnp.asarray(self.left)[drawn], jnp.asarray(self.right)[drawn]
