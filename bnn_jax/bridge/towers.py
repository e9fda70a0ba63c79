"""The paper's towers: hidden layers with batch norm and ReLU, a linear map, a sigmoid.

A tower is any Flax module called as `tower(x, train=...)` that maps (batch, ...) to (batch, n).

`output_norm` departs from the paper: it standardises what enters the sigmoid. An output can then
not get stuck at 0 or 1, which is the way the bridge loss fails (see `BridgeLoss`). With `sigmoid`
off, for an objective that is not `bounded`, a tower ends in the plain linear map.
"""

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax.typing import DTypeLike

from bnn_jax.bridge.conv import BatchLastConv
from bnn_jax.bridge.norm import MOMENTUM, BatchNormRelu

# Wide, because only outputs near 0 and 1 put unlinked rows further apart than gamma.
LOGIT_STD = 8.0


class ConvTower(nn.Module):
    """For images (batch, height, width, channels) and signals (batch, length[, channels]).

    `dtype` is the precision of the hidden layers. Weights, statistics and outputs stay float32.
    `hidden_units` are dense layers after the convolutions; the paper has none.
    """

    n_outputs: int = 50
    filters: tuple[int, ...] = (10, 10, 10)
    kernel_size: int = 3
    stride: int = 1
    padding: str = "VALID"
    output_norm: bool = True
    dtype: DTypeLike = jnp.float32
    hidden_units: tuple[int, ...] = ()
    dropout: float = 0.0
    sigmoid: bool = True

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
            x = BatchNormRelu()(x, train=train)
        x = x.reshape(-1, x.shape[-1])
        if self.hidden_units:
            x = _dense_layers(self, x.T, train).T
        return _Output(self.n_outputs, self.output_norm, self.sigmoid, name="output")(x, train)


class DenseTower(nn.Module):
    """The paper's fully connected variant, for inputs of any shape."""

    n_outputs: int = 50
    hidden_units: tuple[int, ...] = (256, 256, 256)
    output_norm: bool = True
    dtype: DTypeLike = jnp.float32
    dropout: float = 0.0
    sigmoid: bool = True

    @nn.compact
    def __call__(self, x: jax.Array, *, train: bool) -> jax.Array:
        x = _dense_layers(self, x.reshape(len(x), -1), train)
        return _Output(self.n_outputs, self.output_norm, self.sigmoid, name="output")(x.T, train)


def _dense_layers(tower: ConvTower | DenseTower, x: jax.Array, train: bool) -> jax.Array:
    for units in tower.hidden_units:
        x = nn.Dense(units, use_bias=False, dtype=tower.dtype)(x)
        x = nn.relu(nn.BatchNorm(not train, -1, MOMENTUM, dtype=tower.dtype)(x))
        x = nn.Dropout(tower.dropout, deterministic=not train)(x)
    return x


class _Output(nn.Module):
    """The linear map and the sigmoid, from (features, batch) to (batch, n_outputs) in float32."""

    n_outputs: int
    norm: bool
    sigmoid: bool

    @nn.compact
    def __call__(self, x: jax.Array, train: bool) -> jax.Array:
        initializer = nn.initializers.lecun_normal(in_axis=1, out_axis=0)
        kernel = self.param("kernel", initializer, (self.n_outputs, len(x)), jnp.float32)
        logits = jnp.matmul(kernel.astype(x.dtype), x, preferred_element_type=jnp.float32)
        # Without the barrier, XLA:CPU folds the transpose into the product and picks a slow kernel.
        logits = jax.lax.optimization_barrier(logits).T
        if self.norm and self.sigmoid:
            centred = nn.BatchNorm(not train, momentum=MOMENTUM, use_bias=False, use_scale=False)
            return nn.sigmoid(LOGIT_STD * centred(logits))
        logits += self.param("bias", nn.initializers.zeros, (self.n_outputs,), jnp.float32)
        return nn.sigmoid(logits) if self.sigmoid else logits
