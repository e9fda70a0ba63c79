"""What `CCA` and `CDMCA` share: the estimator's calls, on `bnn_jax.cdmca`."""

import abc
from collections.abc import Callable
from typing import Any, Self

import numpy as np

from bnn_jax.cdmca import fitting, model
from bnn_jax.cdmca.dataset import prepared
from bnn_jax.cdmca.permutation import permutation_test
from bnn_jax.cdmca.selection import cross_validate
from bnn_jax.cdmca.settings import Settings, check_count
from bnn_jax.estimators import linear_file
from bnn_jax.estimators.base import Estimator
from bnn_jax.estimators.inputs import Inputs, checked_inputs, view_list
from bnn_jax.estimators.model_file import ModelFile
from bnn_jax.estimators.values import checked_values, column_names
from bnn_jax.linalg.arrays import Matrix
from bnn_jax.links import Graph


class LinearEstimator(Estimator):
    """docs/estimators.md describes the arguments and the learned attributes."""

    _checks_cells_late = True

    @abc.abstractmethod
    def _settings(self) -> Settings: ...

    def _inputs(
        self, views: Any, links: Any, groups: Any, read: Callable[..., Matrix] = checked_values
    ) -> Inputs:
        return checked_inputs(views, links, groups, read)

    def fit(self, views: Any, links: Any = None, groups: Any = None) -> Self:
        """Learns the common space. `groups` keeps related rows together in every split."""
        fitted = fitting.fit(self._settings(), *self._inputs(views, links, groups))
        return self._adopt(fitted, [column_names(view) for view in view_list(views)])

    def cross_validate(self, views: Any, links: Any = None, groups: Any = None) -> np.ndarray:
        """Each component's held-out correlation: the figure to report. Needs no earlier `fit`."""
        settings = self._settings()
        with prepared(settings, *self._inputs(views, links, groups)) as (data, _):
            return cross_validate(settings, data)

    def permutation_test(
        self, views: Any, links: Any = None, groups: Any = None, n_permutations: int = 199
    ) -> np.ndarray:
        """A stepwise p-value for each component. Needs no earlier `fit`."""
        check_count("n_permutations", n_permutations, 1)
        settings = self._settings()
        with prepared(settings, *self._inputs(views, links, groups)) as (data, _):
            return permutation_test(settings, data, n_permutations)

    @property
    def ranking_rules_(self) -> list[dict[str, str]]:
        return self.model_.ranking.value.rules

    @classmethod
    def from_model_file(cls, file: ModelFile) -> Self:
        fitted = linear_file.decode(file.header, file.arrays)
        return cls(**file.header["params"])._adopt(fitted, file.header["column_names"])

    def _adopt(self, fitted: model.Model, names: list[list[str] | None]) -> Self:
        self.means_ = [view.mean for view in fitted.views]
        self.weights_ = [view.weights for view in fitted.views]
        self.eigenvalues_, self.shrinkage_ = fitted.eigenvalues, fitted.shrinkage
        return super()._adopt(fitted, names)

    def _encode(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        return linear_file.encode(self.model_)

    def _match(
        self, queries: Matrix, candidates: Matrix, k: int, views: tuple[int, int]
    ) -> tuple[np.ndarray, np.ndarray]:
        return model.match(self.model_, queries, candidates, k, views)

    def _scored(self, views: list[Any], links: Any) -> tuple[list[Matrix], Graph]:
        inputs, settings = self._inputs(views, links, None, self._read), self._settings()
        if settings.weighting != "lpp":
            return inputs.views, inputs.graph
        for d, view in enumerate(views):
            checked_values(view, d)
        with prepared(settings, *inputs) as (data, _):
            return inputs.views, data.graph
