"""Every two rows that share a label are linked; only the two label vectors are stored."""

from __future__ import annotations

import dataclasses
import functools
from typing import Any

import numpy as np
import numpy.typing as npt

from bnn_jax.linalg.arrays import Array, namespace
from bnn_jax.linalg.lazy_jax import jax, jnp, pytree
from bnn_jax.links.base import Links
from bnn_jax.links.draws import draw_by_weight
from bnn_jax.links.ids import row_ids
from bnn_jax.links.sparse import Sparse


@functools.partial(
    pytree,
    data_fields=["left", "right"],
    meta_fields=["n_labels"],
    drop_fields=["ids"],
)
@dataclasses.dataclass(frozen=True)
class SameLabel(Links):
    """W[i, j] = 1 where `left[i] == right[j]`; labels are codes in range(n_labels)."""

    left: Array
    right: Array
    n_labels: int
    ids: tuple[Any, Any] = (None, None)  # of labels that came as series, to join them to frames

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.left), len(self.right)

    def transpose(self) -> SameLabel:
        return SameLabel(self.right, self.left, self.n_labels, self.ids[::-1])

    def multiply(self, x: Array) -> Array:
        return membership(self.right, self.n_labels).transpose().multiply(x)[self.left]

    def take(self, left: np.ndarray, right: np.ndarray) -> SameLabel:
        return SameLabel(self.left[left], self.right[right], self.n_labels)

    def linked(self, left: jax.Array, right: jax.Array) -> jax.Array:
        return jnp.asarray(self.left)[left] == jnp.asarray(self.right)[right]

    def sample(self, key: jax.Array, count: int) -> tuple[jax.Array, jax.Array]:
        row_key, partner_key = jax.random.split(key)
        counts = jnp.bincount(self.right, length=self.n_labels)
        left = draw_by_weight(row_key, counts[self.left], count)
        labels = jnp.asarray(self.left)[left]
        label_start = jnp.cumsum(counts) - counts
        offset = jax.random.randint(partner_key, (count,), 0, counts[labels])
        return left, jnp.argsort(self.right)[label_start[labels] + offset]


def membership(codes: Array, n_labels: int) -> Sparse:
    """Links each row to its label: (rows, labels)."""
    xp, n_rows = namespace(codes), len(codes)
    return Sparse(xp.arange(n_rows), codes, xp.ones(n_rows), (n_rows, n_labels))


def label_codes(labels: list[npt.ArrayLike], what: str) -> tuple[list[np.ndarray], int]:
    """One numbering for several vectors of labels (numbers or text), and how many there are."""
    vectors = [np.asarray(vector) for vector in labels]
    for index, vector in enumerate(vectors):
        if vector.ndim != 1:
            raise ValueError(f"{what} needs one label per row, but got shape {vector.shape}.")
        if vector.dtype == object:
            missing = np.array([_is_missing(label) for label in vector], bool)
        else:
            missing = vector != vector
        if missing.any():
            raise ValueError(
                f"{what}: row {missing.argmax()} of label vector {index} has no label. "
                "Give such rows labels of their own, or drop them."
            )
    joined = np.concatenate(vectors)
    try:
        names, codes = np.unique(joined, return_inverse=True)
    except TypeError as error:
        raise ValueError(f"{what}: labels mix text and numbers. Use one kind.") from error
    ends = np.cumsum([len(vector) for vector in vectors])[:-1]
    return np.split(codes.astype(np.int32), ends), len(names)


def same_label(left: npt.ArrayLike, right: npt.ArrayLike) -> SameLabel:
    """Links each left row to every right row with the same label (numbers or text)."""
    (left_codes, right_codes), n_labels = label_codes([left, right], "same_label")
    if not np.intersect1d(left_codes, right_codes).size:
        raise ValueError("The two views share no label, so there are no links. Check the spelling.")
    return SameLabel(left_codes, right_codes, n_labels, (row_ids(left), row_ids(right)))


def _is_missing(label: object) -> bool:
    """None, and whatever is not plainly equal to itself: NaN, NaT and pandas' NA."""
    same = label == label
    return label is None or not (same is True or same is np.True_)
