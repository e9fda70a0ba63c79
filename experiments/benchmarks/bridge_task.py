"""The work that both sides of the bridge benchmarks do. It imports neither JAX nor PyTorch."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from bnn_jax.data.idx import load_idx_folder
from bnn_jax.data.images import halves, validation_split
from bnn_jax.metrics.matching import matching_scores, pair_distances
from experiments.benchmarks.case import data_folder

TARGET_ACCURACY = 0.9563
STEPS_PER_CALL = 128
SWEEP_SEEDS, SWEEP_EPOCHS = range(8), 4
_FLAGFILE = (Path(__file__).parents[1] / "flags" / "mnist_paper.cfg").read_text(encoding="utf-8")
PAPER = {name: float(value) for name, value in re.findall(r"^--(\w+)=([\d.]+)$", _FLAGFILE, re.M)}
BATCH_SIZE = int(PAPER["batch_size"])


class Mnist(NamedTuple):
    """Each a pair of halves."""

    fit: list[np.ndarray]
    validation: list[np.ndarray]
    test: list[np.ndarray]


def mnist_halves() -> Mnist:
    train, test = load_idx_folder(data_folder("mnist"))
    parts = [*(train.pixels[rows] for rows in validation_split(len(train.pixels))), test.pixels]
    return Mnist(*([np.ascontiguousarray(half) for half in halves(part)] for part in parts))


def step_views(row_shape: tuple[int, ...] | None, batch_size: int) -> list[np.ndarray]:
    """Rows for one call's steps: MNIST's, or two noisy copies of noise in another shape."""
    n_rows = STEPS_PER_CALL * batch_size
    if row_shape is None:
        return [half[:n_rows] for half in mnist_halves().fit]
    shared, *own = np.random.default_rng(0).random((3, n_rows, *row_shape), np.float32)
    return [shared + noise / 2 for noise in own]


def accuracy(outputs: Sequence[np.ndarray]) -> float:
    """At gamma, with two false pairs for each true one."""
    return matching_scores(*pair_distances(*outputs), PAPER["gamma"]).accuracy
