"""Rules for ranking candidates against a query. Each is an inner product of features.

u and v are the query's and the candidate's embeddings at unit variance, rho the components'
correlations, and the prior is proportional to a candidate's chance of being linked at all.
"""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from bnn_jax.linalg.arrays import divide_or_zero

Features: TypeAlias = tuple[np.ndarray, np.ndarray]
Rule: TypeAlias = Callable[[np.ndarray, np.ndarray, np.ndarray, np.ndarray], Features]

MIN_RELIABILITY = 0.01  # so that ranking still means something where nothing validated
_MAX_CORRELATION = 0.999


def cosine(u: np.ndarray, v: np.ndarray, rho: np.ndarray, prior: np.ndarray) -> Features:
    """The cosine of the rho-weighted embeddings."""
    return _unit_rows(u * rho), _unit_rows(v * rho)


def expansion(u: np.ndarray, v: np.ndarray, rho: np.ndarray, prior: np.ndarray) -> Features:
    """prior (1 + sum_k rho_k u_k v_k): the chance of a link, in its leading canonical terms."""
    return np.column_stack([np.ones(len(u)), u * rho]), np.column_stack([prior, prior[:, None] * v])


def gaussian(u: np.ndarray, v: np.ndarray, rho: np.ndarray, prior: np.ndarray) -> Features:
    """log prior + log p(u, v) / p(u) p(v), were each component's two ends jointly normal."""
    rho = np.minimum(rho, _MAX_CORRELATION)
    gain = rho / (1 - rho**2)
    own_u = -(u**2 @ (gain * rho) + np.log1p(-(rho**2)).sum()) / 2
    own_v = np.log(prior) - v**2 @ (gain * rho) / 2
    queries = np.column_stack([u * gain, own_u, np.ones(len(u))])
    return queries, np.column_stack([v, np.ones(len(v)), own_v])


def sharp_cosine(u: np.ndarray, v: np.ndarray, rho: np.ndarray, prior: np.ndarray) -> Features:
    """The cosine with components weighted as in `gaussian`, which favours the surest ones."""
    rho = np.minimum(rho, _MAX_CORRELATION)
    return cosine(u, v, np.sqrt(rho / (1 - rho**2)), prior)


# Model files name these rules, so a name keeps its meaning. The first wins a tie.
RULES: dict[str, Rule] = {
    "cosine": cosine,
    "sharp_cosine": sharp_cosine,
    "gaussian": gaussian,
    "expansion": expansion,
}


def _unit_rows(x: np.ndarray) -> np.ndarray:
    return divide_or_zero(x, np.sqrt(np.einsum("nk,nk->n", x, x))[:, None])
