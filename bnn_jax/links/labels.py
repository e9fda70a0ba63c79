"""Every two rows that share a label are linked; only the two label vectors are stored."""

import dataclasses

import jax
import jax.numpy as jnp
import numpy as np
import numpy.typing as npt
from jax.typing import ArrayLike

from bnn_jax.links.base import Links


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class SameLabel(Links):
    """W[i, j] = 1 where `left[i] == right[j]`; labels are codes in range(n_labels)."""

    left: jax.Array
    right: jax.Array
    n_labels: int = dataclasses.field(metadata={"static": True})

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.left), len(self.right)

    def transpose(self) -> "SameLabel":
        return SameLabel(self.right, self.left, self.n_labels)

    def multiply(self, x: ArrayLike) -> jax.Array:
        return jax.ops.segment_sum(x, self.right, self.n_labels)[self.left]

    def degrees(self) -> jax.Array:
        return self._right_counts()[self.left].astype(float)

    def linked(self, left: jax.Array, right: jax.Array) -> jax.Array:
        return self.left[left] == self.right[right]

    def sample(self, key: jax.Array, count: int) -> tuple[jax.Array, jax.Array]:
        row_key, partner_key = jax.random.split(key)
        left = jax.random.choice(row_key, len(self.left), (count,), p=self.degrees())
        counts, labels = self._right_counts(), self.left[left]
        label_start = jnp.cumsum(counts) - counts
        offset = jax.random.randint(partner_key, (count,), 0, counts[labels])
        return left, jnp.argsort(self.right)[label_start[labels] + offset]

    def _right_counts(self) -> jax.Array:
        return jnp.bincount(self.right, length=self.n_labels)


def same_label(left: npt.ArrayLike, right: npt.ArrayLike) -> SameLabel:
    """Links each left row to every right row with the same label (numbers or text)."""
    left, right = np.asarray(left), np.asarray(right)
    if left.ndim != 1 or right.ndim != 1:
        raise ValueError(
            f"same_label needs one label per row, but got shapes {left.shape} and {right.shape}."
        )
    names, codes = np.unique(np.concatenate([left, right]), return_inverse=True)
    left_codes, right_codes = np.split(codes.astype(np.int32), [len(left)])
    if not np.intersect1d(left_codes, right_codes).size:
        raise ValueError("The two views share no label, so there are no links. Check the spelling.")
    return SameLabel(jnp.asarray(left_codes), jnp.asarray(right_codes), len(names))
