"""What a bridge network learns from."""

import functools
import zlib
from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import numpy as np
import numpy.typing as npt

from bnn_jax.bridge.state import Towers
from bnn_jax.links import Links
from bnn_jax.links.checks import link_graph
from bnn_jax.links.negatives import sample_unlinked


class Problem(NamedTuple):
    """Two views, each (rows, ...) in float32, and the links between their rows."""

    views: tuple[jax.Array | np.ndarray, ...]
    links: Links


def make_problem(views: Sequence[npt.ArrayLike], links: Any = None) -> Problem:
    """Checks two views against their links.

    `links` is None (row i with row i), a dense or sparse matrix of weights, or `same_label(...)`.
    """
    arrays = tuple(np.asarray(view, np.float32) for view in views)
    if len(arrays) != 2:
        raise ValueError(f"The bridge network takes two views, not {len(arrays)}.")
    for index, view in enumerate(arrays):
        if view.ndim < 2 or len(view) < 2 or not view.size:
            raise ValueError(
                f"View {index} has shape {view.shape}, but needs (rows, ...) with two rows or more."
            )
        finite = np.isfinite(view).reshape(len(view), -1).all(axis=1)
        if not finite.all():
            raise ValueError(f"View {index} has a NaN or infinite value in row {finite.argmin()}.")
        if (view == view[0]).all():
            raise ValueError(
                f"Every row of view {index} is the same, so there is nothing to learn."
            )
    graph = link_graph(links, [len(view) for view in arrays])
    block = graph.get((0, 1))
    if len(graph) > 1 or not isinstance(block, Links):
        raise ValueError("The bridge network takes one set of links, between views 0 and 1.")
    # Drawing costs a compilation, so it waits for a first sign that everything is linked.
    suspect = block.linked(np.arange(block.shape[0]), np.zeros(1, int)).all()  # type: ignore[arg-type]
    if suspect and not sample_unlinked(jax.random.key(0), jax.device_put(block), 100).found.any():
        raise ValueError("Every pair of rows is linked, so there are no negatives to learn from.")
    return Problem(arrays, block)


def check_towers(towers: Towers, problem: Problem) -> None:
    """Raises unless the towers map the views to one space. Nothing is compiled."""
    if len(towers) != len(problem.views):
        raise ValueError(f"There are {len(problem.views)} views but {len(towers)} towers.")
    key, shapes = jax.eval_shape(lambda: jax.random.key(0)), []
    for tower, view in zip(towers, problem.views, strict=True):
        rows = jax.ShapeDtypeStruct((2, *view.shape[1:]), view.dtype)
        output, _ = jax.eval_shape(
            functools.partial(tower.init_with_output, train=False), key, rows
        )
        shapes.append(output.shape[1:])
    if len(set(shapes)) > 1 or len(shapes[0]) != 1:
        raise ValueError(f"The towers must give vectors of one size, not of the shapes {shapes}.")


def checksum(problem: Problem) -> int:
    """Of the views and the links."""
    value = 0
    for leaf in jax.tree.leaves(problem):
        value = zlib.crc32(np.ascontiguousarray(leaf).data, value)
    return value
