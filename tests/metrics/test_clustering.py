import numpy as np
from sklearn.cluster import AgglomerativeClustering
from sklearn.metrics import normalized_mutual_info_score

from bnn_jax.metrics.clustering import neighbour_accuracy, ward_nmi


def test_ward_nmi_equals_scikit_learn():
    classes = np.arange(31) % 4 * 7
    points = np.random.default_rng(0).normal(classes[:, None] / 5, size=(6, 31, 2))
    found = [AgglomerativeClustering(4).fit_predict(rows) for rows in points]
    expected = [normalized_mutual_info_score(classes, labels) for labels in found]
    np.testing.assert_allclose(ward_nmi(points, classes), expected)


def test_neighbour_accuracy():
    known, new = np.array([[0], [10]]), np.array([[1], [4], [6], [9]])
    assert neighbour_accuracy(known, ["a", "b"], new, ["a", "b", "b", "b"]) == 0.75
