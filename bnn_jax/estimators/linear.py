"""What `CCA` and `CDMCA` share: a scikit-learn shell around `bnn_jax.cdmca`."""

import abc
import numbers
import os
from collections.abc import Callable
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from bnn_jax.cdmca import fitting, model
from bnn_jax.cdmca.dataset import prepared
from bnn_jax.cdmca.permutation import permutation_test
from bnn_jax.cdmca.selection import cross_validate
from bnn_jax.cdmca.settings import Settings, check_count
from bnn_jax.estimators import linear_file
from bnn_jax.estimators.inputs import Inputs, checked_inputs, view_list
from bnn_jax.estimators.loadings import Loadings
from bnn_jax.estimators.model_file import ModelFile, write_model_file
from bnn_jax.estimators.values import checked_values, column_names, fitted_columns
from bnn_jax.linalg.arrays import Matrix


class LinearEstimator(BaseEstimator, abc.ABC):
    """docs/estimators.md describes the arguments and the learned attributes."""

    _kind: ClassVar[str]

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

    def fit_transform(self, views: Any, links: Any = None, groups: Any = None) -> list[np.ndarray]:
        return self.fit(views, links, groups).transform(views)

    def transform(self, views: Any, view: int | None = None) -> Any:
        """A list of embeddings, (rows, K) each; or with `view`, that view's embedding alone."""
        if view is not None:
            values = self._read(views, view)
            return model.embed(self.model_, values, view)
        return [self.transform(x, view=d) for d, x in enumerate(self._all_views(views))]

    def correlations(self, views: Any, links: Any = None) -> np.ndarray:
        """Each fitted component's signed correlation on these rows. Nothing is refitted."""
        inputs = self._inputs(self._all_views(views), links, None, self._read)
        graph, settings = inputs.graph, self._settings()
        if settings.weighting == "lpp":
            with prepared(settings, *inputs) as (data, _):
                graph = data.graph
        return model.correlations(self.model_, inputs.views, graph)

    def score(self, views: Any, links: Any = None) -> float:
        """The total correlation on these rows: the sum of `correlations`."""
        return float(self.correlations(views, links).sum())

    def predict(self, x: Any, view: int = 0, target: int | None = None) -> np.ndarray:
        """The `target` view (1, or 0 if there is no other) in its own units, by least squares."""
        values = self._read(x, view)
        if target is None:
            target = int(view != 1 and len(self.weights_) > 1)
        return model.predict(self.model_, values, view, self._checked_view(target))

    def match(
        self, queries: Any, candidates: Any, k: int = 10, views: tuple[int, int] | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """(indices, scores) of each query's `k` best candidates, best first.

        `views` are those of the queries and the candidates: (0, 1), or (0, 0) with only one view.
        """
        check_is_fitted(self)
        check_count("k", k, 1)
        if views is not None and np.shape(views) != (2,):
            raise ValueError(f"views is two view numbers, such as (0, 1), not {views!r}.")
        d, e = (0, min(1, len(self.weights_) - 1)) if views is None else views
        return model.match(
            self.model_, self._read(queries, d), self._read(candidates, e), k, (d, e)
        )

    def loadings(self, view: int = 0) -> Loadings:
        """Each column's correlation with each component, with the column's name."""
        self._checked_view(view)
        values, names = self.loadings_[view], self.feature_names_in_[view]
        return Loadings(values, names or [f"x{column}" for column in range(len(values))])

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

    def save(self, path: str | os.PathLike) -> None:
        """Writes one safetensors file, atomically. `bnn_jax.load` reads it."""
        check_is_fitted(self)
        header, arrays = linear_file.encode(self.model_)
        header |= {"params": self.get_params(), "column_names": self.feature_names_in_}
        write_model_file(path, ModelFile(self._kind, header, arrays))

    @classmethod
    def from_model_file(cls, file: ModelFile) -> Self:
        fitted = linear_file.decode(file.header, file.arrays)
        return cls(**file.header["params"])._adopt(fitted, file.header["column_names"])

    def _adopt(self, fitted: model.Model, names: list[list[str] | None]) -> Self:
        self.model_, self.feature_names_in_ = fitted, names
        self.means_ = [view.mean for view in fitted.views]
        self.weights_ = [view.weights for view in fitted.views]
        self.loadings_ = [view.loadings for view in fitted.views]
        self.ranking_rules_ = [view.rules for view in fitted.views]
        self.correlations_, self.eigenvalues_ = fitted.correlations, fitted.eigenvalues
        self.shrinkage_, self.locality_ = fitted.shrinkage, fitted.locality
        self.search_ = fitted.search
        return self

    def _checked_view(self, view: Any) -> int:
        check_is_fitted(self)
        if not isinstance(view, numbers.Integral) or not 0 <= int(view) < len(self.weights_):
            raise ValueError(f"The views are numbered 0 to {len(self.weights_) - 1}, not {view!r}.")
        return int(view)

    def _read(self, x: Any, view: int) -> Matrix:
        self._checked_view(view)
        return fitted_columns(x, view, self.feature_names_in_[view], len(self.means_[view]))

    def _all_views(self, views: Any) -> list[Any]:
        check_is_fitted(self)
        if hasattr(views, "ndim") or len(view_list(views)) != len(self.weights_):
            raise ValueError(
                f"The model has {len(self.weights_)} view(s), so pass a list of that many. "
                "To embed one view alone, call transform(x, view=d)."
            )
        return view_list(views)
