"""Problems rounded up to a few sizes, so that another row count needs no new training step."""

import dataclasses
import math
from collections.abc import Sequence
from typing import Any, cast

import jax
import jax.numpy as jnp
import numpy as np

from bnn_jax.bridge.batches import Epoch
from bnn_jax.bridge.problem import Problem, for_training
from bnn_jax.bridge.sparse_rows import SparseRows
from bnn_jax.links import Dense, Graph, Links, Paired, SameLabel, Sparse, Weights

_FEWEST_ROWS, _FEWEST_STEPS = 1024, 128
_SMALL_CELLS = 2**22  # every run pays for the padded copy, and only a few save a compilation


def padded_problem(views: Sequence[Any], graph: Graph) -> Problem:
    """For float32 arrays or `SparseRows`. Use `with_positives`, so that no added row is drawn."""
    return Problem(
        tuple(map(_padded_view, views)),
        {pair: for_training(pair, _padded_links(links)) for pair, links in graph.items()},
    )


def for_steps(problem: Problem) -> Problem:
    """What a step needs, once its rows have been drawn. A small problem is padded."""
    cells = sum(_rounded(len(view)) * math.prod(view.shape[1:]) for view in problem.views)
    if cells > _SMALL_CELLS:
        return Problem(problem.views, problem.graph)
    graph = {pair: cast(Links, _padded_links(links)) for pair, links in problem.graph.items()}
    return Problem(tuple(map(_padded_view, problem.views)), graph)


@jax.jit
def padded_epoch(epoch: Epoch) -> Epoch:
    def pad(steps: jax.Array) -> jax.Array:
        return jnp.pad(steps, [(0, _rounded(len(steps), _FEWEST_STEPS) - len(steps)), (0, 0)])

    return jax.tree.map(pad, epoch)


def _rounded(size: int, least: int = _FEWEST_ROWS) -> int:
    """A power of two; or for large sizes, where memory counts, an eighth of the way to the next."""
    power = 1 << (max(size, least) - 1).bit_length()
    step = power if power <= 2**14 else power // 16
    return -(-max(size, least) // step) * step


def _padded(array: np.ndarray, mode: Any = "constant") -> np.ndarray:
    extra = _rounded(len(array)) - len(array)
    return np.pad(array, [(0, extra)] + [(0, 0)] * (array.ndim - 1), mode) if extra else array


def _padded_view(view: Any) -> Any:
    if not isinstance(view, SparseRows):
        return _padded(view)
    return dataclasses.replace(
        view,
        values=_padded(view.values),
        columns=_padded(view.columns),
        starts=np.r_[view.starts[:1], _padded(view.starts[1:], "edge")],
        longest=min(_rounded(view.longest, 1), view.width),
    )


def _padded_links(links: Weights) -> Weights:
    shape = _rounded(links.shape[0]), _rounded(links.shape[1])
    if isinstance(links, Paired):
        return Paired(shape[0])
    if isinstance(links, SameLabel):
        return SameLabel(_padded(links.left), _padded(links.right), _rounded(links.n_labels))
    if isinstance(links, Dense):
        return Dense(_padded(_padded(links.matrix > 0).T).T)
    if isinstance(links, Sparse):  # repeats of the last link keep the list sorted
        ends = _padded(links.left, "edge"), _padded(links.right, "edge")
        return Sparse(*ends, _padded(links.weights), shape, links.by_right)
    return links
