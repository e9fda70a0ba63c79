"""How well an embedding's clusters and neighbours agree with known classes."""

import numpy as np
import scipy.cluster.hierarchy
import scipy.special
from sklearn.neighbors import KNeighborsClassifier


def ward_nmi(points: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """The NMI of Ward's hierarchical clustering, cut at the true number of classes.

    `points` is (repeats, rows, K) and the result (repeats,). Larger is better, and 1 is perfect.
    """
    codes = np.unique(classes, return_inverse=True)[1]
    one_hot = np.eye(codes.max() + 1)
    trees = (scipy.cluster.hierarchy.ward(rows) for rows in points)
    found = np.array([scipy.cluster.hierarchy.fcluster(t, len(one_hot), "maxclust") for t in trees])
    # All repeats at once: scikit-learn's NMI takes ten times as long as the clustering itself.
    joint = one_hot[found - 1].swapaxes(1, 2) @ one_hot[codes] / len(codes)
    apart = sum(scipy.special.entr(joint.sum(axis)).sum(axis=1) for axis in (1, 2))
    return 2 * (apart - scipy.special.entr(joint).sum(axis=(1, 2))) / apart


def neighbour_accuracy(
    known: np.ndarray, known_classes: np.ndarray, new: np.ndarray, new_classes: np.ndarray
) -> float:
    """The share of new rows whose nearest known row is of their class."""
    return float(KNeighborsClassifier(1).fit(known, known_classes).score(new, new_classes))
