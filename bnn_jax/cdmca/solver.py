"""CDMCA as one pure function, for `jit`, `vmap` and any device. It is right in float32."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax.typing import ArrayLike

from bnn_jax.cdmca.correlations import link_products, mean_correlations
from bnn_jax.cdmca.decomposition import components, decompose
from bnn_jax.cdmca.moments import moments_of_arrays
from bnn_jax.cdmca.settings import check_choice
from bnn_jax.linalg.arrays import divide_or_zero, full_precision
from bnn_jax.linalg.eigen import component_signs
from bnn_jax.linalg.whitening import spectrum_of_rows
from bnn_jax.links.checks import check_shapes
from bnn_jax.links.graph import Graph, view_degrees


class Solution(NamedTuple):
    """View d is embedded as (x - means[d]) @ weights[d]. Components beyond the rank are zero."""

    means: list[jax.Array]  # (columns,) each
    weights: list[jax.Array]  # (columns, K) each
    eigenvalues: jax.Array  # (K,), largest first
    correlations: jax.Array  # (K,)


@functools.partial(jax.jit, static_argnames=("n_components", "scale", "constraint"))
@full_precision
def solve(
    views: Sequence[ArrayLike],
    graph: Graph,
    n_components: int,
    shrinkage: ArrayLike | Sequence[ArrayLike] = 0.0,
    scale: str | None = "range",
    constraint: str = "degree",
) -> Solution:
    """Maximises the poster's (CDMCA) for dense views, (rows, columns) each.

    `graph` is {(d, e): weights} with d <= e, as from `link_graph` or `cdmca.weightings`.
    `shrinkage` is one value or one per view; it is traced, so a new one does not recompile.
    Values cannot be checked while tracing: the views must be finite, and weights non-negative.
    """
    check_choice("scale", scale)
    check_choice("constraint", constraint)
    arrays = [jnp.asarray(view, float) for view in views]
    n_rows = [len(x) for x in arrays]
    check_shapes(graph, n_rows)
    amounts = list(jnp.broadcast_to(jnp.asarray(shrinkage, float), len(arrays)))

    means, gains, spectra, turned = [], [], [], []
    for x, degrees, amount in zip(arrays, view_degrees(graph, n_rows), amounts, strict=True):
        shares = divide_or_zero(jnp.asarray(degrees, float), degrees.sum())
        unit_free = (amount == 0) & (constraint == "degree")
        mean, gain, scaled = _standardise(x, shares, scale, unit_free)
        spectrum = spectrum_of_rows(jnp.sqrt(shares)[:, None] * scaled)
        means.append(mean)
        gains.append(gain)
        spectra.append(spectrum)
        turned.append(scaled @ spectrum.axes)

    problem = decompose(moments_of_arrays(graph, turned), spectra, on_axes=True)
    found = components(problem, n_components, amounts, constraint)
    signs = component_signs(found.weights)
    weights = [gain[:, None] * w * signs for gain, w in zip(gains, found.weights, strict=True)]
    embeddings = [(x - mean) @ w for x, mean, w in zip(arrays, means, weights, strict=True)]
    correlations = mean_correlations(link_products(graph, embeddings))
    return Solution(means, weights, found.eigenvalues, correlations)


@full_precision
def transform(solution: Solution, x: ArrayLike, view: int) -> jax.Array:
    """Embeds rows of one view, fitted or new: (rows, columns) to (rows, K)."""
    return (jnp.asarray(x) - solution.means[view]) @ solution.weights[view]


def _standardise(
    x: jax.Array, shares: jax.Array, scale: str | None, unit_free: jax.Array
) -> tuple[jax.Array, jax.Array, jax.Array]:
    """The mean, each column's factor, and the centred and scaled rows."""
    linked = shares[:, None] > 0
    low, high = x.min(0, where=linked, initial=jnp.inf), x.max(0, where=linked, initial=-jnp.inf)
    shifted = x - low  # exact for a large offset, where subtracting a rounded mean is not
    offset = shares @ shifted
    centred = shifted - offset
    varies = high - low > 8 * jnp.finfo(x.dtype).eps * jnp.abs(high)  # by more than rounding
    gain = divide_or_zero(1.0, jnp.where(varies, high - low, 0))
    if scale == "std":
        gain = divide_or_zero(gain, jnp.sqrt(shares @ (centred * gain) ** 2))
    elif scale is None:
        gain = jnp.where(unit_free, gain, varies)  # where units cannot matter, keep the precision
    return low + offset, gain, centred * gain
