"""The evidence that two rows are linked: a few terms, each an inner product of their features.

Held-out rows decide how much each term counts, in `match` and in `probability`.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from bnn_jax.cdmca.ranking import RULES, Features

# Model files hold one weight for each, in this order.
_RULES = ("cosine", "sharp_cosine", "gaussian", "expansion")
TERMS = (*_RULES, "tower_cosine", "log_prior", "closed_form_gaussian")


class Points(NamedTuple):
    """Some rows of one view."""

    components: np.ndarray  # (rows, K), at unit variance
    outputs: np.ndarray  # (rows, n) from the tower; n is 0 if there is none
    linear: np.ndarray  # the closed form's components, where they are not `components`

    def take(self, rows: np.ndarray) -> "Points":
        return Points(*(own[rows] for own in self))


class Rho(NamedTuple):
    """The held-out correlations of the `Points`' two sets of components."""

    components: np.ndarray
    linear: np.ndarray


def terms(u: Points, v: Points, rho: Rho, prior: np.ndarray) -> Iterator[Features]:
    """For each of TERMS, the features of the rows `u` and of the candidates `v`."""
    for name in _RULES:
        yield RULES[name](u.components, v.components, rho.components, prior)
    yield RULES["cosine"](u.outputs, v.outputs, np.ones(1), prior)
    yield np.ones((len(u.outputs), 1)), np.log(prior)[:, None]
    yield RULES["gaussian"](u.linear, v.linear, rho.linear, np.ones(len(prior)))


def aligned_terms(u: Points, v: Points, rho: Rho) -> np.ndarray:
    """(rows, TERMS) for row i against row i. It does not matter which side is which."""
    pairs = terms(u, v, rho, np.ones(len(v.outputs)))
    return np.stack([np.einsum("ik,ik->i", *pair) for pair in pairs], axis=1)


def ridges(unit: np.ndarray) -> np.ndarray:
    """Relative penalties on the weights of terms that were multiplied by `unit` to standardise.

    A term that spreads widely is a log likelihood ratio already, and a weight of 1 is no excess.
    """
    return np.where(unit > 0, np.minimum(unit, 1) ** 2, 1)


def weighted_features(
    u: Points, v: Points, rho: Rho, prior: np.ndarray, weights: np.ndarray
) -> Features:
    """Features whose inner product is the weighted sum of the terms."""
    used = [(w * a, b) for w, (a, b) in zip(weights, terms(u, v, rho, prior), strict=True) if w]
    return np.hstack([a for a, _ in used]), np.hstack([b for _, b in used])
