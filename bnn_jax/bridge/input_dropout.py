"""Hiding some of a row's cells at random, so that a tower cannot learn rows by heart."""

import functools
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
from flax import struct

from bnn_jax.bridge.problem import gather


@struct.dataclass
class InputDropout:
    """An augmentation that zeroes each cell of view d with probability `rates[d]`, if not None."""

    rates: tuple[float | None, ...]

    def __call__(
        self, key: jax.Array, progress: jax.Array, views: Sequence[Any], rows: Sequence[jax.Array]
    ) -> list[jax.Array]:
        return [
            gather(views[d], rows[d], functools.partial(_drop, jax.random.fold_in(key, d), rate))
            for d, rate in enumerate(self.rates)
        ]


def _drop(key: jax.Array, rate: float | None, x: jax.Array) -> jax.Array:
    if rate is None:
        return x
    # Random words cost more than the first layer does, so each serves four cells.
    words = jax.random.bits(key, (-(-x.size // 4),), jnp.uint32)
    draws = jax.lax.bitcast_convert_type(words, jnp.uint8).ravel()[: x.size].reshape(x.shape)
    return jnp.where(draws >= 256 * rate, x / (1 - rate), 0)
