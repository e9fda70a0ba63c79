"""The data of the bridge experiments: two views whose rows are aligned."""

import dataclasses
import functools
from collections.abc import Sequence

import numpy as np
import scipy.sparse

from bnn_jax.bridge.problem import Problem, make_problem
from bnn_jax.links import same_label


@dataclasses.dataclass(frozen=True)
class TwoViews:
    """The training rows are split into fitted and validation ones, the same way for every seed.

    With `link_by_label`, every two training rows of one label are a positive pair. With
    `as_one_view`, the views are stacked, so that one tower serves both.
    """

    train: Sequence[np.ndarray]
    test: Sequence[np.ndarray]
    fit_rows: np.ndarray
    validation_rows: np.ndarray
    train_labels: np.ndarray | None = None
    test_labels: np.ndarray | None = None
    link_by_label: bool = False
    as_one_view: bool = False

    @functools.cached_property
    def problem(self) -> Problem:
        views, links = self.fitted(self.train), None
        if self.as_one_view:
            partners = scipy.sparse.eye_array(2 * len(self.fit_rows), k=len(self.fit_rows))
            return make_problem([np.concatenate(views)], partners)
        if self.link_by_label:
            assert self.train_labels is not None
            links = same_label(*[self.train_labels[self.fit_rows]] * 2)
        return make_problem(views, links)

    def fitted(self, per_view: Sequence[np.ndarray], limit: int | None = None) -> list[np.ndarray]:
        """Of arrays with a row for each training row, those that are trained on."""
        return [rows[self.fit_rows[:limit]] for rows in per_view]

    def held_out(
        self, per_view: Sequence[np.ndarray], limit: int | None = None
    ) -> list[np.ndarray]:
        """Likewise, the validation rows."""
        return [rows[self.validation_rows[:limit]] for rows in per_view]
