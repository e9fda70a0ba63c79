"""The loss of 2WayNet (Eisenschtat and Wolf 2017). `TwoWayTower` is its network."""

import jax
import jax.numpy as jnp
from flax import struct

from bnn_jax.bridge.objectives.base import Encoded, Objective
from bnn_jax.linalg.arrays import full_precision
from bnn_jax.linalg.distances import safe_sqrt, squared_errors


@struct.dataclass
class TwoWay(Objective):
    """Each view is decoded from the other; the codes should agree, and be uncorrelated within."""

    decodes = True

    agreement_weight: float = 1.0
    decorrelation_weight: float = 0.05

    def __call__(self, batch: Encoded) -> jax.Array:
        left, right = batch.outputs
        ends = zip(batch.decoders, (right, left), batch.inputs, strict=True)
        errors = sum(squared_errors(decode(code), x).mean() for decode, code, x in ends)
        return (
            errors
            + self.agreement_weight * squared_errors(left, right).mean()
            + self.decorrelation_weight * (_off_diagonal(left) + _off_diagonal(right))
        )


@full_precision
def _off_diagonal(code: jax.Array) -> jax.Array:
    squares = jnp.square(code.T @ code / len(code))
    return safe_sqrt(squares.sum()) - safe_sqrt(jnp.trace(squares))
