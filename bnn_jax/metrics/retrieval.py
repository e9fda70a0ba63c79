"""Finding a row's partner among all rows of the other view."""

from collections.abc import Sequence

import numpy as np
import numpy.typing as npt

_BLOCK_VALUES = 2**20


def recall_at_k(
    queries: npt.ArrayLike, candidates: npt.ArrayLike, ks: Sequence[int] = (1, 5, 10)
) -> dict[int, float]:
    """The share of queries whose partner (the same row) is among their k nearest by Eq. 1.

    Ties are counted as if broken at random, so an embedding that is constant scores chance.
    """
    queries, candidates = np.asarray(queries, np.float64), np.asarray(candidates, np.float64)
    centre = candidates.mean(axis=0)
    # Equal candidates share one column, so that rounding cannot break their tie.
    distinct, partner, copies = np.unique(
        candidates - centre, axis=0, return_inverse=True, return_counts=True
    )
    half_norms = np.square(distinct).sum(axis=1) / 2
    closer, tied = np.empty((2, len(queries)))
    block = max(1, _BLOCK_VALUES // len(distinct))
    for start in range(0, len(queries), block):
        rows = slice(start, start + block)
        closeness = (queries[rows] - centre) @ distinct.T
        closeness -= half_norms
        own = np.take_along_axis(closeness, partner[rows, None], axis=1)
        closer[rows] = np.einsum("qc,c->q", closeness > own, copies)
        tied[rows] = np.einsum("qc,c->q", closeness == own, copies)
    return {k: float(np.clip((k - closer) / tied, 0, 1).mean()) for k in ks}
