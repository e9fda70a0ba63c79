"""What training minimises."""

import math
from collections.abc import Sequence
from typing import NamedTuple, Protocol, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct

from bnn_jax.linalg.distances import (
    all_mean_squared_differences,
    mean_squared_difference,
    safe_sqrt,
)

ArrayT = TypeVar("ArrayT", jax.Array, np.ndarray)


class NegativeWeights(NamedTuple):
    """How often each candidate pair counts as a negative. A linked pair has weight 0.

    The towers' outputs hold the batch's positives first, row i linked to row i, then any fresh
    negatives, row i against row i.
    """

    within: jax.Array | None = None  # (batch, batch): left row i against right row j
    fresh: jax.Array | None = None  # (rows after the positives,)


class Objective(Protocol):
    """A pytree of settings that turns the towers' outputs, each (rows, n), into one loss."""

    def __call__(self, outputs: Sequence[jax.Array], negatives: NegativeWeights) -> jax.Array: ...

    def validate(self) -> None:
        """Raises a ValueError if a setting is impossible."""


def bridge_loss(
    squared_positive: ArrayT, negative: ArrayT, negative_weights: ArrayT, alpha: float
) -> ArrayT:
    """Eq. 2 to 4, from the linked pairs' squared distances and the unlinked pairs' distances."""
    negative_loss = (negative_weights * (negative - 1) ** 2).sum() / negative_weights.sum().clip(1)
    return (squared_positive.mean() + alpha * negative_loss) / (1 + alpha)


@struct.dataclass
class BridgeLoss:
    """The paper's: linked pairs are pulled to distance 0, unlinked ones pushed to distance 1.

    An output that is always 0 in one tower and 1 in the other adds to every distance. That lowers
    the loss once alpha * mean(1 / d - 1) > 1 over the negatives' distances d, so a large alpha
    trades informative outputs for constant ones, unless the towers have `output_norm`.
    """

    alpha: float = 2.0

    def __call__(self, outputs: Sequence[jax.Array], negatives: NegativeWeights) -> jax.Array:
        left, right = outputs
        aligned = mean_squared_difference(left, right)
        if negatives.within is not None:
            weights, positive = negatives.within, aligned
            negative = all_mean_squared_differences(left, right)
        else:
            assert negatives.fresh is not None
            weights = negatives.fresh
            positive, negative = jnp.split(aligned, [len(aligned) - len(weights)])
        return bridge_loss(positive, safe_sqrt(negative), weights, self.alpha)

    def validate(self) -> None:
        if not 0 < self.alpha < math.inf:
            raise ValueError(
                f"alpha must be above 0, not {self.alpha}: without negatives, every row would "
                "map to one point."
            )
