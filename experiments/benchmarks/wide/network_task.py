"""The work that both sides of the network benchmarks do. It imports no PyTorch."""

import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from bnn_jax.metrics.matching import pair_distances, roc_auc

EPOCHS = 2
HIDDEN_UNITS = (193, 193)
CODE_SIZE = 50


def schedule(rows: int, batch_size: int, vary: str | None) -> Iterator[tuple[int, int]]:
    """The rows and the batch size of each call. What `vary` names is new in every call."""
    for call in itertools.count():
        yield rows - 53 * call * (vary == "rows"), batch_size + 2 * call * (vary == "batch_size")


def matching(outputs: Sequence[np.ndarray]) -> dict[str, float]:
    return {"held_out_auc": roc_auc(*pair_distances(*outputs))}


def codes(rows: int) -> np.ndarray:
    return np.random.default_rng(0).random((rows, CODE_SIZE), np.float32)


def size(outputs: np.ndarray) -> dict[str, float]:
    """Untrained networks have no quality, but both sides must give as many values."""
    return {"values": np.isfinite(outputs).sum()}


def file_size(path: Path) -> dict[str, float]:
    return {"kilobytes": path.stat().st_size / 1000}
