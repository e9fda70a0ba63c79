"""InfoNCE (van den Oord, Li and Vinyals 2018), on cosines and in both directions."""

import jax
import jax.numpy as jnp
from flax import struct

from bnn_jax.bridge.objectives.base import Encoded, Objective
from bnn_jax.linalg.arrays import full_precision
from bnn_jax.linalg.distances import unit_rows


@struct.dataclass
class InfoNCE(Objective):
    """The cross-entropy of picking a row's partner from among it and the row's negatives.

    Other rows of the batch that are linked to it are no rivals, so any link graph will do.
    """

    uses_negatives = True

    temperature: float = 0.1

    @full_precision
    def __call__(self, batch: Encoded) -> jax.Array:
        left, right = (unit_rows(outputs) for outputs in batch.outputs)
        assert batch.negatives.within is not None
        own = jnp.sum(left * right, axis=1) / self.temperature
        # One exponential serves both directions; at a temperature of 0.02 it still fits.
        rivals = batch.negatives.within * jnp.exp(left @ right.T / self.temperature)
        totals = jnp.exp(own) + jnp.stack([rivals.sum(axis=1), rivals.sum(axis=0)])
        return jnp.mean(jnp.log(totals) - own)

    def validate(self) -> None:
        if not 0.02 <= self.temperature <= 100:
            raise ValueError(f"temperature must be from 0.02 to 100, not {self.temperature}.")
        super().validate()
