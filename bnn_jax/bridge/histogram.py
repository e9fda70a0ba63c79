"""A tower that also sees which grey levels an image uses."""

import flax.linen as nn
import jax
import jax.numpy as jnp

from bnn_jax.bridge.norm import MOMENTUM

_LEVELS = 256


class HistogramTower(nn.Module):
    """Gives `rest` the pixels, from 0 to 1, and features of their histogram, as one vector.

    Parts of one image share their exposure and their resampling. Both show in the exact levels
    that occur, and a layer that is smooth in its pixels cannot tell 253 from 254.
    """

    rest: nn.Module
    units: int = 256

    @nn.compact
    def __call__(self, x: jax.Array, *, train: bool) -> jax.Array:
        pixels = x.reshape(len(x), -1)
        levels = jnp.rint(pixels.clip(0, 1) * (_LEVELS - 1)).astype(jnp.int32)
        counts = jax.vmap(lambda row: jnp.zeros(_LEVELS, jnp.float32).at[row].add(1))(levels)
        features = nn.Dense(self.units, use_bias=False)(jnp.log1p(counts))
        features = nn.relu(nn.BatchNorm(not train, momentum=MOMENTUM)(features))
        return self.rest(jnp.concatenate([pixels, features], axis=1), train=train)
