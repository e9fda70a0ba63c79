"""Drawing pairs from V = S W S' without forming it: a link, then a neighbour of each end."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import scipy.sparse

from bnn_jax.linalg.arrays import Array, Matrix
from bnn_jax.links.base import Weights
from bnn_jax.links.draws import bisect
from bnn_jax.links.folds import listed
from bnn_jax.links.labels import SameLabel, membership
from bnn_jax.links.paired import Paired
from bnn_jax.links.sparse import Sparse


class Steps(NamedTuple):
    """From a row of a matrix to one of its columns, drawn by weight."""

    sources: Array
    targets: Array
    running: Array  # the share of its source's weight, up to and including each entry

    @classmethod
    def from_matrix(cls, matrix: Matrix) -> "Steps":
        entries = Sparse.from_matrix(matrix)
        totals = entries.degrees()
        # Each source's shares add up to 1, so the earlier sources add up to their number.
        earlier = (np.cumsum(totals > 0) - 1)[entries.left]
        running = np.cumsum(entries.weights / totals[entries.left]) - earlier
        running[np.diff(entries.left, append=-1) != 0] = 1
        return cls(entries.left, entries.right, running.astype(np.float32))

    def take(self, key: jax.Array, rows: jax.Array) -> jax.Array:
        sources, targets, running = map(jnp.asarray, self)
        share = jax.random.uniform(key, rows.shape)

        def is_before(i: jax.Array) -> jax.Array:
            return (sources[i] < rows) | ((sources[i] == rows) & (running[i] <= share))

        return targets[bisect(is_before, len(sources), rows.shape)]


class Walk(NamedTuple):
    """Draws the pair (i, j) with a probability proportional to V[i, j]."""

    links: Sparse  # each weighted by all that its two ends reach
    left: Steps
    right: Steps

    def sample(self, key: jax.Array, count: int) -> tuple[jax.Array, jax.Array]:
        link_key, left_key, right_key = jax.random.split(key, 3)
        left, right = self.links.sample(link_key, count)
        return self.left.take(left_key, left), self.right.take(right_key, right)


def walk(left_kernel: Weights, links: Weights, right_kernel: Weights) -> Walk:
    """The walk whose pairs follow `Smoothed(left_kernel, links, right_kernel)`."""
    left, right = _matrix(left_kernel).T, _matrix(right_kernel).T
    if isinstance(links, SameLabel):  # too many to list, so the walk starts from a label
        left, right = (
            membership(labels, links.n_labels).to_matrix().T @ kernel
            for labels, kernel in [(links.left, left), (links.right, right)]
        )
        middle = scipy.sparse.eye_array(links.n_labels)
    else:
        middle = _matrix(links)
    left_reach, right_reach = (scipy.sparse.diags_array(x.sum(axis=1)) for x in (left, right))
    return Walk(
        Sparse.from_matrix(left_reach @ middle @ right_reach),
        Steps.from_matrix(left),
        Steps.from_matrix(right),
    )


def _matrix(weights: Weights) -> scipy.sparse.csr_array:
    if entries := listed(weights):
        return entries.to_matrix().tocsr()
    if isinstance(weights, Paired):
        return scipy.sparse.eye_array(weights.n_rows, format="csr")
    return scipy.sparse.csr_array(weights.multiply(np.eye(weights.shape[1])))
