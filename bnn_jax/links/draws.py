"""Searching and drawing in long arrays, under `jit`."""

from __future__ import annotations

import math
from collections.abc import Callable

from bnn_jax.linalg.arrays import Array
from bnn_jax.linalg.lazy_jax import jax, jnp


def bisect(is_before: Callable[[jax.Array], jax.Array], size: int, shape: tuple) -> jax.Array:
    """For each element of `shape`, the first index in range(size) that is not before its target.

    Gives the last index where there is none.
    """

    def halve(_: int, bounds: tuple[jax.Array, jax.Array]) -> tuple[jax.Array, jax.Array]:
        low, high = bounds
        middle = low + (high - low) // 2
        before = is_before(middle)
        after = jnp.minimum(middle + 1, high)
        return jnp.where(before, after, low), jnp.where(before, high, middle)

    bounds = jnp.zeros(shape, jnp.int32), jnp.full(shape, size - 1, jnp.int32)
    return jax.lax.fori_loop(0, size.bit_length(), halve, bounds)[0]


def draw_by_weight(key: jax.Array, weights: Array, count: int) -> jax.Array:
    """`count` indices, each with probability proportional to its weight.

    A block is drawn first and then a place in it: one float32 cannot tell millions of links apart.
    """
    width = math.isqrt(len(weights)) + 1
    blocks = jnp.pad(jnp.asarray(weights, float), (0, -len(weights) % width)).reshape(-1, width)
    running = jnp.cumsum(blocks, axis=1)
    block_key, place_key = jax.random.split(key)
    block = jax.random.choice(block_key, len(blocks), (count,), p=running[:, -1])
    target = running[block, -1] * (1 - jax.random.uniform(place_key, (count,)))
    return block * width + bisect(lambda place: running[block, place] < target, width, (count,))
