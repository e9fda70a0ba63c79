"""Links within one view, as training reads them."""

import dataclasses

import jax
import numpy as np

from bnn_jax.linalg.arrays import Array
from bnn_jax.links.base import Links


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class BothWays(Links):
    """No row is a negative of itself, nor of a row that links to it."""

    links: Links

    @property
    def shape(self) -> tuple[int, int]:
        return self.links.shape

    def transpose(self) -> "BothWays":
        return BothWays(self.links.transpose())

    def multiply(self, x: Array) -> Array:
        return self.links.multiply(x)

    def take(self, left: np.ndarray, right: np.ndarray) -> Links:
        return self.links.take(left, right)

    def linked(self, left: jax.Array, right: jax.Array) -> jax.Array:
        return (left == right) | self.links.linked(left, right) | self.links.linked(right, left)

    def sample(self, key: jax.Array, count: int) -> tuple[jax.Array, jax.Array]:
        return self.links.sample(key, count)
