"""Image halves as two views."""

import dataclasses
import functools

import numpy as np

from bnn_jax.bridge.problem import Problem, make_problem
from bnn_jax.data.images import ImageSet, halves, validation_split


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
    """Holds out the validation images; `train_size` limits the rest."""
    rest, validation = validation_split(len(images.train.pixels))
    if train_size is not None and train_size > len(rest):
        raise ValueError(
            f"--train_size={train_size}, but only {len(rest)} images can be trained on."
        )
    return Halves(images, rest[:train_size], validation)
