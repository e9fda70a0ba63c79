"""The work that both sides of the deep CCA benchmarks do."""

from collections.abc import Callable, Sequence

import numpy as np

from bnn_jax.metrics.correlation import held_out_correlations

HIDDEN_UNITS, N_COMPONENTS = (512, 512), 50
_CCA_ROWS = 10_000

Embed = Callable[[Sequence[np.ndarray]], Sequence[np.ndarray]]


def total_correlation(embed: Embed, fit: Sequence[np.ndarray], rows: Sequence[np.ndarray]) -> float:
    """On `rows`, of CCA fitted on some training rows' embeddings."""
    return float(held_out_correlations(*embed([v[:_CCA_ROWS] for v in fit]), *embed(rows)).sum())
