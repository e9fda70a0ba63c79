"""Held-out rows as a model that has not seen them places them."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from sklearn.isotonic import isotonic_regression

from bnn_jax.cdmca.correlations import held_out_products, mean_correlations, pool
from bnn_jax.cdmca.priors import degree_prior
from bnn_jax.cdmca.ranking import MIN_RELIABILITY
from bnn_jax.estimators.network.evidence import Points
from bnn_jax.links import Graph
from bnn_jax.links.splits import sample_part

_SAMPLE_ROWS = 1000
_CLEAR_LEAD = 2  # standard errors, roughly
_LEADING_SHARE = 0.9


class HeldOut(NamedTuple):
    """One fold."""

    points: list[Points]
    graph: Graph
    seen_degrees: list[np.ndarray]  # of these rows, without the links that are held out


class Grid(NamedTuple):
    """Rows of view `views[0]` against rows of view `views[1]`."""

    views: tuple[int, int]
    points: tuple[Points, Points]
    priors: tuple[np.ndarray, np.ndarray]
    weights: np.ndarray  # of the links: 0 for none, and -1 for a row against itself

    def transpose(self) -> "Grid":
        return Grid(self.views[::-1], self.points[::-1], self.priors[::-1], self.weights.T)


def correlations(folds: Sequence[HeldOut]) -> np.ndarray:
    products = [held_out_products(f.graph, [p.components for p in f.points]) for f in folds]
    return mean_correlations(pool(products))


def strength(rho: np.ndarray) -> float:
    """The signed squares of the correlations, so that components of noise have little say."""
    return float(rho @ np.abs(rho))


def best_source(tried: Mapping[str, HeldOut]) -> str:
    """The closed form stays unless another source is clearly stronger, and starts as strongly."""
    rho = {source: correlations([fold]) for source, fold in tried.items()}
    linear = rho.pop("closed_form")
    n_rows = max(np.count_nonzero(own.degrees()) for own in tried["closed_form"].graph.values())
    error = _CLEAR_LEAD / np.sqrt(n_rows)  # of one correlation
    n_real = np.count_nonzero(reliabilities(linear) > error)
    merits = {"closed_form": strength(linear)}
    for source, own in rho.items():
        # Towers that learnt few rows by heart put components of noise ahead of the real ones.
        starts_well = strength(own[:n_real]) >= _LEADING_SHARE * strength(linear[:n_real])
        noise = np.sqrt(3 * np.count_nonzero(own)) / n_rows  # in the strength of unrelated rows
        if starts_well and strength(own) > strength(linear) + _CLEAR_LEAD * noise:
            # Dropping the closed form altogether is the riskier choice.
            merits[source] = strength(own) - (source == "towers") * error * abs(strength(own))
    return max(merits, key=merits.__getitem__)


def reliabilities(rho: np.ndarray) -> np.ndarray:
    """The rho of the ranking rules. Made to fall, it also holds for a fit to other rows."""
    return isotonic_regression(rho, y_min=MIN_RELIABILITY, increasing=False)


def grids(seed: int, folds: Sequence[HeldOut]) -> Iterator[Grid]:
    """A sample of each fold's rows, for each linked pair of views."""
    for fold in folds:
        n_rows = [len(degrees) for degrees in fold.seen_degrees]
        size = int(_SAMPLE_ROWS / np.sqrt(len(fold.graph)))
        for (d, e), links in fold.graph.items():
            rows, graph = sample_part(seed, {(d, e): links}, n_rows, size)
            if not graph:
                continue
            weights = graph[d, e].multiply(np.eye(len(rows[e])))
            if d == e:
                weights = weights + weights.T
                np.fill_diagonal(weights, -1)
            u, v = (fold.points[view].take(rows[view]) for view in (d, e))
            left, right = (degree_prior(fold.seen_degrees[view])[rows[view]] for view in (d, e))
            if (weights > 0).any() and (weights == 0).any():
                yield Grid((d, e), (u, v), (left, right), weights)
