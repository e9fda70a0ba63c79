"""DCCA-EY (Chapman, Wells and Lawry Aguila 2024): deep CCA with no whitening."""

import jax
import jax.numpy as jnp
from flax import struct

from bnn_jax.bridge.objectives.base import Encoded, Objective
from bnn_jax.linalg.arrays import full_precision
from bnn_jax.linalg.total_correlation import covariance


@struct.dataclass
class EckartYoung(Objective):
    """-2 tr(C) + tr(V V'), where C sums the two cross-covariances and V the two covariances.

    V and V' come from the two halves of the batch, so the gradient is unbiased at any batch size.
    At its least, the loss is minus the sum of the squared canonical correlations.
    """

    @full_precision
    def __call__(self, batch: Encoded) -> jax.Array:
        left, right = batch.outputs
        first, second = (
            covariance(left[rows], left[rows]) + covariance(right[rows], right[rows])
            for rows in (slice(0, None, 2), slice(1, None, 2))
        )
        return -4 * jnp.trace(covariance(left, right)) + jnp.sum(first * second)
