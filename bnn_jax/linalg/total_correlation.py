"""The sum of a batch's canonical correlations, with a gradient that is always finite."""

import jax
import jax.numpy as jnp

from bnn_jax.linalg.arrays import full_precision
from bnn_jax.linalg.eigen import leading_components
from bnn_jax.linalg.lapack import eigh
from bnn_jax.linalg.whitening import Spectrum, whitening_gains


def covariance(a: jax.Array, b: jax.Array) -> jax.Array:
    """Between the columns of (rows, p) and of (rows, q): (p, q)."""
    return (a - a.mean(axis=0)).T @ (b - b.mean(axis=0)) / max(len(a) - 1, 1)


@full_precision
def total_correlation(left: jax.Array, right: jax.Array, shrinkage: float) -> jax.Array:
    """For two (rows, n) arrays, whose covariances C become (1 - s) C + s mean(diag C) I.

    An eigenvector has no derivative where eigenvalues coincide. But the sum is the maximum of a
    Lagrangian over the canonical weights, so its gradient is the Lagrangian's with them held fixed.
    """
    own = [_shrunk(covariance(rows, rows), shrinkage) for rows in (left, right)]
    cross = covariance(left, right)
    white_left, white_right = (_whitener(c) for c in jax.lax.stop_gradient(own))
    whitened = white_left.T @ jax.lax.stop_gradient(cross) @ white_right
    present = [jnp.ones(len(cross), bool)] * 2
    correlations, (u, v) = leading_components({(0, 1): whitened}, present, len(cross))
    a, b = white_left @ u, white_right @ v  # each component has variance 1/2 in each view
    variances = jnp.sum(a * (own[0] @ a) + b * (own[1] @ b), axis=0)
    return 2 * jnp.sum(a * (cross @ b)) - correlations @ (variances - 1)


def _shrunk(c: jax.Array, shrinkage: float) -> jax.Array:
    return (1 - shrinkage) * c + shrinkage * jnp.trace(c) / len(c) * jnp.eye(len(c))


def _whitener(c: jax.Array) -> jax.Array:
    variances, axes = eigh(c)
    return axes * whitening_gains(Spectrum(jnp.maximum(variances, 0), axes, 0.0), 0.0)
