"""Does a classifier trained on one view work on the other? The bridge paper's Table 3."""

import warnings
from collections.abc import Sequence

import joblib
import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import StratifiedKFold
from sklearn.svm import LinearSVC

N_FOLDS = 5


class TooFewLabelsError(ValueError):
    """The rows cannot be dealt into folds that each hold two labels."""


def transfer_accuracies(embeddings: Sequence[np.ndarray], labels: np.ndarray) -> np.ndarray:
    """[d, e]: the accuracy on view e of a default linear SVM trained on view d, over five folds.

    Rows are aligned, and no view of a held-out row is trained on. The diagonal is single-view.
    """
    check_labels(labels)

    def hits(trained_on: np.ndarray, train: np.ndarray, test: np.ndarray) -> list[int]:
        svm = LinearSVC(random_state=0).fit(trained_on[train], labels[train])
        return [int(np.sum(svm.predict(view[test]) == labels[test])) for view in embeddings]

    with warnings.catch_warnings():
        # The protocol fixes the SVM's settings, and a rare label just misses some folds.
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.filterwarnings("ignore", "The least populated class")
        folds = list(StratifiedKFold(N_FOLDS).split(labels, labels))
        counts = joblib.Parallel(-1, prefer="threads")(
            joblib.delayed(hits)(view, *fold) for view in embeddings for fold in folds
        )
    return np.reshape(counts, (len(embeddings), N_FOLDS, -1)).sum(axis=1) / len(labels)


def check_labels(labels: np.ndarray | None) -> np.ndarray:
    if labels is None or np.sum(np.unique_counts(labels).counts >= N_FOLDS) < 2:
        raise TooFewLabelsError(
            f"Transfer needs labels, of which two or more have at least {N_FOLDS} scored rows."
        )
    return labels
