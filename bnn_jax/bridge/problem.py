"""What a bridge network learns from."""

import functools
import zlib
from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import numpy.typing as npt

from bnn_jax.bridge.objectives import Objective
from bnn_jax.bridge.state import Towers
from bnn_jax.links import Links, Weights
from bnn_jax.links.both_ways import BothWays
from bnn_jax.links.checks import link_graph
from bnn_jax.links.negatives import sample_unlinked


LinkGraph = dict[tuple[int, int], Links]


class Problem(NamedTuple):
    """Views, each (rows, ...) in float32, and the links between their rows."""

    views: tuple[jax.Array | np.ndarray, ...]
    graph: LinkGraph


def make_problem(views: Sequence[npt.ArrayLike], links: Any = None) -> Problem:
    """Checks views against their links.

    `links` is None (row i with row i), a dense or sparse matrix of weights, `same_label(...)`, or
    `{(d, e): any of these}`.
    """
    arrays = tuple(np.asarray(view, np.float32) for view in views)
    if len(arrays) < 2 and links is None:
        raise ValueError("The bridge network needs two views, or one with links between its rows.")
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
    return Problem(arrays, {pair: _for_training(pair, block) for pair, block in graph.items()})


def _for_training(pair: tuple[int, int], block: Weights) -> Links:
    if not isinstance(block, Links):
        raise ValueError(f"Pairs cannot be drawn from the {type(block).__name__} links of {pair}.")
    block = BothWays(block) if pair[0] == pair[1] else block
    # Drawing costs a compilation, so it waits for a first sign that everything is linked.
    suspect = block.linked(np.arange(block.shape[0]), np.zeros(1, int)).all()  # type: ignore[arg-type]
    if suspect and not sample_unlinked(jax.random.key(0), jax.device_put(block), 100).found.any():
        raise ValueError("Every pair of rows is linked, so there are no negatives to learn from.")
    return block


def gather(view: jax.Array | np.ndarray, rows: jax.Array) -> jax.Array:
    """Some rows of a view, under `jit`."""
    # XLA:CPU copies flat rows as vectors, but images with one channel a pixel at a time.
    return jnp.reshape(view, (len(view), -1))[rows].reshape(len(rows), *view.shape[1:])


def check_towers(towers: Towers, objective: Objective, problem: Problem) -> None:
    """Raises unless the towers map the views to one space. Nothing is compiled."""
    if len(towers) != len(problem.views):
        raise ValueError(f"There are {len(problem.views)} views but {len(towers)} towers.")
    if objective.decodes and not all(hasattr(tower, "decode") for tower in towers):
        raise ValueError(
            f"{type(objective).__name__} needs towers with a decode method. Wrap each in "
            "bnn_jax.bridge.decoders.Autoencoder."
        )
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
