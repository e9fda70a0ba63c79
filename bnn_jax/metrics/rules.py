"""Three ways to compare two embeddings, each as a space in which Eq. 1 does the comparing."""

from collections.abc import Callable, Sequence
from typing import Literal

import numpy as np

from bnn_jax.linalg.arrays import divide_or_zero
from bnn_jax.metrics.correlation import fit_canonical

Rule = Literal["distance", "cosine", "canonical"]
RULE_NAMES: dict[Rule, str] = {
    "distance": "Eq. 1",
    "cosine": "cosine",
    "canonical": "cosine in CCA coordinates, weighted by rho squared",
}
Space = Callable[[Sequence[np.ndarray]], list[np.ndarray]]


def rule_space(rule: Rule, train: Sequence[np.ndarray]) -> Space:
    """Maps both views' embeddings. Under a cosine rule, Eq. 1 becomes sqrt((1 - cosine) / 2)."""
    if rule == "distance":
        return list
    if rule == "cosine":
        return lambda views: [_on_sphere(rows) for rows in views]
    cca = fit_canonical(*train)
    return lambda views: [_on_sphere(rows * cca.correlations**2) for rows in cca.project(*views)]


def _on_sphere(rows: np.ndarray) -> np.ndarray:
    lengths = np.linalg.norm(rows, axis=1, keepdims=True)
    return divide_or_zero(rows * np.sqrt(rows.shape[1] / 4), lengths)
