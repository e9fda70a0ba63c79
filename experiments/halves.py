"""Image halves as two views, and the pairs on which matching is scored."""

import dataclasses
import functools
from typing import NamedTuple

import numpy as np

from bnn_jax.bridge.problem import Problem, make_problem
from bnn_jax.data.images import ImageSet, halves
from bnn_jax.metrics.matching import bridge_distances

_MAX_VALIDATION_ROWS = 5000


@dataclasses.dataclass(frozen=True)
class Halves:
    """An image set whose training rows are split, the same way for every seed."""

    images: ImageSet
    fit_rows: np.ndarray
    validation_rows: np.ndarray

    @functools.cached_property
    def problem(self) -> Problem:
        return make_problem([half[self.fit_rows] for half in halves(self.images.train.pixels)])


def split_halves(images: ImageSet, train_size: int | None = None) -> Halves:
    """Holds out a tenth of the training images (5,000 at most); `train_size` limits the rest."""
    n_rows = len(images.train.pixels)
    # NumPy promises that RandomState's stream never changes; saved runs depend on this split.
    order = np.random.RandomState(0).permutation(n_rows)
    validation, rest = np.split(order, [min(n_rows // 10, _MAX_VALIDATION_ROWS)])
    if train_size is not None and train_size > len(rest):
        raise ValueError(
            f"--train_size={train_size}, but only {len(rest)} images can be trained on."
        )
    return Halves(images, rest[:train_size], validation)


class PairDistances(NamedTuple):
    """Eq. 1 of each row's own two halves, and of twice as many false pairs."""

    true: np.ndarray
    false: np.ndarray


def pair_distances(left: np.ndarray, right: np.ndarray) -> PairDistances:
    i, j = false_pairs(len(left))
    return PairDistances(bridge_distances(left, right), bridge_distances(left[i], right[j]))


def false_pairs(n_rows: int) -> np.ndarray:
    """(2, 2 * n_rows): the same for every run and release, so that scores can be compared."""
    random = np.random.RandomState(0)
    left = random.randint(n_rows, size=2 * n_rows)
    return np.stack([left, (left + random.randint(1, n_rows, size=len(left))) % n_rows])
