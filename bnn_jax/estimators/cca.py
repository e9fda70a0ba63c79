"""Canonical correlation analysis of two or more row-aligned views."""

from sklearn.base import BaseEstimator

from bnn_jax.estimators.plain import PlainCCA


class CCA(PlainCCA, BaseEstimator):
    """Two or more views, row i with row i. It is `CDMCA` without locality.

    Args:
        n_components: K, the size of the common space.
        shrinkage: "auto", 0 (plain CCA) to 1 (PLS), or one value per view. A covariance C becomes
            (1 - s) C + s mean(diag C) I. "auto" is 0 with ten rows per column or more, and is
            cross-validated elsewhere.
        scale: columns are divided by their "range" or "std", or left as they are (None).
        n_folds: for cross-validation.
        seed: for folds, samples and permutations.
    """
