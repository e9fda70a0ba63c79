"""Every method on the poster, as a weighting and a constraint for the one solver.

A weighting takes the given links and each view's locality S (`heat_kernel` or
`neighbour_kernel`), and returns the weights V to fit.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import scipy.sparse

from bnn_jax.linalg.arrays import Array, namespace
from bnn_jax.links import Graph, Paired, Sparse, Weights
from bnn_jax.links.composite import Smoothed, Sum
from bnn_jax.links.heat import HeatKernel


def proposal(graph: Graph, kernels: Sequence[Weights]) -> Graph:
    """V = S W S for every block. On paired rows this is MvDM's S1 S2."""
    return {(d, e): Smoothed(kernels[d], links, kernels[e]) for (d, e), links in graph.items()}


def lpcca(graph: Graph, kernels: Sequence[Weights]) -> Graph:
    """v_ij = s1_ij s2_ij, for paired rows."""
    return {(d, e): _entrywise_product(kernels[d], kernels[e]) for d, e in graph}


def alpcca(graph: Graph, kernels: Sequence[Weights]) -> Graph:
    """v_ij = delta_ij + s1_ij + s2_ij, for paired rows. (The poster prints 1 for delta_ij.)"""
    return {(d, e): Sum((links, kernels[d], kernels[e])) for (d, e), links in graph.items()}


def lpp(graph: Graph, kernels: Sequence[Weights]) -> Graph:
    """One view's locality as its links."""
    return {(0, 0): kernels[0]}


def blm(graph: Graph) -> Graph:
    """Paired rows, each also linked to itself: variance counts as much as covariance."""
    return {
        **graph,
        **{(d, d): Paired(links.shape[0]) for pair, links in graph.items() for d in pair},
    }


class Method(NamedTuple):
    n_views: int | None = None  # None: any number
    paired: bool = False  # whether it takes only paired rows
    locality: str = "on request"  # or "optional" ("auto" tries it), "required" or "never"
    with_locality: Callable[[Graph, Sequence[Weights]], Graph] = proposal
    without_locality: Callable[[Graph], Graph] = dict
    constraint: str = "degree"


METHODS = {
    "cdmca": Method(locality="optional"),
    "proposal": Method(locality="required"),
    "cca": Method(2, paired=True),
    "mcca": Method(paired=True),
    "pls": Method(constraint="identity"),
    "blm": Method(paired=True, locality="never", without_locality=blm, constraint="identity"),
    "pca": Method(1, paired=True, locality="never", constraint="identity"),
    "gfge": Method(1),
    "cvge": Method(2),
    "himfac": Method(),
    "lpp": Method(1, paired=True, locality="required", with_locality=lpp),
    "lpcca": Method(2, paired=True, locality="required", with_locality=lpcca),
    "alpcca": Method(2, paired=True, locality="required", with_locality=alpcca),
    "mvdm": Method(2, paired=True, locality="required"),
}


def _entrywise_product(a: Weights, b: Weights) -> Weights:
    if isinstance(a, HeatKernel) and isinstance(b, HeatKernel):
        points = _side_by_side(a.left, b.left)  # exp(-x) exp(-y) = exp(-(x + y))
        return HeatKernel(points, points)
    if isinstance(a, Sparse) and isinstance(b, Sparse):
        return Sparse.from_matrix(a.to_matrix().multiply(b.to_matrix()))
    raise ValueError("LPCCA needs the same kind of locality in both views.")


def _side_by_side(a: Array, b: Array) -> Array:
    if scipy.sparse.issparse(a) or scipy.sparse.issparse(b):
        return scipy.sparse.hstack([scipy.sparse.csr_array(x) for x in (a, b)], format="csr")
    return namespace(a, b).hstack([a, b])
