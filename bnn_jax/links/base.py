"""Links between two sets of rows, as an operator: the matrix W need never be stored."""

from __future__ import annotations

import abc

import numpy as np

from bnn_jax.linalg.arrays import Array, namespace
from bnn_jax.linalg.lazy_jax import jax


class Weights(abc.ABC):
    """Non-negative weights W between `shape[0]` left rows and `shape[1]` right rows.

    Each form is a frozen dataclass and a pytree, so it can be an argument of a jitted function.
    While it and its operand hold only NumPy or SciPy arrays, it computes on the host.
    """

    @property
    @abc.abstractmethod
    def shape(self) -> tuple[int, int]:
        """The number of left rows and of right rows."""

    @abc.abstractmethod
    def transpose(self) -> Weights:
        """The same weights, seen from the right rows."""

    @abc.abstractmethod
    def multiply(self, x: Array) -> Array:
        """W @ x, from (right rows, columns) to (left rows, columns)."""

    @abc.abstractmethod
    def take(self, left: np.ndarray, right: np.ndarray) -> Weights:
        """W[left][:, right], for distinct row indices. On the host only."""

    def degrees(self) -> Array:
        """The total weight at each left row, (left rows,)."""
        return self.multiply(namespace(self).ones((self.shape[1], 1)))[:, 0]


class Links(Weights):
    """Weights that can also be looked up and drawn from, under `jit`."""

    @abc.abstractmethod
    def transpose(self) -> Links: ...

    @abc.abstractmethod
    def take(self, left: np.ndarray, right: np.ndarray) -> Links: ...

    @abc.abstractmethod
    def linked(self, left: jax.Array, right: jax.Array) -> jax.Array:
        """Whether W[left, right] > 0, for row indices that broadcast together."""

    @abc.abstractmethod
    def sample(self, key: jax.Array, count: int) -> tuple[jax.Array, jax.Array]:
        """The left and right rows of `count` links, drawn by weight and in random order."""
