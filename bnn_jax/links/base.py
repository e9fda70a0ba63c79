"""Links between two sets of rows, as an operator: the matrix W need never be stored."""

import abc

import jax
from jax.typing import ArrayLike


class Links(abc.ABC):
    """Non-negative weights W between `shape[0]` left rows and `shape[1]` right rows.

    Each form is a frozen dataclass and a pytree, so it can be an argument of a jitted function.
    """

    @property
    @abc.abstractmethod
    def shape(self) -> tuple[int, int]:
        """The number of left rows and of right rows."""

    @abc.abstractmethod
    def transpose(self) -> "Links":
        """The same links, seen from the right rows."""

    @abc.abstractmethod
    def multiply(self, x: ArrayLike) -> jax.Array:
        """W @ x, from (right rows, columns) to (left rows, columns)."""

    @abc.abstractmethod
    def degrees(self) -> jax.Array:
        """The total weight at each left row, (left rows,)."""

    @abc.abstractmethod
    def linked(self, left: jax.Array, right: jax.Array) -> jax.Array:
        """Whether W[left, right] > 0, for row indices that broadcast together."""

    @abc.abstractmethod
    def sample(self, key: jax.Array, count: int) -> tuple[jax.Array, jax.Array]:
        """The left and right rows of `count` links, drawn by weight and in random order."""
