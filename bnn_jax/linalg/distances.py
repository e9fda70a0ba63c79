"""Distances between rows, in float32 and with a finite gradient at zero."""

import jax
import jax.numpy as jnp


def mean_squared_difference(a: jax.Array, b: jax.Array) -> jax.Array:
    """The square of Eq. 1 between matching rows: (rows, n) twice, to (rows,)."""
    return jnp.mean(jnp.square(a - b), axis=-1)


def all_mean_squared_differences(a: jax.Array, b: jax.Array) -> jax.Array:
    """The square of Eq. 1 between every row of `a` and every row of `b`, (len(a), len(b))."""
    # A shift changes no distance, and keeps the three terms from cancelling.
    centre = jax.lax.stop_gradient(a.mean(axis=0))
    a, b = a - centre, b - centre
    products = jnp.matmul(a, b.T, precision=jax.lax.Precision.HIGHEST)
    squares = jnp.sum(a * a, axis=1)[:, None] + jnp.sum(b * b, axis=1)
    return jnp.maximum(squares - 2 * products, 0) / a.shape[1]


def safe_sqrt(squares: jax.Array) -> jax.Array:
    """The square root, with gradient 0 instead of infinity at 0."""
    zero = squares == 0
    return jnp.where(zero, 0, jnp.sqrt(jnp.where(zero, 1, squares)))


def squared_errors(a: jax.Array, b: jax.Array) -> jax.Array:
    """The squared Euclidean distance between matching rows of any shape: (rows,)."""
    return jnp.sum(jnp.square(a - b).reshape(len(a), -1), axis=1)


def unit_rows(rows: jax.Array) -> jax.Array:
    """(rows, n) at length 1. A row of zeros stays one."""
    return rows * jax.lax.rsqrt(jnp.sum(rows * rows, axis=1, keepdims=True) + 1e-12)
