"""From the evidence to the log odds of a link, fitted on held-out pairs."""

from collections.abc import Sequence

import numpy as np
from sklearn.linear_model import LogisticRegression

from bnn_jax.estimators.network.evidence import aligned_terms
from bnn_jax.estimators.network.held_out import Grid
from bnn_jax.linalg.arrays import divide_or_zero

_PAIRS = 4000  # of each kind, from each grid


def calibrate(seed: int, grids: Sequence[Grid], rho: np.ndarray) -> np.ndarray:
    """A weight for each term and then an intercept, for as many linked pairs as unlinked ones.

    Linked pairs count by their weight. Together they count as many as the rows that they come
    from, so the fewer those are, the nearer to even the ridge keeps the odds.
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
    fitted = LogisticRegression(solver="newton-cholesky").fit((x - mean) * unit, y, count)
    slopes = fitted.coef_[0] * unit
    return np.r_[slopes, fitted.intercept_[0] - slopes @ mean]
