"""Canonical correlation analysis of two or more row-aligned views."""

from collections.abc import Callable
from typing import Any

from bnn_jax.cdmca.settings import Settings
from bnn_jax.estimators.inputs import Inputs, view_list
from bnn_jax.estimators.linear import LinearEstimator
from bnn_jax.estimators.values import checked_values
from bnn_jax.linalg.arrays import Matrix


class CCA(LinearEstimator):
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

    _kind = "CCA"

    def __init__(
        self,
        n_components: int = 2,
        shrinkage: Any = "auto",
        *,
        scale: str | None = "range",
        n_folds: int = 5,
        seed: int = 0,
    ) -> None:
        self.n_components = n_components
        self.shrinkage = shrinkage
        self.scale = scale
        self.n_folds = n_folds
        self.seed = seed

    def _settings(self) -> Settings:
        return Settings(
            self.n_components,
            self.shrinkage,
            None,
            scale=self.scale,
            n_folds=self.n_folds,
            seed=self.seed,
        )

    def _inputs(
        self, views: Any, links: Any, groups: Any, read: Callable[..., Matrix] = checked_values
    ) -> Inputs:
        if len(view_list(views)) < 2:
            raise ValueError(
                "CCA needs two or more views, but got one. In a scikit-learn search, pass "
                "AlignedViews([x, y]), so that it splits the rows and not the list of views."
            )
        return super()._inputs(views, links, groups, read)
