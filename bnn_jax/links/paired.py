"""Row i with row i: W is the identity."""

import dataclasses

import jax
import jax.numpy as jnp
from jax.typing import ArrayLike

from bnn_jax.links.base import Links


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Paired(Links):
    """Each of `n_rows` left rows is linked to the right row with the same index."""

    n_rows: int = dataclasses.field(metadata={"static": True})

    @property
    def shape(self) -> tuple[int, int]:
        return self.n_rows, self.n_rows

    def transpose(self) -> "Paired":
        return self

    def multiply(self, x: ArrayLike) -> jax.Array:
        return jnp.asarray(x)

    def degrees(self) -> jax.Array:
        return jnp.ones(self.n_rows)

    def linked(self, left: jax.Array, right: jax.Array) -> jax.Array:
        return left == right

    def sample(self, key: jax.Array, count: int) -> tuple[jax.Array, jax.Array]:
        # A shuffle, so that an epoch sees no pair twice before it has seen them all.
        rows = jnp.resize(jax.random.permutation(key, self.n_rows), count)
        return rows, rows
