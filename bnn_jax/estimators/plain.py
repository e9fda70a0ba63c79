"""`CCA` and `CDMCA` without scikit-learn's base class, which takes longer to import than a whole
command takes to run."""

import dataclasses
from collections.abc import Callable
from typing import Any

from bnn_jax.cdmca.settings import Locality, Settings
from bnn_jax.estimators.inputs import Inputs, view_list
from bnn_jax.estimators.linear import LinearEstimator
from bnn_jax.estimators.values import checked_values
from bnn_jax.linalg.arrays import Matrix


class PlainCCA(LinearEstimator):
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


class PlainCDMCA(LinearEstimator):
    _kind = "CDMCA"

    def __init__(
        self,
        n_components: int = 2,
        shrinkage: Any = "auto",
        locality: Locality = "auto",
        *,
        weighting: str = "cdmca",
        constraint: str = "auto",
        scale: str | None = "range",
        bandwidth: Any = "auto",
        n_folds: int = 5,
        holdout: str = "rows",
        seed: int = 0,
    ) -> None:
        self.n_components = n_components
        self.shrinkage = shrinkage
        self.locality = locality
        self.weighting = weighting
        self.constraint = constraint
        self.scale = scale
        self.bandwidth = bandwidth
        self.n_folds = n_folds
        self.holdout = holdout
        self.seed = seed

    def _settings(self) -> Settings:
        return Settings(**{f.name: getattr(self, f.name) for f in dataclasses.fields(Settings)})


PLAIN: dict[str, type[LinearEstimator]] = {"CCA": PlainCCA, "CDMCA": PlainCDMCA}
