"""Finding a row's partner among all rows of the other view."""

from collections.abc import Sequence

import numpy as np
import numpy.typing as npt

from bnn_jax.linalg.arrays import count_in_rows
from bnn_jax.linalg.table import row_chunks
from bnn_jax.linalg.threads import in_parallel, shared_cores
from bnn_jax.metrics.checks import finite_pair


def recall_at_k(
    queries: npt.ArrayLike, candidates: npt.ArrayLike, ks: Sequence[int] = (1, 5, 10)
) -> dict[int, float]:
    """The share of queries whose partner (the same row) is among their k nearest by Eq. 1.

    Ties are counted as if broken at random, so an embedding that is constant scores chance.
    """
    queries, candidates = finite_pair(queries, candidates)
    centre = candidates.mean(axis=0)
    # Equal candidates share one column, so that rounding cannot break their tie.
    distinct, partner, copies = _distinct_rows(candidates - centre)
    repeated = np.flatnonzero(copies > 1)
    left = np.c_[queries - centre, np.ones(len(queries))]
    right = np.vstack([distinct.T, -np.square(distinct).sum(axis=1) / 2])

    def count(marked: np.ndarray) -> np.ndarray:
        return count_in_rows(marked) + marked[:, repeated] @ (copies[repeated] - 1)

    def rivals(rows: slice) -> np.ndarray:
        closeness = left[rows] @ right
        own = np.take_along_axis(closeness, partner[rows, None], axis=1)
        return np.stack([count(closeness > own), count(closeness == own)])

    with shared_cores([left.shape, right.shape]):
        closer, tied = np.hstack(list(in_parallel(rivals, row_chunks(len(left), len(distinct)))))
    return {k: float(np.clip((k - closer) / tied, 0, 1).mean()) for k in ks}


def _distinct_rows(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The distinct rows, each row's place among them, and their counts."""
    # As bytes, which sort several times quicker than rows do. Adding 0 turns -0.0 into 0.0.
    keys = np.ascontiguousarray(rows + 0.0).view(f"V{rows[0].nbytes}")[:, 0]
    _, first, place, counts = np.unique(keys, True, True, True)
    return rows[first], place, counts
