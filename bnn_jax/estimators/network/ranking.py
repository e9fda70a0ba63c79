"""The weights of the evidence under which held-out rows best pick out their partners."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy.optimize

from bnn_jax.estimators.network.evidence import TERMS, Rho, ridges, terms
from bnn_jax.estimators.network.held_out import Grid
from bnn_jax.linalg.arrays import divide_or_zero

_CELLS = 400_000  # queries times candidates, in one fit
_RIDGE = 0.1  # against one query's log-likelihood, so that a handful of them gives finite weights
_COSINE = np.eye(len(TERMS))[TERMS.index("cosine")]


class _Task(NamedTuple):
    terms: np.ndarray  # (TERMS, queries, candidates)
    targets: np.ndarray  # (queries, candidates): shares of each query's links
    barred: np.ndarray  # a query against itself


def ranking_weights(grids: Sequence[Grid], rho: Rho, view: int) -> np.ndarray:
    """(2, TERMS), for new and for fitted candidates of `view`. Only the latter have priors."""
    own = [grid for grid in grids if grid.views[1] == view]
    own += [grid.transpose() for grid in grids if grid.views[0] == view != grid.views[1]]
    if not own:
        return np.stack([_COSINE, _COSINE])
    new = _fit([_task(grid, rho, False, _CELLS // len(own)) for grid in own])
    if not any(np.ptp(grid.priors[1]) for grid in own):
        return np.stack([new, new])
    return np.stack([new, _fit([_task(grid, rho, True, _CELLS // len(own)) for grid in own])])


def _task(grid: Grid, rho: Rho, with_prior: bool, n_cells: int) -> _Task:
    (u, v), prior = grid.points, grid.priors[1]
    asked = np.flatnonzero((grid.weights > 0).any(axis=1))
    asked = asked[:: -(-len(asked) * len(prior) // n_cells)]
    pairs = terms(u.take(asked), v, rho, prior if with_prior else np.ones(len(prior)))
    scores = np.stack([a @ (b - b.mean(axis=0)).T for a, b in pairs], dtype=np.float32)
    links = grid.weights[asked].clip(0).astype(np.float32)
    return _Task(scores, links / links.sum(axis=1, keepdims=True), grid.weights[asked] < 0)


def _fit(tasks: Sequence[_Task]) -> np.ndarray:
    """Non-negative weights that maximise the likelihood of a softmax over the candidates."""
    unit = divide_or_zero(1.0, np.mean([task.terms.std(axis=(1, 2)) for task in tasks], axis=0))
    n_queries = sum(len(task.targets) for task in tasks)
    observed = sum(np.tensordot(task.terms, task.targets) for task in tasks) * unit
    ridge = _RIDGE * ridges(unit)

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        value = (ridge / 2 * weights - observed) @ weights
        gradient = ridge * weights - observed
        for task in tasks:
            scores = np.tensordot((weights * unit).astype(np.float32), task.terms, 1)
            scores[task.barred] = -np.inf
            top = scores.max(axis=1, keepdims=True)
            odds = np.exp(np.maximum(scores - top, -50))  # denormal numbers are slow
            totals = odds.sum(axis=1, keepdims=True)
            value += np.sum(top + np.log(totals), dtype=float)
            gradient += np.tensordot(task.terms, odds / totals) * unit
        return value / n_queries, gradient / n_queries

    start, bounds = np.zeros(len(TERMS)), [(0, None)] * len(TERMS)
    found = scipy.optimize.minimize(loss, start, jac=True, bounds=bounds, options={"ftol": 1e-5})
    weights = found.x * unit
    return weights if weights.any() else _COSINE
