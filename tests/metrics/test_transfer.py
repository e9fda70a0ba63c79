import numpy as np
import pytest
import scipy.linalg
from scipy.spatial.distance import cdist
from sklearn.model_selection import cross_val_score
from sklearn.svm import LinearSVC

from bnn_jax.metrics.matching import bridge_distances
from bnn_jax.metrics.rules import rule_space
from bnn_jax.metrics.transfer import transfer_accuracies

RNG = np.random.default_rng(0)
LABELS = np.arange(150) // 50
CLEAN, NOISY = (np.eye(3)[LABELS] + noise * RNG.normal(size=(150, 3)) for noise in (0.05, 0.6))


def test_single_view_is_scikit_learns_and_rows_are_the_view_trained_on():
    accuracies = transfer_accuracies([CLEAN, NOISY], LABELS)
    assert accuracies[1, 1] == pytest.approx(cross_val_score(LinearSVC(), NOISY, LABELS).mean())
    assert accuracies[0, 1] < 0.9 < accuracies[1, 0]


def test_no_view_of_a_scored_row_is_trained_on():
    memorable = RNG.normal(size=(150, 400))
    assert transfer_accuracies([memorable, memorable], LABELS).max() < 0.5


def test_the_cosine_rule_is_scipys():
    distances = bridge_distances(*rule_space("cosine", [])([CLEAN, NOISY]))
    np.testing.assert_allclose(2 * distances**2, cdist(CLEAN, NOISY, "cosine").diagonal())


def test_the_canonical_rule_weights_unit_components_by_rho_squared():
    h = scipy.linalg.hadamard(8)[:, 1:].astype(float)
    x, y = h[:, :2], h[:, :2] * [0.8, 0.6] + h[:, 2:4] * [0.6, 0.8]
    mixed = [x @ [[2, 1], [0, 3]] + 5, y @ [[0, -1], [4, 1]]]
    expected = cdist(x * [0.64, 0.36], y * [0.64, 0.36], "cosine").diagonal()
    distances = bridge_distances(*rule_space("canonical", mixed)(mixed))
    np.testing.assert_allclose(2 * distances**2, expected, atol=1e-12)
