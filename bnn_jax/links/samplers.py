"""Where training's positives come from, if not from all the links as they were given."""

from typing import NamedTuple, Protocol

import jax
import jax.numpy as jnp
import numpy as np


class Sampler(Protocol):
    """A pytree that draws pairs of rows under `jit`, as `Links` and `Walk` do."""

    def sample(self, key: jax.Array, count: int, /) -> tuple[jax.Array, jax.Array]: ...


class Among(NamedTuple):
    """Pairs among some rows of two views, which `bridge.epochs` numbers as in the whole views."""

    pairs: Sampler
    left_rows: np.ndarray
    right_rows: np.ndarray


class WithSelf(NamedTuple):
    """Pairs within one view, of which a `share` is replaced by any of its rows with itself."""

    pairs: Sampler
    n_rows: int
    share: float

    def sample(self, key: jax.Array, count: int) -> tuple[jax.Array, jax.Array]:
        pair_key, row_key, choice_key = jax.random.split(key, 3)
        left, right = self.pairs.sample(pair_key, count)
        rows = jax.random.randint(row_key, (count,), 0, self.n_rows)
        is_self = jax.random.uniform(choice_key, (count,)) < self.share
        return jnp.where(is_self, rows, left), jnp.where(is_self, rows, right)
