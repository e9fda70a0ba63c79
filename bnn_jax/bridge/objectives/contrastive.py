"""The contrastive loss of Siamese networks (Hadsell, Chopra and LeCun 2006)."""

import jax
from flax import struct

from bnn_jax.bridge.objectives.base import Encoded, Objective
from bnn_jax.linalg.distances import safe_sqrt


@struct.dataclass
class Contrastive(Objective):
    """Linked pairs are pulled together; unlinked ones are pushed until they are `margin` apart.

    Distances are Eq. 1's, and the two kinds of pair weigh the same.
    """

    uses_negatives = takes_fresh_negatives = True

    margin: float = 1.0

    def __call__(self, batch: Encoded) -> jax.Array:
        positive, negative, weights = batch.squared_distances()
        shortfall = jax.nn.relu(self.margin - safe_sqrt(negative))
        return (positive.mean() + (weights * shortfall**2).sum() / weights.sum().clip(1)) / 2
