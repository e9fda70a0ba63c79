"""Problems rounded up to a few sizes, so that another row count needs no new training step."""

import dataclasses
from typing import Any

import jax
import numpy as np

from bnn_jax.bridge.batches import Epoch
from bnn_jax.bridge.problem import Problem
from bnn_jax.bridge.sparse_rows import SparseRows
from bnn_jax.links import Dense, Links, Paired, SameLabel, Sparse
from bnn_jax.links.both_ways import BothWays

_FEWEST_ROWS, _FEWEST_STEPS = 1024, 128
_SMALL_CELLS = 2**22  # every run pays for a view's padded copy, and only a few save a compilation
_TABLE_CELLS = 2**25  # searching a list of links for a batch's pairs takes up to half of a step


def for_steps(problem: Problem) -> Problem:
    """What a step needs once its rows have been drawn, so no added row is ever read."""
    return Problem(
        tuple(map(_padded_view, problem.views)),
        {pair: _padded_links(links) for pair, links in problem.graph.items()},
    )


def padded_epoch(epoch: Epoch) -> Epoch:
    return jax.tree.map(lambda steps: _padded(steps, least=_FEWEST_STEPS), epoch)


def rounded(size: int, least: int = _FEWEST_ROWS) -> int:
    """A power of two; or for large sizes, where memory counts, an eighth of the way to the next."""
    power = 1 << (max(size, least) - 1).bit_length()
    step = power if power <= 2**14 else power // 16
    return -(-max(size, least) // step) * step


def _padded(array: Any, mode: Any = "constant", least: int = _FEWEST_ROWS) -> np.ndarray:
    extra = rounded(len(array), least) - len(array)
    return np.pad(array, [(0, extra)] + [(0, 0)] * (array.ndim - 1), mode) if extra else array


def _padded_view(view: Any) -> Any:
    if not isinstance(view, SparseRows):
        return _padded(view) if rounded(len(view)) * view[0].size <= _SMALL_CELLS else view
    return dataclasses.replace(
        view,
        values=_padded(view.values),
        columns=_padded(view.columns),
        starts=np.r_[view.starts[:1], _padded(view.starts[1:], "edge")],
        longest=min(rounded(view.longest, 1), view.width),
    )


def _padded_links(links: Links) -> Links:
    shape = rounded(links.shape[0]), rounded(links.shape[1])
    if isinstance(links, BothWays):
        return BothWays(_padded_links(links.links))
    if isinstance(links, Paired):
        return Paired(shape[0])
    if isinstance(links, SameLabel):
        return SameLabel(_padded(links.left), _padded(links.right), rounded(links.n_labels))
    if isinstance(links, Dense):
        return Dense(_padded(_padded(links.matrix > 0).T).T)
    if isinstance(links, Sparse) and shape[0] * shape[1] <= _TABLE_CELLS:
        table = np.zeros(shape, bool)
        table[links.left, links.right] = True
        return Dense(table)
    if isinstance(links, Sparse):  # repeats of the last link keep the list sorted
        ends = _padded(links.left, "edge"), _padded(links.right, "edge")
        return Sparse(*ends, _padded(links.weights), shape, links.by_right)
    return links
