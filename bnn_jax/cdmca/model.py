"""A fitted linear model, and what can be done with one."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bnn_jax.cdmca.correlations import link_products, mean_correlations
from bnn_jax.cdmca.deferred import Deferred
from bnn_jax.cdmca.priors import Priors, look_up
from bnn_jax.cdmca.ranking import RULES
from bnn_jax.cdmca.settings import Locality
from bnn_jax.linalg.arrays import Matrix, divide_or_zero
from bnn_jax.linalg.table import cells_per_row, row_chunks
from bnn_jax.linalg.top_k import top_inner_products
from bnn_jax.links import Graph

# A component that moves less than this, relative to training, moves by the rounding of its weights.
_ROUNDING = 1e-5
_MAX_EMBEDDED = 1e100  # so that sums of squares stay finite
_MAX_DEVIATIONS = 1e12  # further out, a query's own term in a score rounds the candidates' away


class OutOfReachError(ValueError):
    """A row has no usable embedding: it is huge, or it is not finite."""


class Regression(NamedTuple):
    """From an embedding to a view's columns, in their own units."""

    coefficients: np.ndarray  # (K, columns)
    intercept: np.ndarray  # (columns,)


class ViewModel(NamedTuple):
    mean: np.ndarray  # (columns,)
    weights: np.ndarray  # (columns, K)
    deviations: np.ndarray  # (K,), of the embedding
    loadings: np.ndarray  # (columns, K): each column's correlation with each component
    decoder: Regression  # from the view's own embedding
    priors: Priors


class Ranking(NamedTuple):
    reliabilities: np.ndarray  # the rho of the rules: held-out correlations, where known
    rules: list[dict[str, str]]  # for "new" and for "fitted" candidates from each view


class Model(NamedTuple):
    views: list[ViewModel]
    predictors: dict[tuple[int, int], Regression]  # from view d's embedding to view e's columns
    eigenvalues: np.ndarray
    correlations: np.ndarray
    ranking: Deferred[Ranking]
    shrinkage: tuple[float, ...]
    locality: Locality
    search: list[dict]


def embed(model: Model, x: Matrix, view: int) -> np.ndarray:
    """From (rows, columns) to (rows, K), in float64."""
    own = model.views[view]
    embedding, centre = np.empty((x.shape[0], own.weights.shape[1])), own.mean @ own.weights
    with np.errstate(over="ignore", invalid="ignore"):
        for rows in row_chunks(x.shape[0], cells_per_row(x)):
            np.subtract(x[rows] @ own.weights, centre, out=embedding[rows])
            _check_within(_MAX_EMBEDDED, embedding[rows], view)  # while it is in the cache
    return embedding


def correlations(model: Model, views: Sequence[Matrix], graph: Graph) -> np.ndarray:
    """Each component's signed correlation along these links; 0 if it is constant on these rows."""
    # Column by column, as NumPy is slow to reduce over many short rows.
    embeddings = [np.asfortranarray(embed(model, x, d)) for d, x in enumerate(views)]
    for embedding, own in zip(embeddings, model.views, strict=True):
        embedding *= np.ptp(embedding, axis=0) > _ROUNDING * own.deviations
    return mean_correlations(link_products(graph, embeddings))


def predict(model: Model, x: Matrix, view: int, target: int) -> np.ndarray:
    """The least-squares estimate of the `target` row at the other end of a link from x.

    Where the two views had no links of their own, it goes through the common space.
    """
    embedding, regression = embed(model, x, view), model.predictors.get((view, target))
    if regression is None:
        regression = model.views[target].decoder
        if view != target:
            embedding = _standardised(model, embedding, view) * model.ranking.value.reliabilities
            embedding *= model.views[target].deviations
    # A column of ones adds the intercept with no further pass over the result.
    with_ones = np.column_stack([embedding, np.ones(len(embedding))])
    return with_ones @ np.vstack(regression)


def match(
    model: Model, queries: Matrix, candidates: Matrix, k: int, views: tuple[int, int]
) -> tuple[np.ndarray, np.ndarray]:
    """The indices and scores of each query's `k` best candidates, best first."""
    u = _standardised(model, embed(model, queries, views[0]), views[0])
    v = _standardised(model, embed(model, candidates, views[1]), views[1])
    prior, known = look_up(model.views[views[1]].priors, candidates)
    rho, rules = model.ranking.value
    rule = RULES[rules[views[1]]["fitted" if known.mean() >= 0.5 else "new"]]
    return top_inner_products(*rule(u, v, rho, prior), k)


def _standardised(model: Model, embedding: np.ndarray, view: int) -> np.ndarray:
    standard = embedding * divide_or_zero(1.0, model.views[view].deviations)
    _check_within(_MAX_DEVIATIONS, standard, view)
    return standard


def _check_within(limit: float, embedding: np.ndarray, view: int) -> None:
    # The sum of squares is the quick proof. NaN fails both.
    if not (np.vdot(embedding, embedding) <= limit**2 or np.abs(embedding).max() <= limit):
        raise OutOfReachError(
            f"View {view} has a row too far from the fitted ones to be placed. Check its units, "
            "and look for huge numbers that stand for missing cells."
        )
