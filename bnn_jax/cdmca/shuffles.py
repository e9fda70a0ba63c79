"""Which rows a permutation test may exchange."""

import math

import numpy as np

from bnn_jax.cdmca.dataset import Dataset
from bnn_jax.links import Paired

_MIN_ARRANGEMENTS = 20


def shuffled_views(data: Dataset) -> list[int]:
    """All but one, where that breaks every link. A view without groups is the one to keep still:
    shuffling it freely would break up whatever the other view's groups stand for."""
    views = list(range(len(data.tables)))
    if all(isinstance(block, Paired) for block in data.graph.values()):
        return views[1:]
    grouped = [d for d in views if data.groups[d] is not None]
    return grouped if len(grouped) == 1 and set(data.graph) == {(0, 1)} else views


def exchangeable_blocks(data: Dataset, view: int) -> list[np.ndarray]:
    """Arrays (groups, rows of a group): whole groups trade places with others of their size."""
    rows, codes = np.flatnonzero(data.degrees[view]), data.kept_together[view]
    if codes is None:
        return [rows[:, None]]
    rows = rows[np.argsort(codes[rows], kind="stable")]
    sizes = np.bincount(codes[rows])[codes[rows]]
    blocks = [rows[sizes == size].reshape(-1, size) for size in np.unique(sizes)]
    if sum(math.lgamma(len(block) + 1) for block in blocks) < math.log(_MIN_ARRANGEMENTS):
        raise ValueError(
            f"Groups are shuffled whole, among groups of equal size, and those of view {view} have "
            f"fewer than {_MIN_ARRANGEMENTS} arrangements. Trim the groups to equal sizes."
        )
    return blocks


def shuffle(rng: np.random.Generator, blocks: list[np.ndarray], n_rows: int) -> np.ndarray:
    order = np.arange(n_rows)
    for block in blocks:
        order[block] = block[rng.permutation(len(block))]
    return order
