"""DCCA-EY (Chapman, Wells and Lawry Aguila 2024): deep CCA with no whitening."""

import jax
import jax.numpy as jnp
from flax import struct

from bnn_jax.bridge.objectives.base import Encoded, Objective
from bnn_jax.linalg.arrays import full_precision
from bnn_jax.linalg.total_correlation import covariance


@struct.dataclass
class EckartYoung(Objective):
    """-2 tr(C) + tr(V V), where C sums the two cross-covariances and V the two covariances.

    At its least, the loss is minus the sum of the squared canonical correlations. The source takes
    the two V from independent batches, which is unbiased, but leaves a batch's loss unbounded.
    """

    @full_precision
    def __call__(self, batch: Encoded) -> jax.Array:
        left, right = batch.outputs
        within = covariance(left, left) + covariance(right, right)
        return -4 * jnp.trace(covariance(left, right)) + jnp.sum(within**2)
