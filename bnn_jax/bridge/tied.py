"""Towers that decode through their own weights, transposed: CorrNet's and 2WayNet's."""

import itertools
import math

import flax.linen as nn
import jax

from bnn_jax.bridge.norm import MOMENTUM

_LEAK = 0.3


class ShallowTower(nn.Module):
    """One sigmoid layer each way, for rows of `row_shape` with values from 0 to 1."""

    row_shape: tuple[int, ...]
    n_outputs: int = 50

    def setup(self) -> None:
        shape = (math.prod(self.row_shape), self.n_outputs)
        self.kernel = self.param("kernel", nn.initializers.glorot_uniform(), shape)
        self.row_bias = self.param("row_bias", nn.initializers.zeros, shape[:1])
        self.code_bias = self.param("code_bias", nn.initializers.zeros, shape[1:])

    def __call__(self, x: jax.Array, *, train: bool) -> jax.Array:
        return nn.sigmoid(x.reshape(len(x), -1) @ self.kernel + self.code_bias)

    def decode(self, code: jax.Array) -> jax.Array:
        return nn.sigmoid(code @ self.kernel.T + self.row_bias).reshape(-1, *self.row_shape)


class TwoWayTower(nn.Module):
    """One view's half of a 2WayNet: the way from the other view leaves through it, backwards.

    Each layer is a leaky ReLU, then batch norm. The code's norm learns no scale, which stands in
    for the paper's penalty on small scales.
    """

    row_shape: tuple[int, ...]
    n_outputs: int = 50
    hidden_units: tuple[int, ...] = (392,)
    dropout: float = 0.0

    def setup(self) -> None:
        sizes = (math.prod(self.row_shape), *self.hidden_units, self.n_outputs)
        zeros, shapes = nn.initializers.zeros, list(enumerate(itertools.pairwise(sizes)))
        self.kernels = [
            self.param(f"kernel_{i}", nn.initializers.glorot_uniform(), s) for i, s in shapes
        ]
        self.biases = [self.param(f"bias_{i}", zeros, s[1:]) for i, s in shapes]
        self.back_biases = [self.param(f"back_bias_{i}", zeros, s[:1]) for i, s in shapes]
        self.norms = [
            nn.BatchNorm(momentum=MOMENTUM, use_scale=i < len(self.hidden_units)) for i, _ in shapes
        ]
        self.noise = nn.Dropout(self.dropout)

    def __call__(self, x: jax.Array, *, train: bool) -> jax.Array:
        x = x.reshape(len(x), -1)
        for index, (kernel, norm) in enumerate(zip(self.kernels, self.norms, strict=True)):
            x = self.noise(x, deterministic=not train) if index else x
            x = norm(nn.leaky_relu(x @ kernel + self.biases[index], _LEAK), not train)
        return x

    def decode(self, code: jax.Array) -> jax.Array:
        x = code
        for index in reversed(range(len(self.kernels))):
            x = x @ self.kernels[index].T + self.back_biases[index]
            x = nn.leaky_relu(x, _LEAK) if index else x
        return x.reshape(-1, *self.row_shape)
