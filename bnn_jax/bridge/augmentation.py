"""Altering a batch's rows at random, so that the towers see more than the training set."""

from collections.abc import Sequence
from typing import Protocol

import jax
import numpy as np


class Augmentation(Protocol):
    """A pytree of settings that gives each view's `rows`, altered. `progress` runs from 0 to 1."""

    def __call__(
        self,
        key: jax.Array,
        progress: jax.Array,
        views: Sequence[jax.Array | np.ndarray],
        rows: Sequence[jax.Array],
    ) -> list[jax.Array]: ...
