"""From a view's rows to its features: the closed form's components, then the tower's outputs."""

from typing import Any, NamedTuple

import flax.linen as nn
import numpy as np

from bnn_jax.bridge.embed import embed
from bnn_jax.estimators.network.evidence import Points
from bnn_jax.estimators.network.scaling import Scaling
from bnn_jax.linalg.arrays import Matrix
from bnn_jax.linalg.table import Table

_CHUNK_CELLS, _CHUNK_ROWS = 2**22, 512


class Encoder(NamedTuple):
    row_shape: tuple[int, ...]
    scaling: Scaling
    linear: np.ndarray  # (columns, K) for scaled rows, or (columns, 0) with no closed form
    tower: nn.Module | None = None
    variables: Any = None

    def features(self, values: Matrix) -> np.ndarray:
        """From flat rows to (rows, K + the tower's outputs), in float64."""
        linear = Table(values, *self.scaling).project(self.linear)
        if self.tower is None:
            return linear
        step = _CHUNK_ROWS * max(1, _CHUNK_CELLS // (_CHUNK_ROWS * values.shape[1]))
        outputs = []
        for start in range(0, values.shape[0], step):
            rows = self.scaling.read_dense(values[start : start + step])
            outputs.append(embed(self.tower, self.variables, rows.reshape(-1, *self.row_shape)))
        return np.hstack([linear, np.concatenate(outputs)])

    def points(self, features: np.ndarray, components: np.ndarray, linear: Scaling) -> Points:
        """`linear` is from `linear_scalings`."""
        standard = (features[:, : len(linear.shift)] - linear.shift) * linear.gain
        return Points(components, features[:, self.linear.shape[1] :], standard)
