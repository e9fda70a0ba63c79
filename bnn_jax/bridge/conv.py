"""A convolution that equals `flax.linen.Conv` and is several times faster on a CPU.

Activations are (channels, height, width, batch). With the batch last, every shift of the kernel
moves whole vectors, and batch normalisation sums along contiguous memory. XLA's compilers for
GPUs and TPUs choose their own physical layout, so the order costs them nothing.
"""

import functools

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from jax.typing import DTypeLike


class BatchLastConv(nn.Module):
    """`nn.Conv` without a bias, and with the same kernel, on (channels, height, width, batch)."""

    features: int
    kernel_size: tuple[int, int]
    strides: tuple[int, int] = (1, 1)
    padding: str = "VALID"
    dtype: DTypeLike = jnp.float32

    @nn.compact
    def __call__(self, x: jax.Array) -> jax.Array:
        shape = (*self.kernel_size, len(x), self.features)
        kernel = self.param("kernel", nn.initializers.lecun_normal(), shape, jnp.float32)
        pads = jax.lax.padtype_to_pads(x.shape[1:3], self.kernel_size, self.strides, self.padding)
        return _convolve(x.astype(self.dtype), kernel.astype(self.dtype), self.strides, pads)


class BatchLastUpConv(nn.Module):
    """`nn.ConvTranspose` of 3 x 3 and stride 2, without a bias: it doubles height and width.

    Each of an output pixel's four parities is a 2 x 2 convolution, so no zeros are interleaved.
    """

    features: int

    @nn.compact
    def __call__(self, x: jax.Array) -> jax.Array:
        channels, height, width, batch = x.shape
        shape = (3, 3, channels, self.features)
        kernel = self.param("kernel", nn.initializers.lecun_normal(), shape, jnp.float32)
        taps = np.array([[0, 3], [2, 1]])  # by input position and output parity; tap 3 is zero
        spread = jnp.pad(kernel, [(0, 1), (0, 1), (0, 0), (0, 0)])[taps][:, :, taps]
        spread = spread.transpose(0, 2, 4, 5, 1, 3).reshape(2, 2, channels, -1)
        parities = _convolve(x, spread, (1, 1), [(1, 0), (1, 0)])
        pixels = parities.reshape(-1, 2, 2, height, width, batch).transpose(0, 3, 1, 4, 2, 5)
        return pixels.reshape(-1, 2 * height, 2 * width, batch)


def _convolve(
    x: jax.Array, kernel: jax.Array, strides: tuple[int, int], pads: list[tuple[int, int]]
) -> jax.Array:
    return jax.lax.platform_dependent(
        x,
        kernel,
        # Stacking the taps again in the backward pass is cheaper than keeping them in cache.
        cpu=jax.checkpoint(functools.partial(conv_by_matmul, strides=strides, pads=pads)),
        default=functools.partial(conv_by_xla, strides=strides, pads=pads),
    )


def conv_by_xla(
    x: jax.Array, kernel: jax.Array, strides: tuple[int, int], pads: list[tuple[int, int]]
) -> jax.Array:
    """XLA's own convolution: the accelerators' path."""
    layouts = ("CHWN", "HWIO", "CHWN")
    return jax.lax.conv_general_dilated(x, kernel, strides, pads, dimension_numbers=layouts)


def conv_by_matmul(
    x: jax.Array, kernel: jax.Array, strides: tuple[int, int], pads: list[tuple[int, int]]
) -> jax.Array:
    """The same convolution as one matrix product.

    The kernel's rows are stacked on the input's channels. Its columns go there too (im2col), or
    on the output's channels, to be shifted and added afterwards, whichever moves less memory.
    For a 3 x 3 kernel the second copies each side 3 times instead of the input 9 times.
    """
    rows, columns, n_in, n_out = kernel.shape
    x = jnp.pad(x, [(0, 0), *pads, (0, 0)])
    row_taps = _taps(x, rows, strides[0], axis=1)
    if strides[1] > 1 or rows * columns * n_in <= rows * n_in + columns * n_out:
        taps = [tap for row in row_taps for tap in _taps(row, columns, strides[1], axis=2)]
        return _mix_channels(kernel.reshape(-1, n_out).T, jnp.concatenate(taps))
    weights = kernel.transpose(1, 3, 0, 2).reshape(columns * n_out, rows * n_in)
    parts = jnp.split(_mix_channels(weights, jnp.concatenate(row_taps)), columns)
    width = x.shape[2] - columns + 1
    return functools.reduce(jnp.add, (part[:, :, j : j + width] for j, part in enumerate(parts)))


def _taps(x: jax.Array, size: int, stride: int, axis: int) -> list[jax.Array]:
    """What each of a kernel's `size` positions sees as it slides along `axis`."""
    span = x.shape[axis] - size + 1
    return [jax.lax.slice_in_dim(x, start, start + span, stride, axis) for start in range(size)]


def _mix_channels(weights: jax.Array, x: jax.Array) -> jax.Array:
    # Flattened by hand: with several free axes, XLA transposes both sides of the gradient.
    return (weights @ x.reshape(len(x), -1)).reshape(len(weights), *x.shape[1:])
