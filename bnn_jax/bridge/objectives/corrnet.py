"""The multimodal autoencoder (Ngiam et al. 2011) and CorrNet (Chandar et al. 2016)."""

import jax
import jax.numpy as jnp
from flax import struct

from bnn_jax.bridge.objectives.base import Encoded, Objective
from bnn_jax.linalg.distances import squared_errors, unit_rows

_TINY = 1e-12


@struct.dataclass
class MultimodalAutoencoder(Objective):
    """Both views are decoded from the left code, from the right one, and from their joint code."""

    bounded = decodes = True

    def __call__(self, batch: Encoded) -> jax.Array:
        left, right = batch.outputs
        # The sigmoid of the sum of the two logits, as in a hidden layer that sees both views.
        both, neither = left * right, (1 - left) * (1 - right)
        codes = jnp.concatenate([left, right, both / (both + neither + _TINY)])
        ends = zip(batch.decoders, batch.inputs, strict=True)
        errors = [squared_errors(decode(codes), jnp.concatenate([x] * 3)) for decode, x in ends]
        return jnp.stack(errors).sum() / len(left)


@struct.dataclass
class CorrNet(MultimodalAutoencoder):
    """The multimodal autoencoder, less a multiple of each output's own correlation."""

    correlation_weight: float = 2.0

    def __call__(self, batch: Encoded) -> jax.Array:
        left, right = (unit_rows((code - code.mean(axis=0)).T) for code in batch.outputs)
        return super().__call__(batch) - self.correlation_weight * jnp.sum(left * right)
