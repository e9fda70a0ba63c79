"""Deep CCA (Andrew, Arora, Bilmes and Livescu 2013), and DCCAE (the same group's, 2015)."""

import jax
import jax.numpy as jnp
from flax import struct

from bnn_jax.bridge.objectives.base import Encoded, Objective
from bnn_jax.linalg.distances import squared_errors
from bnn_jax.linalg.total_correlation import total_correlation


@struct.dataclass
class DCCA(Objective):
    """Minus the sum of the batch's canonical correlations. It needs many more rows than outputs."""

    aligns = False

    shrinkage: float = 1e-4

    def __call__(self, batch: Encoded) -> jax.Array:
        left, right = batch.outputs
        return -total_correlation(left, right, self.shrinkage)

    def validate(self) -> None:
        if not 0 < self.shrinkage <= 1:
            raise ValueError(f"shrinkage must be above 0 and at most 1, not {self.shrinkage}.")
        super().validate()


@struct.dataclass
class DCCAE(DCCA):
    """DCCA, and each view's squared error when it is decoded from its own outputs."""

    decodes = True

    reconstruction_weight: float = 0.01

    def __call__(self, batch: Encoded) -> jax.Array:
        ends = zip(batch.decoders, batch.outputs, batch.inputs, strict=True)
        errors = jnp.stack([squared_errors(decode(code), x).mean() for decode, code, x in ends])
        return super().__call__(batch) + self.reconstruction_weight * errors.sum()
