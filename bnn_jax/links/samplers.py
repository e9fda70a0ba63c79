"""Where training's positives come from, if not from all the links as they were given."""

from typing import NamedTuple, Protocol

import jax
import jax.numpy as jnp

from bnn_jax.linalg.arrays import Array


class Sampler(Protocol):
    """A pytree that draws pairs of rows under `jit`, as `Links` and `Walk` do."""

    def sample(self, key: jax.Array, count: int, /) -> tuple[jax.Array, jax.Array]: ...


class Among(NamedTuple):
    """Pairs among some rows of two views, numbered as in the whole views."""

    pairs: Sampler
    left_rows: Array
    right_rows: Array

    def sample(self, key: jax.Array, count: int) -> tuple[jax.Array, jax.Array]:
        left, right = self.pairs.sample(key, count)
        return jnp.asarray(self.left_rows)[left], jnp.asarray(self.right_rows)[right]
