"""The bridge network on any number of views and any links."""

import math
import numbers
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator

from bnn_jax.cdmca.settings import Locality
from bnn_jax.estimators.base import Estimator
from bnn_jax.estimators.inputs import checked_inputs, view_list
from bnn_jax.estimators.model_file import ModelFile
from bnn_jax.estimators.network import file, fitting, model
from bnn_jax.estimators.network.settings import NetworkSettings
from bnn_jax.estimators.network.shapes import flat_rows, row_shape
from bnn_jax.estimators.values import checked_values, column_names
from bnn_jax.linalg.arrays import Matrix
from bnn_jax.linalg.threads import shared_cores


class BridgeNetwork(Estimator, BaseEstimator):
    """Trains a tower for each view, so that linked rows lie close. See docs/bridge-network.md.

    Args:
        n_components: K, the size of the common space.
        objective: "auto", a name in `bnn_jax.bridge.objectives.OBJECTIVES` ("bridge" is the
            paper's), or an `Objective`.
        tower: "auto", "dense", "conv", another name in `bnn_jax.bridge.named_towers.TOWERS`, a
            Flax module, or a list with one of these for each view.
        epochs: a number, or "auto" to stop when held-out rows no longer improve.
        locality: None (the links as given), a number of neighbours, "full" or "auto".
        seed: for weights, batches and held-out rows.
        closed_form: whether `CDMCA`'s solution may join or replace the towers' outputs, where
            held-out rows favour that. "auto" is True unless you set objective, tower or epochs.
        learning_rate, batch_size: Adam's rate, and the links in one step.
    """

    _kind = "BridgeNetwork"

    def __init__(
        self,
        n_components: int = 50,
        objective: Any = "auto",
        tower: Any = "auto",
        epochs: int | str = "auto",
        locality: Locality = None,
        seed: int = 0,
        *,
        closed_form: bool | str = "auto",
        learning_rate: float = 5e-3,
        batch_size: int = 256,
    ) -> None:
        self.n_components = n_components
        self.objective = objective
        self.tower = tower
        self.epochs = epochs
        self.locality = locality
        self.seed = seed
        self.closed_form = closed_form
        self.learning_rate = learning_rate
        self.batch_size = batch_size

    def fit(self, views: Any, links: Any = None, groups: Any = None) -> Self:
        """Learns the common space. `groups` keeps related rows together in every split."""
        settings, given = NetworkSettings(**self.get_params(deep=False)), view_list(views)
        inputs = checked_inputs(given, links, groups, lambda x, d: checked_values(flat_rows(x), d))
        shapes = [
            row_shape(x) or values.shape[1:] for x, values in zip(given, inputs.views, strict=True)
        ]
        with shared_cores([view.shape for view in inputs.views]):
            network = fitting.fit(settings, inputs, shapes)
        return self._adopt_network(network, [column_names(view) for view in given])

    def probability(
        self, x: Any, y: Any, views: tuple[int, int] | None = None, prior: float = 0.5
    ) -> np.ndarray:
        """For each i, the chance that row i of `x` and row i of `y` are linked.

        It is calibrated on held-out rows, for pairs of which a share `prior` is linked. `views` are
        those of x and y: (0, 1), or (0, 0) with only one view.
        """
        d, e = self._checked_pair(views)
        if not (isinstance(prior, numbers.Real) and 0 < float(prior) < 1):
            raise ValueError(f"prior is a share above 0 and below 1, not {prior!r}.")
        left, right = self._read(x, d), self._read(y, e)
        if left.shape[0] != right.shape[0]:
            raise ValueError(
                f"x has {left.shape[0]} rows of view {d} and y has {right.shape[0]} of view {e}. "
                "Pass one row of each for every pair, or call match to search."
            )
        return model.probability(self.network_, left, right, (d, e), prior)

    def predict(self, x: Any, view: int = 0, target: int | None = None) -> np.ndarray:
        """The `target` view (1, or 0 if there is no other) in its own units and shape."""
        flat = super().predict(x, view, target)
        return flat.reshape(-1, *self.network_.encoders[self._target(view, target)].row_shape)

    @classmethod
    def from_model_file(cls, stored: ModelFile, towers: Any = None) -> Self:
        network = file.decode(stored.header, stored.arrays, towers)
        estimator = cls(**file.decode_params(stored.header["params"], towers))
        return estimator._adopt_network(network, stored.header["column_names"])

    def _adopt_network(self, network: model.Network, names: list[list[str] | None]) -> Self:
        self.network_, self.source_ = network, network.source
        self.objective_, self.epochs_ = network.objective, network.epochs
        return self._adopt(network.head, names)

    def _encode(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        header, arrays = file.encode(self.network_)
        return header | {"params": file.encode_params(self.get_params(deep=False))}, arrays

    def _features(self, values: Matrix, view: int) -> Matrix:
        return self.network_.encoders[view].features(values)

    def _match(
        self, queries: Matrix, candidates: Matrix, k: int, views: tuple[int, int]
    ) -> tuple[np.ndarray, np.ndarray]:
        return model.match(self.network_, queries, candidates, k, views)

    def _read(self, x: Any, view: int) -> Matrix:
        view = self._checked_view(view)
        given, fitted = row_shape(x), self.network_.encoders[view].row_shape
        if given not in (None, fitted):
            raise ValueError(
                f"View {view} was fitted with rows of shape {fitted}, but got {given}. Check the "
                f"order of the views and of the axes, or flatten to {math.prod(fitted)} columns."
            )
        return super()._read(flat_rows(x), view)
