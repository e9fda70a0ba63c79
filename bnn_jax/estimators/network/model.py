"""A fitted bridge network, and the calls that look at pairs of rows."""

from typing import NamedTuple

import numpy as np
import scipy.special

from bnn_jax.cdmca.model import Model, embed
from bnn_jax.cdmca.priors import look_up
from bnn_jax.estimators.network.encoder import Encoder
from bnn_jax.estimators.network.evidence import Points, Rho, aligned_terms, weighted_features
from bnn_jax.estimators.network.scaling import Scaling
from bnn_jax.linalg.arrays import Matrix, divide_or_zero
from bnn_jax.linalg.top_k import top_inner_products

_BLOCK_ROWS = 2**14


class Network(NamedTuple):
    encoders: list[Encoder]
    head: Model  # its means and weights are for the features; all else is for the columns
    linear: list[Scaling]  # for each view, from `linear_scalings`
    rho: Rho
    rankings: list[np.ndarray]  # for each view, from `ranking_weights`
    calibrations: dict[tuple[int, int], np.ndarray]  # for d <= e, from `calibrate`
    source: str  # of the components: one of `head.SOURCES`
    objective: str
    epochs: int


def match(
    network: Network, queries: Matrix, candidates: Matrix, k: int, views: tuple[int, int]
) -> tuple[np.ndarray, np.ndarray]:
    """Each query's `k` best candidates and their scores. Candidates are embedded block by block."""
    d, e = views
    u, rho = _points(network, queries, d), network.rho
    prior, known = look_up(network.head.views[e].priors, candidates)
    weights = network.rankings[e][int(known.mean() >= 0.5)]
    best, scores = np.empty((queries.shape[0], 0), np.int64), np.empty((queries.shape[0], 0))
    for rows in _blocks(candidates):
        v = _points(network, candidates[rows], e)
        found, values = top_inner_products(*weighted_features(u, v, rho, prior[rows], weights), k)
        best, scores = np.hstack([best, rows.start + found]), np.hstack([scores, values])
        order = np.lexsort((best, -scores))[:, :k]
        best, scores = (np.take_along_axis(x, order, 1) for x in (best, scores))
    return best, scores


def probability(
    network: Network, x: Matrix, y: Matrix, views: tuple[int, int], prior: float
) -> np.ndarray:
    """The chance that row i of x and row i of y are linked, if a share `prior` of pairs is."""
    d, e = views
    weights = network.calibrations.get((min(views), max(views)))
    if weights is None:
        raise ValueError(
            f"No linked and unlinked pairs between view {d} and view {e} could be held out, so "
            "there is nothing to calibrate on. Fit with more such links, or call match."
        )
    rho = network.rho
    evidence = [
        aligned_terms(_points(network, x[rows], d), _points(network, y[rows], e), rho)
        for rows in _blocks(x)
    ]
    log_odds = np.concatenate(evidence) @ weights[:-1] + weights[-1]
    return scipy.special.expit(log_odds + scipy.special.logit(prior))


def _points(network: Network, values: Matrix, view: int) -> Points:
    encoder, deviations = network.encoders[view], network.head.views[view].deviations
    features = encoder.features(values)
    components = divide_or_zero(embed(network.head, features, view), deviations)
    return encoder.points(features, components, network.linear[view])


def _blocks(values: Matrix) -> list[slice]:
    return [slice(start, start + _BLOCK_ROWS) for start in range(0, values.shape[0], _BLOCK_ROWS)]
