"""How often a held-out row finds a partner among the held-out rows of another view."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy.sparse

from bnn_jax.cli.baseline import Listed
from bnn_jax.cli.methods import Pipeline
from bnn_jax.cli.rows import Rows

DEPTHS = (1, 5, 10)
_MOST_QUERIES = 1000


class Matching(NamedTuple):
    views: tuple[int, int]  # of the queries, and of the candidates
    n_queries: int
    n_candidates: float
    found: np.ndarray  # for each depth, the share of queries with a partner among that many
    chance: np.ndarray  # the same, had each query been given a random query's list


def fold_matching(
    pipeline: Pipeline, views: Sequence[Rows], graph: Listed, seed: int
) -> list[Matching]:
    partners = {pair: block.to_matrix().tocsr() for pair, block in graph.items()}
    for (d, e), matrix in list(partners.items()):
        partners[e, d] = (matrix + matrix.T if d == e else matrix.T).tocsr()
    inputs = [pipeline.inputs(rows, d) for d, rows in enumerate(views)]
    results = []
    for (d, e), matrix in partners.items():
        linked = np.flatnonzero(np.diff(matrix.indptr))
        queries = np.random.default_rng(seed).permutation(linked)[:_MOST_QUERIES]
        best, _ = pipeline.estimator.match(inputs[d][queries], inputs[e], DEPTHS[-1] + 1, (d, e))
        if d == e:
            best = without_own_rows(best, queries)[0]
        hits = [_hits(matrix[queries], best[:, :depth]) for depth in DEPTHS]
        found, chance = np.array([(hit.diagonal().mean(), hit.mean()) for hit in hits]).T
        results.append(Matching((d, e), len(queries), len(views[e]) - (d == e), found, chance))
    return results


def pooled_matching(folds: Sequence[Matching]) -> list[Matching]:
    pooled = []
    for views in sorted({fold.views for fold in folds}):
        own = [fold for fold in folds if fold.views == views]
        counts = [fold.n_queries for fold in own]
        size, found, chance = (np.average([f[n] for f in own], 0, counts) for n in (2, 3, 4))
        pooled.append(Matching(views, sum(counts), float(size), found, chance))
    return pooled


def without_own_rows(best: np.ndarray, own: np.ndarray, *more: np.ndarray) -> list[np.ndarray]:
    """Each list of candidates, less the query itself or else less the last."""
    order = np.argsort(best == own[:, None], axis=1, kind="stable")[:, :-1]
    return [np.take_along_axis(each, order, axis=1) for each in (best, *more)]


def _hits(partners: scipy.sparse.csr_array, best: np.ndarray) -> np.ndarray:
    """Whether query i has a partner in the list of query j."""
    lists = np.repeat(np.arange(len(best)), best.shape[1])
    shape = partners.shape[1], len(best)
    listed = scipy.sparse.csr_array((np.ones(best.size), (best.ravel(), lists)), shape)
    return (partners @ listed).toarray() > 0
