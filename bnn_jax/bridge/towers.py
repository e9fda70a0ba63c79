"""The paper's towers: hidden layers with batch norm and ReLU, a linear map, a sigmoid.

A tower is any Flax module called as `tower(x, train=...)` that maps (batch, ...) to (batch, n).
"""

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax.typing import DTypeLike

from bnn_jax.bridge.conv import BatchLastConv

# Flax's default of 0.99 leaves stale statistics after a run of a few hundred steps.
_MOMENTUM = 0.9


class ConvTower(nn.Module):
    """For images (batch, height, width, channels) and signals (batch, length[, channels]).

    `dtype` is the precision of the hidden layers. Weights, statistics and outputs stay float32.
    """

    n_outputs: int = 50
    filters: tuple[int, ...] = (10, 10, 10)
    kernel_size: int = 3
    stride: int = 1
    padding: str = "VALID"
    dtype: DTypeLike = jnp.float32

    @nn.nowrap
    def fits(self, row_shape: tuple[int, ...]) -> bool:
        """Whether anything is left of such a row after the convolutions."""
        size = min(row_shape[:2]) if len(row_shape) == 3 else row_shape[0]
        for _ in self.filters:
            size = (size - self.kernel_size) // self.stride + 1
        return size >= 1 or self.padding == "SAME"

    @nn.compact
    def __call__(self, x: jax.Array, *, train: bool) -> jax.Array:
        if not self.fits(x.shape[1:]):
            raise ValueError(
                f"Rows of shape {x.shape[1:]} are too small for {len(self.filters)} convolutions "
                "without padding. Use same padding."
            )
        kernel_size = (self.kernel_size if x.ndim == 4 else 1, self.kernel_size)
        strides = (self.stride, self.stride)
        images = x if x.ndim == 4 else x.reshape(len(x), 1, x.shape[1], -1)
        x = images.transpose(3, 1, 2, 0)
        for features in self.filters:
            x = BatchLastConv(features, kernel_size, strides, self.padding, self.dtype)(x)
            x = nn.relu(nn.BatchNorm(not train, 0, _MOMENTUM, dtype=self.dtype)(x))
        return _output_layer(x.reshape(-1, x.shape[-1]).T, self.n_outputs, self.dtype)


class DenseTower(nn.Module):
    """The paper's fully connected variant, for inputs of any shape."""

    n_outputs: int = 50
    hidden_units: tuple[int, ...] = (256, 256, 256)
    dtype: DTypeLike = jnp.float32

    @nn.compact
    def __call__(self, x: jax.Array, *, train: bool) -> jax.Array:
        x = x.reshape(len(x), -1)
        for units in self.hidden_units:
            x = nn.Dense(units, use_bias=False, dtype=self.dtype)(x)
            x = nn.relu(nn.BatchNorm(not train, -1, _MOMENTUM, dtype=self.dtype)(x))
        return _output_layer(x, self.n_outputs, self.dtype)


def _output_layer(x: jax.Array, n_outputs: int, dtype: DTypeLike) -> jax.Array:
    return nn.sigmoid(nn.Dense(n_outputs, dtype=dtype, name="output")(x).astype(jnp.float32))
