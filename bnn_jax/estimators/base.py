"""The calls that every estimator shares."""

import abc
import contextlib
import inspect
import numbers
import os
from collections.abc import Iterable, Iterator
from typing import Any, ClassVar, Self

import numpy as np

from bnn_jax.cdmca import model
from bnn_jax.cdmca.settings import check_count
from bnn_jax.estimators.inputs import checked_inputs, view_list
from bnn_jax.estimators.loadings import Loadings
from bnn_jax.estimators.model_file import ModelFile, write_model_file
from bnn_jax.estimators.values import checked_values, fitted_columns
from bnn_jax.linalg.arrays import Matrix
from bnn_jax.linalg.top_k import check_match_count
from bnn_jax.links import Graph


class Estimator(abc.ABC):
    """A linear `model_` of each view's features. docs/estimators.md describes the calls."""

    _kind: ClassVar[str]
    # A linear map carries a NaN into the embedding, where it is far cheaper to look for.
    _checks_cells_late: ClassVar[bool] = False

    @abc.abstractmethod
    def fit(self, views: Any, links: Any = None, groups: Any = None) -> Self: ...

    @abc.abstractmethod
    def _match(
        self, queries: Matrix, candidates: Matrix, k: int, views: tuple[int, int]
    ) -> tuple[np.ndarray, np.ndarray]: ...

    @abc.abstractmethod
    def _encode(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        """The model file's header and arrays."""

    def _features(self, values: Matrix, view: int) -> Matrix:
        return values

    def _scored(self, views: list[Any], links: Any) -> tuple[list[Matrix], Graph]:
        return checked_inputs(views, links, None, self._read)[:2]

    def fit_transform(self, views: Any, links: Any = None, groups: Any = None) -> list[np.ndarray]:
        return self.fit(views, links, groups).transform(views)

    def transform(self, views: Any, view: int | None = None) -> Any:
        """A list of embeddings, (rows, K) each; or with `view`, that view's embedding alone."""
        if view is not None:
            features = self._features(self._read(views, view), view)
            with self._naming_bad_cells([(view, views)]):
                return model.embed(self.model_, features, view)
        return [self.transform(x, view=d) for d, x in enumerate(self._all_views(views))]

    def correlations(self, views: Any, links: Any = None) -> np.ndarray:
        """Each fitted component's signed correlation on these rows. Nothing is refitted."""
        values, graph = self._scored(self._all_views(views), links)
        features = [self._features(x, d) for d, x in enumerate(values)]
        with self._naming_bad_cells(enumerate(view_list(views))):
            return model.correlations(self.model_, features, graph)

    def score(self, views: Any, links: Any = None) -> float:
        """The total correlation on these rows: the sum of `correlations`."""
        return float(self.correlations(views, links).sum())

    def predict(self, x: Any, view: int = 0, target: int | None = None) -> np.ndarray:
        """The `target` view (1, or 0 if there is no other) in its own units, by least squares."""
        features = self._features(self._read(x, view), view)
        with self._naming_bad_cells([(view, x)]):
            return model.predict(self.model_, features, view, self._target(view, target))

    def match(
        self, queries: Any, candidates: Any, k: int = 10, views: tuple[int, int] | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """(indices, scores) of each query's `k` best candidates, best first.

        `views` are those of the queries and the candidates: (0, 1), or (0, 0) with only one view.
        """
        check_count("k", k, 1)
        d, e = self._checked_pair(views)
        with self._naming_bad_cells([(d, queries), (e, candidates)]):
            queries, candidates = self._read(queries, d), self._read(candidates, e)
            check_match_count(queries.shape[0], candidates.shape[0], k)
            return self._match(queries, candidates, k, (d, e))

    def loadings(self, view: int = 0) -> Loadings:
        """Each column's correlation with each component, with the column's name."""
        self._checked_view(view)
        values, names = self.loadings_[view], self.feature_names_in_[view]
        return Loadings(values, names or [f"x{column}" for column in range(len(values))])

    def save(self, path: str | os.PathLike) -> None:
        """Writes one safetensors file, atomically. `bnn_jax.load` reads it."""
        self._check_fitted()
        header, arrays = self._encode()
        arguments = inspect.signature(type(self)).parameters
        params = {name: value for name, value in vars(self).items() if name in arguments}
        header = {"params": params, "column_names": self.feature_names_in_} | header
        write_model_file(path, ModelFile(self._kind, header, arrays))

    def _adopt(self, fitted: model.Model, names: list[list[str] | None]) -> Self:
        self.model_, self.feature_names_in_ = fitted, names
        self.loadings_ = [view.loadings for view in fitted.views]
        self.correlations_, self.locality_ = fitted.correlations, fitted.locality
        self.search_ = fitted.search
        return self

    def _check_fitted(self) -> None:
        if not hasattr(self, "model_"):
            from sklearn.exceptions import NotFittedError  # slow to import

            raise NotFittedError(f"This {self._kind} is not fitted yet. Call fit first.")

    def _checked_view(self, view: Any) -> int:
        self._check_fitted()
        if not isinstance(view, numbers.Integral) or not 0 <= int(view) < len(self.loadings_):
            raise ValueError(
                f"The views are numbered 0 to {len(self.loadings_) - 1}, not {view!r}."
            )
        return int(view)

    def _target(self, view: int, target: int | None) -> int:
        default = int(view != 1 and len(self.loadings_) > 1)
        return self._checked_view(default if target is None else target)

    def _checked_pair(self, views: Any) -> tuple[int, int]:
        self._check_fitted()
        if views is not None and np.shape(views) != (2,):
            raise ValueError(f"views is two view numbers, such as (0, 1), not {views!r}.")
        d, e = (0, min(1, len(self.loadings_) - 1)) if views is None else views
        return self._checked_view(d), self._checked_view(e)

    def _read(self, x: Any, view: int) -> Matrix:
        self._checked_view(view)
        names, width = self.feature_names_in_[view], len(self.loadings_[view])
        return fitted_columns(x, view, names, width, not self._checks_cells_late)

    @contextlib.contextmanager
    def _naming_bad_cells(self, views: Iterable[tuple[int, Any]]) -> Iterator[None]:
        try:
            yield
        except model.OutOfReachError:
            for number, view in views if self._checks_cells_late else ():
                checked_values(view, number)
            raise

    def _all_views(self, views: Any) -> list[Any]:
        self._check_fitted()
        if hasattr(views, "ndim") or len(view_list(views)) != len(self.loadings_):
            raise ValueError(
                f"The model has {len(self.loadings_)} view(s), so pass a list of that many. "
                "To embed one view alone, call transform(x, view=d)."
            )
        return view_list(views)
