"""The link-weighted correlation of the two ends of a link, component by component."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from bnn_jax.cdmca.moments import Moments
from bnn_jax.linalg.arrays import Array, divide_or_zero, full_precision, namespace
from bnn_jax.links import Graph
from bnn_jax.links.graph import self_weights


class Products(NamedTuple):
    """Sums over one block's links, for embeddings u and v; (K,) each. Folds pool by adding."""

    uv: Array
    uu: Array
    vv: Array


LinkProducts: TypeAlias = Mapping[tuple[int, int], Products]


@full_precision
def link_products(graph: Graph, embeddings: Sequence[Array], centre: bool = True) -> LinkProducts:
    """With `centre`, about each end's own mean; without, about the embeddings' origin."""
    products = {}
    for (d, e), links in graph.items():
        u, v = embeddings[d], embeddings[e]
        left, right = links.degrees(), links.transpose().degrees()
        if d == e:
            left = right = (left + right) / 2
        if centre:
            u, v = _centred(u, left), _centred(v, right)
        products[d, e] = Products((u * links.multiply(v)).sum(axis=0), left @ u**2, right @ v**2)
    return products


def held_out_products(graph: Graph, embeddings: Sequence[np.ndarray]) -> LinkProducts:
    """About the training mean, so that folds of even a single pair can be pooled.

    A row's link to itself is left out: it would correlate perfectly on noise too.
    """
    products = dict(link_products(graph, embeddings, centre=False))
    for (d, e), links in graph.items():
        if d == e:
            own = self_weights(links) @ embeddings[d] ** 2
            products[d, e] = Products(*(total - own for total in products[d, e]))
    return products


def projected_products(moments: Moments, weights: Sequence[Array]) -> LinkProducts:
    """The centred `link_products` of the embeddings, up to a factor, with no pass over the rows."""
    return {
        (d, e): Products(
            (weights[d] * block.covariance_times(weights[e])).sum(axis=0),
            (weights[d] * block.left.covariance_times(weights[d])).sum(axis=0),
            (weights[e] * block.right.covariance_times(weights[e])).sum(axis=0),
        )
        for (d, e), block in moments.items()
    }


def pool(folds: Sequence[LinkProducts]) -> LinkProducts:
    pairs = sorted({pair for fold in folds for pair in fold})
    return {
        pair: Products(*map(sum, zip(*(f[pair] for f in folds if pair in f), strict=True)))
        for pair in pairs
    }


def mean_correlations(products: LinkProducts) -> Array:
    """Averaged over the linked pairs of views; a constant component counts 0."""
    xp = namespace(products)
    each = [
        divide_or_zero(uv, xp.sqrt(xp.maximum(uu, 0)) * xp.sqrt(xp.maximum(vv, 0)))
        for uv, uu, vv in products.values()
    ]
    return xp.clip(sum(each) / len(each), -1, 1)


def _centred(embedding: Array, degrees: Array) -> Array:
    shifted = embedding - embedding[degrees.argmax()]  # so that a constant becomes exactly zero
    return shifted - divide_or_zero(degrees @ shifted, degrees.sum())
