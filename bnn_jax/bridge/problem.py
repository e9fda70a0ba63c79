"""What a bridge network learns from."""

import zlib
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import scipy.sparse

from bnn_jax.bridge.objectives import Objective
from bnn_jax.bridge.sparse_rows import SparseRows
from bnn_jax.bridge.state import Towers, abstract_call
from bnn_jax.linalg.arrays import dense
from bnn_jax.linalg.table import column_bounds
from bnn_jax.links import Links, Paired, SameLabel, Weights
from bnn_jax.links.both_ways import BothWays
from bnn_jax.links.checks import link_graph
from bnn_jax.links.negatives import sample_unlinked
from bnn_jax.links.samplers import Among

LinkGraph = dict[tuple[int, int], Links]


class Problem(NamedTuple):
    """Views, each (rows, ...) in float32, and the links between their rows.

    A view is an array or `SparseRows`. No negative is linked in `graph`, and positives are drawn
    from it too, unless `with_positives` has set others.
    """

    views: tuple[Any, ...]
    graph: LinkGraph
    positives: dict[tuple[int, int], Among] | None = None


def make_problem(views: Sequence[Any], links: Any = None) -> Problem:
    """Checks views, which are arrays or SciPy sparse matrices, against their links.

    `links` is None (row i with row i), a dense or sparse matrix of weights, `same_label(...)`, or
    `{(d, e): any of these}`.
    """
    arrays = tuple(_checked_view(view, index) for index, view in enumerate(views))
    if len(arrays) < 2 and links is None:
        raise ValueError("The bridge network needs two views, or one with links between its rows.")
    graph = link_graph(links, [len(view) for view in arrays])
    return Problem(arrays, {p: _with_negatives(for_training(p, b)) for p, b in graph.items()})


def with_positives(problem: Problem, positives: Mapping[tuple[int, int], Among]) -> Problem:
    """Draws from other samplers. Problems that differ only in them share a compiled step."""
    graph = dict(problem.graph)
    for pair, among in positives.items():
        if isinstance(graph[pair], Paired) and not isinstance(among.pairs, Paired):
            # The same links, but without the promise that all paired blocks draw the same rows.
            rows = np.arange(graph[pair].shape[0])
            graph[pair] = SameLabel(rows, rows, len(rows))
    return Problem(problem.views, graph, dict(positives))


def _checked_view(view: Any, index: int) -> np.ndarray | SparseRows:
    is_sparse = scipy.sparse.issparse(view)
    view = scipy.sparse.csr_array(view, dtype=np.float32) if is_sparse else np.asarray(view, "f4")
    if view.ndim < 2 or view.shape[0] < 2 or 0 in view.shape:
        raise ValueError(
            f"View {index} has shape {view.shape}, but needs (rows, ...) with two rows or more."
        )
    flat = view.reshape(view.shape[0], -1)
    low, high = column_bounds(flat.tocsr() if is_sparse else flat)
    if not np.isfinite([low, high]).all():
        finite = np.isfinite(dense(flat.min(axis=1))) & np.isfinite(dense(flat.max(axis=1)))
        raise ValueError(f"View {index} has a NaN or infinite value in row {finite.argmin()}.")
    if (low == high).all():
        raise ValueError(f"Every row of view {index} is the same, so there is nothing to learn.")
    return SparseRows.from_matrix(view) if is_sparse else view


def for_training(pair: tuple[int, int], block: Weights) -> Links:
    if not isinstance(block, Links):
        raise ValueError(f"Pairs cannot be drawn from the {type(block).__name__} links of {pair}.")
    return BothWays(block) if pair[0] == pair[1] else block


def _with_negatives(block: Links) -> Links:
    # Drawing costs a compilation, so it waits for a first sign that everything is linked.
    suspect = block.linked(np.arange(block.shape[0]), np.zeros(1, int)).all()  # type: ignore[arg-type]
    if suspect and not sample_unlinked(jax.random.key(0), jax.device_put(block), 100).found.any():
        raise ValueError("Every pair of rows is linked, so there are no negatives to learn from.")
    return block


def gather(
    view: Any, rows: jax.Array, alter: Callable[[jax.Array], jax.Array] = lambda cells: cells
) -> jax.Array:
    """Some rows of a view, dense, under `jit`. `alter` acts cell by cell, and keeps 0 at 0."""
    if isinstance(view, SparseRows):
        return view.dense(rows, alter)
    # XLA:CPU copies flat rows as vectors, but images with one channel a pixel at a time.
    return alter(jnp.reshape(view, (len(view), -1))[rows]).reshape(len(rows), *view.shape[1:])


def check_towers(towers: Towers, objective: Objective, problem: Problem) -> None:
    """Raises unless the towers map the views to one space. Nothing is compiled."""
    if len(towers) != len(problem.views):
        raise ValueError(f"There are {len(problem.views)} views but {len(towers)} towers.")
    if objective.decodes and not all(hasattr(tower, "decode") for tower in towers):
        raise ValueError(
            f"{type(objective).__name__} needs towers with a decode method. Wrap each in "
            "bnn_jax.bridge.decoders.Autoencoder."
        )
    shapes = [
        abstract_call(tower, view.shape[1:])[0].shape[1:]
        for tower, view in zip(towers, problem.views, strict=True)
    ]
    if len(set(shapes)) > 1 or len(shapes[0]) != 1:
        raise ValueError(f"The towers must give vectors of one size, not of the shapes {shapes}.")


def checksum(problem: Problem) -> int:
    """Of the views and the links."""
    value = 0
    for leaf in jax.tree.leaves(problem):
        value = zlib.crc32(np.ascontiguousarray(leaf).data, value)
    return value
