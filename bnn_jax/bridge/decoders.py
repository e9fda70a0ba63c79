"""Decoders, from the common space back to a view, and a tower that carries one."""

import math
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np

from bnn_jax.bridge.conv import BatchLastConv, BatchLastUpConv
from bnn_jax.bridge.embed import apply_to_rows


class Autoencoder(nn.Module):
    """A tower with a `decode` method. The decoder's weights move with the tower's own."""

    encoder: nn.Module
    decoder: nn.Module

    def __call__(self, x: jax.Array, *, train: bool) -> jax.Array:
        code = self.encoder(x, train=train)
        if self.is_initializing():
            self.decoder(code)
        return code

    def decode(self, code: jax.Array) -> jax.Array:
        return self.decoder(code)


class ConvDecoder(nn.Module):
    """The paper's, for images of `row_shape` (height, width, channels) with values from 0 to 1.

    A linear map makes a small image, which each transposed convolution doubles: on MNIST halves
    from 4 x 2 x 8 to 28 x 14 x 32. A last convolution gives the pixels.
    """

    row_shape: tuple[int, ...]
    filters: tuple[int, ...] = (8, 16, 32)

    @nn.compact
    def __call__(self, code: jax.Array) -> jax.Array:
        *size, channels = self.row_shape
        heights, widths = (
            [math.ceil(length / 2**n) for n in range(len(self.filters), -1, -1)] for length in size
        )
        x = nn.Dense(self.filters[0] * heights[0] * widths[0])(code)
        x = x.T.reshape(-1, heights[0], widths[0], len(code))
        for features, height, width in zip(self.filters, heights[1:], widths[1:], strict=True):
            x = nn.relu(_Bias()(BatchLastUpConv(features)(x)[:, :height, :width]))
        x = _Bias()(BatchLastConv(channels, (3, 3), padding="SAME")(x))
        return nn.sigmoid(x).transpose(3, 1, 2, 0)


class DenseDecoder(nn.Module):
    """For rows of any shape. With `sigmoid`, its values lie between 0 and 1."""

    row_shape: tuple[int, ...]
    hidden_units: tuple[int, ...] = (256,)
    sigmoid: bool = False

    @nn.compact
    def __call__(self, code: jax.Array) -> jax.Array:
        x = code
        for units in self.hidden_units:
            x = nn.relu(nn.Dense(units)(x))
        x = nn.Dense(math.prod(self.row_shape))(x).reshape(len(code), *self.row_shape)
        return nn.sigmoid(x) if self.sigmoid else x


def decode(tower: nn.Module, variables: dict[str, Any], codes: np.ndarray) -> np.ndarray:
    """Rows of a trained tower's view, from any tower's outputs."""
    return apply_to_rows(tower, "decode", variables, codes)


class _Bias(nn.Module):
    @nn.compact
    def __call__(self, x: jax.Array) -> jax.Array:
        return x + self.param("bias", nn.initializers.zeros, (len(x), 1, 1, 1), jnp.float32)
