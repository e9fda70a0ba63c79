"""Finding a row's partner among all rows of the other view."""

from collections.abc import Sequence

import numpy as np
import numpy.typing as npt

from bnn_jax.linalg.arrays import count_in_rows
from bnn_jax.linalg.screening import in_chunks, members, screen
from bnn_jax.metrics.checks import finite_pair


def recall_at_k(
    queries: npt.ArrayLike, candidates: npt.ArrayLike, ks: Sequence[int] = (1, 5, 10)
) -> dict[int, float]:
    """The share of queries whose partner (the same row) is among their k nearest by Eq. 1.

    Ties are counted as if broken at random, so an embedding that is constant scores chance.
    """
    queries, candidates = finite_pair(queries, candidates)
    centre, deepest = candidates.mean(axis=0), min(max([1, *ks]), len(queries))
    queries = np.column_stack([queries - centre, np.ones(len(queries))])
    candidates = candidates - centre
    closer, tied = _rough_rivals(queries, _closeness_terms(candidates), deepest)
    if len(unsure := np.flatnonzero((tied > 1) & (closer < deepest))):
        closer[unsure], tied[unsure] = _exact_rivals(queries, candidates, unsure)
    return {k: float(np.clip((k - closer) / tied, 0, 1).mean()) for k in ks}


def _rough_rivals(queries: np.ndarray, terms: np.ndarray, deepest: int) -> np.ndarray:
    """How many candidates are surely closer than the partner, and how many may be as close.

    Counting may stop once `deepest` are closer.
    """
    rough = screen(queries, terms, deepest)

    def rivals(chunk: slice) -> np.ndarray:
        products, partners = rough.products(chunk), np.arange(chunk.start, chunk.stop)
        member, group = np.divmod(partners, products.shape[2])
        own = products[member, partners - chunk.start, group, None]
        low, high, maxima = own - rough.margin, own + rough.margin, products.max(axis=0)
        is_open = count_in_rows(maxima > high) < deepest
        rows, _, inside = members(products, (maxima >= low) & is_open[:, None])
        closer, not_further = (
            np.bincount(rows, passed.sum(axis=0), len(own))
            for passed in (inside > high.take(rows), inside >= low.take(rows))
        )
        return np.where(is_open, [closer, not_further - closer], [[deepest], [1]])

    return np.hstack(in_chunks(rivals, len(queries), len(terms)))


def _exact_rivals(queries: np.ndarray, candidates: np.ndarray, asked: np.ndarray) -> np.ndarray:
    """For the `asked` rows: how many candidates are closer than the partner, and as close."""
    # Equal candidates share one column, so that rounding cannot break their tie.
    distinct, partner, copies = _distinct_rows(candidates)
    repeated, columns = np.flatnonzero(copies > 1), _closeness_terms(distinct).T

    def count(marked: np.ndarray) -> np.ndarray:
        return count_in_rows(marked) + marked[:, repeated] @ (copies[repeated] - 1)

    def rivals(rows: slice) -> np.ndarray:
        closeness = queries[asked[rows]] @ columns
        own = np.take_along_axis(closeness, partner[asked[rows], None], axis=1)
        return np.stack([count(closeness > own), count(closeness == own)])

    return np.hstack(in_chunks(rivals, len(asked), len(distinct)))


def _closeness_terms(rows: np.ndarray) -> np.ndarray:
    """Their product with (query, 1) falls as their distance from the query grows."""
    return np.column_stack([rows, -np.einsum("nc,nc->n", rows, rows) / 2])


def _distinct_rows(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The distinct rows, each row's place among them, and their counts."""
    # As bytes, which sort several times quicker than rows do. Adding 0 turns -0.0 into 0.0.
    keys = np.ascontiguousarray(rows + 0.0).view(f"V{rows[0].nbytes}")[:, 0]
    _, first, place, counts = np.unique(keys, True, True, True)
    return rows[first], place, counts
