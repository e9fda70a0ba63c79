"""The bridge paper's loss, alone and with reconstruction."""

import math
from typing import TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct

from bnn_jax.bridge.objectives.base import Encoded, Objective
from bnn_jax.linalg.distances import safe_sqrt, squared_errors

ArrayT = TypeVar("ArrayT", jax.Array, np.ndarray)


def bridge_loss(
    squared_positive: ArrayT, negative: ArrayT, negative_weights: ArrayT, alpha: float
) -> ArrayT:
    """Eq. 2 to 4, from the linked pairs' squared distances and the unlinked pairs' distances."""
    negative_loss = (negative_weights * (negative - 1) ** 2).sum() / negative_weights.sum().clip(1)
    return (squared_positive.mean() + alpha * negative_loss) / (1 + alpha)


@struct.dataclass
class BridgeLoss(Objective):
    """The paper's: linked pairs are pulled to distance 0, unlinked ones pushed to distance 1.

    An output that is always 0 in one tower and 1 in the other adds to every distance. That lowers
    the loss once alpha * mean(1 / d - 1) > 1 over the negatives' distances d, so a large alpha
    trades informative outputs for constant ones, unless the towers have `output_norm`.
    """

    bounded = uses_negatives = takes_fresh_negatives = True

    alpha: float = 2.0

    def __call__(self, batch: Encoded) -> jax.Array:
        positive, negative, weights = batch.squared_distances()
        return bridge_loss(positive, safe_sqrt(negative), weights, self.alpha)

    def validate(self) -> None:
        if not 0 < self.alpha < math.inf:
            raise ValueError(
                f"alpha must be above 0, not {self.alpha}: without negatives, every row would "
                "map to one point."
            )
        super().validate()


@struct.dataclass
class BridgeReconstruction(BridgeLoss):
    """Eq. 17: the bridge loss, and the norms of the self and cross errors (Eq. 13 to 16).

    The paper's `reconstruction_weight` is 1.
    """

    decodes = True

    reconstruction_weight: float = 1.0

    def __call__(self, batch: Encoded) -> jax.Array:
        codes = jnp.concatenate(batch.positives(batch.outputs))
        errors = sum(
            2 * safe_sqrt(squared_errors(decode(codes), jnp.concatenate([x, x]))).mean()
            for decode, x in zip(batch.decoders, batch.positives(batch.inputs), strict=True)
        )
        return super().__call__(batch) + self.reconstruction_weight * errors
