"""The links among any number of views."""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

import numpy as np

from bnn_jax.linalg.arrays import Array
from bnn_jax.linalg.table import row_chunks
from bnn_jax.links.base import Weights
from bnn_jax.links.labels import SameLabel
from bnn_jax.links.sparse import Sparse

# Keys are (d, e) with d <= e. Links count in both directions: a block between two views is the
# poster's W^de and, transposed, its W^ed; a block within a view stands for (W + W') / 2.
Graph: TypeAlias = Mapping[tuple[int, int], Weights]

_DIAGONAL_ROW_CELLS = 2**13  # squares of 128 rows


def view_degrees(graph: Graph, n_rows: Sequence[int]) -> list[Array]:
    """The total weight at each row of each view."""
    degrees = [np.zeros(n) for n in n_rows]
    for (d, e), block in graph.items():
        degrees[d] = degrees[d] + directions(d, e) * block.degrees()
        degrees[e] = degrees[e] + directions(d, e) * block.transpose().degrees()
    return degrees


def directions(d: int, e: int) -> float:
    """The share of a block's weight that counts in each of its two directions."""
    return 0.5 if d == e else 1.0


def self_weights(block: Weights) -> np.ndarray:
    """The diagonal of a block within one view. On the host only."""
    if isinstance(block, Sparse):
        return block.to_matrix().diagonal()
    if isinstance(block, SameLabel):
        return (block.left == block.right).astype(float)
    parts = (np.r_[rows] for rows in row_chunks(block.shape[0], _DIAGONAL_ROW_CELLS))
    return np.concatenate([np.diag(block.take(r, r).multiply(np.eye(len(r)))) for r in parts])


def subgraph(graph: Graph, rows: Sequence[np.ndarray]) -> dict[tuple[int, int], Weights]:
    """The links among `rows` of each view. A pair of views left with none is left out."""
    return without_empty_blocks(
        {
            (d, e): block.take(rows[d], rows[e])
            for (d, e), block in graph.items()
            if len(rows[d]) and len(rows[e])
        }
    )


def without_empty_blocks(graph: Graph) -> dict[tuple[int, int], Weights]:
    return {pair: block for pair, block in graph.items() if block.degrees().any()}
