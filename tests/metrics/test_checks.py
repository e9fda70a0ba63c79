import numpy as np
import pytest

from bnn_jax.metrics.matching import best_threshold, matching_scores, roc_auc
from bnn_jax.metrics.retrieval import recall_at_k


@pytest.mark.parametrize(
    "measure",
    [
        roc_auc,
        best_threshold,
        lambda true, false: matching_scores(true, false, 0.5),
        lambda a, b: recall_at_k(b[:, None], a[:, None]),
    ],
)
def test_nan_is_refused_rather_than_scored_as_perfect(measure):
    with pytest.raises(ValueError, match="NaN or infinite"):
        measure(np.array([0.1, 0.2]), np.full(2, np.nan))


def test_recall_needs_a_partner_for_each_query():
    with pytest.raises(ValueError, match="same rows"):
        recall_at_k(np.eye(3), np.eye(3)[:2])
