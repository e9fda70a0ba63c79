"""From the evidence to the log odds of a link, fitted on held-out pairs."""

from collections.abc import Sequence

import numpy as np
import scipy.optimize
import scipy.special

from bnn_jax.estimators.network.evidence import Rho, aligned_terms, ridges
from bnn_jax.estimators.network.held_out import Grid
from bnn_jax.linalg.arrays import divide_or_zero

_PAIRS = 4000  # of each kind, from each grid
_RIDGE = 0.3
# What chance alone gains. The same rows set the weights and rho, and chose the epoch and source.
_DEGREES_OF_FREEDOM = 9


def calibrate(seed: int, grids: Sequence[Grid], rho: Rho) -> np.ndarray:
    """A weight for each term and then an intercept, for as many linked pairs as unlinked ones.

    Linked pairs count by their weight. Together they count as many as the rows that they come
    from, so the fewer those are, the nearer to even the odds stay.
    """
    rng, evidence, labels, counts = np.random.default_rng(seed), [], [], []
    for grid in grids:
        is_link = grid.weights > 0
        n_rows = max(np.count_nonzero(is_link.any(axis=axis)) for axis in (0, 1))
        for label, weights in enumerate([grid.weights == 0, grid.weights * is_link]):
            cells = np.flatnonzero(weights)
            cells = rng.choice(cells, min(len(cells), _PAIRS), replace=False)
            left, right = np.divmod(cells, weights.shape[1])
            u, v = grid.points[0].take(left), grid.points[1].take(right)
            evidence.append(aligned_terms(u, v, rho))
            labels.append(np.full(len(cells), label))
            counts.append(n_rows * weights[left, right] / weights[left, right].sum())
    x, y, count = map(np.concatenate, (evidence, labels, counts))
    mean = np.average(x, 0, count)
    unit = divide_or_zero(1.0, np.sqrt(np.average((x - mean) ** 2, 0, count)))
    weights = _shrunk_logistic((x - mean) * unit, y, count, _RIDGE * ridges(unit))
    slopes = weights[:-1] * unit
    return np.r_[slopes, weights[-1] - slopes @ mean]


def _shrunk_logistic(
    x: np.ndarray, y: np.ndarray, count: np.ndarray, ridge: np.ndarray
) -> np.ndarray:
    """Non-negative slopes and an intercept, less the share of their fit that chance explains."""
    bounds = [(0, None)] * len(ridge) + [(None, None)]
    x, ridge = np.c_[x, np.ones(len(x))], np.r_[ridge, 0]

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        log_odds = x @ weights
        value = count @ (np.logaddexp(0, log_odds) - y * log_odds) + ridge @ weights**2 / 2
        return value, (count * (scipy.special.expit(log_odds) - y)) @ x + ridge * weights

    found = scipy.optimize.minimize(loss, np.zeros(len(ridge)), jac=True, bounds=bounds)
    # Twice the usual statistic: unlinked pairs are so many that only the linked ones add noise.
    chi_squared = 4 * (count.sum() * np.log(2) - found.fun)
    return found.x * (1 - _DEGREES_OF_FREEDOM / max(chi_squared, _DEGREES_OF_FREEDOM))
