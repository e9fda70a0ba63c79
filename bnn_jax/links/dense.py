"""A stored matrix of weights: for small or mostly linked sets of rows, and for `vmap`."""

from __future__ import annotations

import dataclasses

import numpy as np

from bnn_jax.linalg.arrays import Array, full_precision
from bnn_jax.linalg.lazy_jax import jax, jnp, pytree
from bnn_jax.links.base import Links
from bnn_jax.links.draws import draw_by_weight


@pytree
@dataclasses.dataclass(frozen=True)
class Dense(Links):
    """W itself, (left rows, right rows)."""

    matrix: Array

    @property
    def shape(self) -> tuple[int, int]:
        return self.matrix.shape

    def transpose(self) -> Dense:
        return Dense(self.matrix.T)

    @full_precision
    def multiply(self, x: Array) -> Array:
        return self.matrix @ x

    def take(self, left: np.ndarray, right: np.ndarray) -> Dense:
        return Dense(self.matrix[np.ix_(left, right)])

    def linked(self, left: jax.Array, right: jax.Array) -> jax.Array:
        return jnp.asarray(self.matrix)[left, right] > 0

    def sample(self, key: jax.Array, count: int) -> tuple[jax.Array, jax.Array]:
        return jnp.divmod(draw_by_weight(key, self.matrix.ravel(), count), self.shape[1])
