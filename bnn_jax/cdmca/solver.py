"""CDMCA as one pure function, for `jit`, `vmap` and any device. It is right in float32."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax.typing import ArrayLike

from bnn_jax.cdmca.correlations import link_products, mean_correlations
from bnn_jax.cdmca.decomposition import Decomposition, components, decompose
from bnn_jax.cdmca.moments import moments_of_arrays
from bnn_jax.cdmca.settings import check_choice
from bnn_jax.linalg.arrays import divide_or_zero, full_precision
from bnn_jax.linalg.eigen import component_signs
from bnn_jax.linalg.whitening import is_precise, rough_spectrum, spectrum_of_rows
from bnn_jax.links import Paired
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

    is_even = all(isinstance(block, Paired) for block in graph.values())
    means, gains, scaled, row_shares = [], [], [], []
    for x, degrees, amount in zip(arrays, view_degrees(graph, n_rows), amounts, strict=True):
        shares = divide_or_zero(jnp.asarray(degrees, float), degrees.sum())
        unit_free = (amount == 0) & (constraint == "degree")
        mean, gain, rows = _standardise(x, shares, is_even, scale, unit_free)
        means.append(mean)
        gains.append(gain)
        scaled.append(rows)
        row_shares.append(shares[0] if is_even else shares[:, None])

    problem = _decomposed(graph, scaled, row_shares)
    found = components(problem, n_components, amounts, constraint)
    signs = component_signs(found.weights)
    weights = [gain[:, None] * w * signs for gain, w in zip(gains, found.weights, strict=True)]
    embeddings = [x @ w for x, w in zip(scaled, found.weights, strict=True)]
    correlations = mean_correlations(link_products(graph, embeddings))
    return Solution(means, weights, found.eigenvalues, correlations)


@full_precision
def transform(solution: Solution, x: ArrayLike, view: int) -> jax.Array:
    """Embeds rows of one view, fitted or new: (rows, columns) to (rows, K)."""
    return (jnp.asarray(x) - solution.means[view]) @ solution.weights[view]


def _decomposed(graph: Graph, views: list[jax.Array], shares: list[jax.Array]) -> Decomposition:
    """`shares` are (rows, 1), or one for all rows. Well-conditioned views need one product."""
    rough = [
        rough_spectrum(x, share) if x.shape[0] > x.shape[1] else None
        for x, share in zip(views, shares, strict=True)
    ]

    def refined() -> Decomposition:
        spectra = [
            spectrum_of_rows(jnp.sqrt(share) * x, own)
            for x, share, own in zip(views, shares, rough, strict=True)
        ]
        turned = [x @ spectrum.axes for x, spectrum in zip(views, spectra, strict=True)]
        return decompose(moments_of_arrays(graph, turned), spectra, on_axes=True)

    tall = [own for own in rough if own is not None]
    if len(tall) < len(views):
        return refined()
    are_precise = jnp.stack([is_precise(own) for own in tall]).all()
    return jax.lax.cond(
        are_precise, lambda: decompose(moments_of_arrays(graph, views), tall), refined
    )


def _standardise(
    x: jax.Array, shares: jax.Array, is_even: bool, scale: str | None, unit_free: jax.Array
) -> tuple[jax.Array, jax.Array, jax.Array]:
    """The mean, each column's factor, and the centred and scaled rows."""
    linked = None if is_even else shares[:, None] > 0  # a mask costs a copy of the rows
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
