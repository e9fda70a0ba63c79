"""Do these two rows belong together? The measures of the bridge paper's Table 1."""

from typing import NamedTuple

import numpy as np
import numpy.typing as npt

from bnn_jax.metrics.checks import check_finite


class MatchingScores(NamedTuple):
    """Shares from 0 to 1."""

    accuracy: float
    precision: float
    recall: float
    f1: float


def bridge_distances(left: npt.ArrayLike, right: npt.ArrayLike) -> np.ndarray:
    """Eq. 1 between matching rows: (rows, n) twice, to (rows,)."""
    difference = np.subtract(left, right, dtype=np.float64)
    return np.linalg.norm(difference, axis=-1) / np.sqrt(difference.shape[-1])


def matching_scores(true: np.ndarray, false: np.ndarray, threshold: float) -> MatchingScores:
    """Scores the distances of true and of false pairs; a pair matches below `threshold`."""
    check_finite(true, false)
    hits, false_alarms = int(np.sum(true < threshold)), int(np.sum(false < threshold))
    return MatchingScores(
        accuracy=(hits + len(false) - false_alarms) / (len(true) + len(false)),
        precision=hits / max(hits + false_alarms, 1),
        recall=hits / len(true),
        f1=2 * hits / (len(true) + hits + false_alarms),
    )


def best_threshold(true: np.ndarray, false: np.ndarray) -> float:
    """The threshold of highest accuracy, midway between two distances. Give it validation rows."""
    check_finite(true, false)
    distances = np.unique(np.concatenate([true, false]))
    between = (distances[:-1] + distances[1:]) / 2
    candidates = np.concatenate([distances[:1], between, np.nextafter(distances[-1:], np.inf)])
    gain = np.searchsorted(np.sort(true), candidates) - np.searchsorted(np.sort(false), candidates)
    return float(candidates[gain.argmax()])


def roc_auc(true: np.ndarray, false: np.ndarray) -> float:
    """The chance that a true pair is closer than a false one; a tie counts half."""
    check_finite(true, false)
    ordered = np.sort(true)
    closer = np.searchsorted(ordered, false, "left") + np.searchsorted(ordered, false, "right")
    return float(closer.mean() / (2 * len(true)))


class PairDistances(NamedTuple):
    """Eq. 1 of the true pairs, row i with row i, and of twice as many false pairs."""

    true: np.ndarray
    false: np.ndarray


def pair_distances(left: np.ndarray, right: np.ndarray) -> PairDistances:
    i, j = false_pairs(len(left))
    return PairDistances(bridge_distances(left, right), bridge_distances(left[i], right[j]))


def false_pairs(n_rows: int) -> np.ndarray:
    """(2, 2 * n_rows): the same for every run and release, so that scores can be compared."""
    random = np.random.RandomState(0)
    left = random.randint(n_rows, size=2 * n_rows)
    return np.stack([left, (left + random.randint(1, n_rows, size=len(left))) % n_rows])
