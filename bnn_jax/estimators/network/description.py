"""How the components relate to the views' own columns: loadings and regressions."""

from collections.abc import Callable, Sequence

import numpy as np

from bnn_jax.cdmca.model import Regression, ViewModel
from bnn_jax.cdmca.priors import fitted_priors
from bnn_jax.estimators.network.head import Head
from bnn_jax.linalg.arrays import Matrix, divide_or_zero
from bnn_jax.linalg.moments import column_moments, cross_products
from bnn_jax.linalg.table import Table
from bnn_jax.links import Graph, Weights
from bnn_jax.links.composite import Sum


def view_model(values: Matrix, head: Head, embedding: np.ndarray, degrees: np.ndarray) -> ViewModel:
    table, shares = Table.by_range(values), degrees / degrees.sum()
    weighted = shares[:, None] * embedding
    covariance = cross_products(table, Table.plain(weighted))
    scales = np.outer(np.sqrt(column_moments(table, degrees)[1]), head.deviations)
    loadings = divide_or_zero(covariance, scales).clip(-1, 1)
    decoder = _regression(embedding, shares, table, shares, lambda z: shares[:, None] * z)
    return ViewModel(*head, loadings, decoder, fitted_priors(values, degrees))


def predictors(
    views: Sequence[Matrix], embeddings: Sequence[np.ndarray], graph: Graph
) -> dict[tuple[int, int], Regression]:
    """From view d's embedding to view e's columns, along their links, in both directions."""
    directed: dict[tuple[int, int], Weights] = {}
    for (d, e), links in graph.items():
        directed[e, d] = links.transpose()
        directed[d, e] = Sum((links, links.transpose())) if d == e else links
    tables = [Table.by_range(values) for values in views]
    return {
        (d, e): _regression(
            embeddings[d],
            links.degrees(),
            tables[e],
            links.transpose().degrees(),
            links.transpose().multiply,
        )
        for (d, e), links in directed.items()
    }


def _regression(
    embedding: np.ndarray,
    own_degrees: np.ndarray,
    target: Table,
    target_degrees: np.ndarray,
    carry: Callable[[np.ndarray], np.ndarray],
) -> Regression:
    """Weighted least squares. `carry` sums rows of the embedding at the target's rows."""
    mean = np.average(embedding, 0, own_degrees)
    unit = divide_or_zero(1.0, embedding.std(axis=0))
    centred = (embedding - mean) * unit
    inverse = np.linalg.pinv(centred.T @ (own_degrees[:, None] * centred), 1e-10, hermitian=True)
    slopes = unit[:, None] * inverse @ cross_products(target, Table.plain(carry(centred))).T
    intercept = column_moments(target, target_degrees)[0] - mean @ slopes
    return Regression(
        divide_or_zero(slopes, target.gain), target.shift + divide_or_zero(intercept, target.gain)
    )
