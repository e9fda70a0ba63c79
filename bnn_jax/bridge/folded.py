"""A trained `DenseTower` as plain matrix products, with batch norm folded into the weights.

On a CPU, BLAS does these sooner than XLA does, and nothing is compiled.
"""

from typing import Any

import jax
import numpy as np

from bnn_jax.bridge.norm import EPSILON
from bnn_jax.bridge.towers import LOGIT_STD, DenseTower
from bnn_jax.linalg.arrays import dense
from bnn_jax.linalg.table import row_chunks

_Layer = tuple[np.ndarray, np.ndarray]  # weights (inputs, outputs), and biases


def folded_outputs(tower: DenseTower, variables: dict[str, Any], x: Any) -> np.ndarray:
    """`tower.apply(variables, x, train=False)`, for an array or a CSR matrix."""
    *hidden, (weights, biases) = layers = _layers(tower, jax.tree.map(np.asarray, variables))
    outputs = np.empty((x.shape[0], len(biases)), np.float32)
    with np.errstate(over="ignore", invalid="ignore"):
        for rows in row_chunks(len(outputs), sum(len(own) for own, _ in layers)):
            h = np.asarray(dense(x[rows]), np.float32).reshape(rows.stop - rows.start, -1)
            for own_weights, own_biases in hidden:
                h = h @ own_weights
                h += own_biases
                np.maximum(h, 0, out=h)
            logits = h @ weights + biases
            # The sigmoid, by the one function of its kind that NumPy vectorises.
            outputs[rows] = 0.5 + 0.5 * np.tanh(0.5 * logits) if tower.sigmoid else logits
    return outputs


def _layers(tower: DenseTower, variables: dict[str, Any]) -> list[_Layer]:
    params, stats = variables["params"], variables.get("batch_stats", {})
    layers = [
        _fold(params[f"Dense_{i}"]["kernel"], **params[f"BatchNorm_{i}"], **stats[f"BatchNorm_{i}"])
        for i in range(len(tower.hidden_units))
    ]
    kernel = params["output"]["kernel"].T
    if tower.output_norm and tower.sigmoid:
        return [*layers, _fold(kernel, LOGIT_STD, 0, **stats["output"]["BatchNorm_0"])]
    return [*layers, (kernel, params["output"]["bias"])]


def _fold(kernel: np.ndarray, scale: Any, bias: Any, mean: np.ndarray, var: np.ndarray) -> _Layer:
    gain = scale / np.sqrt(var + EPSILON)
    return kernel * gain, bias - mean * gain
