"""The link graph: which rows belong together, and how strongly."""

from bnn_jax.links.base import Links, Weights
from bnn_jax.links.checks import link_graph
from bnn_jax.links.dense import Dense
from bnn_jax.links.graph import Graph
from bnn_jax.links.labels import SameLabel, same_label
from bnn_jax.links.paired import Paired
from bnn_jax.links.sparse import Sparse

__all__ = [
    "Dense",
    "Graph",
    "Links",
    "Paired",
    "SameLabel",
    "Sparse",
    "Weights",
    "link_graph",
    "same_label",
]
