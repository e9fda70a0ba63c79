"""Canonical components of the features, from the closed form's, the towers' or both."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bnn_jax.cdmca.decomposition import components
from bnn_jax.cdmca.problem import decompose_moments
from bnn_jax.cdmca.settings import Settings
from bnn_jax.cdmca.streaming import stream_moments
from bnn_jax.estimators.network.scaling import Scaling
from bnn_jax.linalg.arrays import divide_or_zero
from bnn_jax.linalg.eigen import component_signs
from bnn_jax.linalg.table import Table
from bnn_jax.links.graph import Graph, view_degrees

SOURCES = ("closed_form", "both", "towers")
# Two sets of unit variance lie side by side, so shrinkage favours the directions that both found.
_JOINING_SHRINKAGE = 0.8
_ROUNDING = 1e-6  # of float32 outputs, relative to their variance


class Head(NamedTuple):
    """One view's embedding is (features - mean) @ weights."""

    mean: np.ndarray
    weights: np.ndarray
    deviations: np.ndarray

    def standard(self, features: np.ndarray) -> np.ndarray:
        """The embedding at unit variance."""
        return (features - self.mean) @ divide_or_zero(self.weights, self.deviations)


def fit_heads(
    source: str, features: Sequence[np.ndarray], graph: Graph, n_linear: int, n_components: int
) -> list[Head]:
    """The first `n_linear` features are the closed form's, which alone are left as they are."""
    eye = np.eye(features[0].shape[1])
    linear, towers = [eye[:, :n_linear]] * len(features), [eye[:, n_linear:]] * len(features)
    if source == "closed_form":
        return _heads(features, graph, linear)
    if source == "both":
        towers = _canonical(features, graph, towers, n_components, _ROUNDING)
        sides = zip(_heads(features, graph, linear), _heads(features, graph, towers), strict=True)
        joined = [np.hstack([divide_or_zero(h.weights, h.deviations) for h in s]) for s in sides]
        towers = _canonical(features, graph, joined, n_components, _JOINING_SHRINKAGE)
    return _heads(features, graph, _canonical(features, graph, towers, n_components, _ROUNDING))


def linear_scalings(
    source: str, features: Sequence[np.ndarray], graph: Graph, n_linear: int
) -> list[Scaling]:
    """What standardises the closed form's components; none of them if they are the `source`."""
    count = 0 if source == "closed_form" else n_linear
    heads = _heads([x[:, :count] for x in features], graph, [np.eye(count)] * len(features))
    return [Scaling(head.mean, divide_or_zero(1.0, head.deviations)) for head in heads]


def _canonical(
    features: Sequence[np.ndarray],
    graph: Graph,
    bases: Sequence[np.ndarray],
    count: int,
    shrinkage: float,
) -> list[np.ndarray]:
    """Weights on the features, for the leading components of `features[d] @ bases[d]`."""
    tables = [Table.plain((x - x[0]) @ basis) for x, basis in zip(features, bases, strict=True)]
    amounts, widths = [shrinkage] * len(tables), [table.shape[1] for table in tables]
    problem = decompose_moments(Settings(), stream_moments(graph, tables), widths, amounts)
    found = components(problem, count, amounts, "degree")
    weights = [basis @ own for basis, own in zip(bases, found.weights, strict=True)]
    signs = component_signs(weights)
    return [own * signs for own in weights]


def _heads(features: Sequence[np.ndarray], graph: Graph, maps: Sequence[np.ndarray]) -> list[Head]:
    heads = []
    degrees = view_degrees(graph, [len(x) for x in features])
    for x, weights, own in zip(features, maps, degrees, strict=True):
        shares = own / own.sum()
        mean = shares @ x
        heads.append(Head(mean, weights, np.sqrt(shares @ ((x - mean) @ weights) ** 2)))
    return heads
