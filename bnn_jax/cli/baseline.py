"""Held-out correlations against those of the same rows, shuffled."""

from collections.abc import Callable, Mapping
from typing import NamedTuple, TypeAlias

import numpy as np
from tqdm.auto import trange

from bnn_jax.cdmca.correlations import link_products, mean_correlations
from bnn_jax.links import Sparse
from bnn_jax.links.graph import view_degrees

LEVEL = 0.05
Listed: TypeAlias = Mapping[tuple[int, int], Sparse]


class HeldOut(NamedTuple):
    embeddings: list[np.ndarray]  # with mean 0 and variance 1 on the rows that were fitted
    graph: Listed  # with no link from a row to itself
    groups: list[np.ndarray | None]

    @property
    def linked(self) -> list[np.ndarray]:
        degrees = view_degrees(self.graph, [len(x) for x in self.embeddings])
        return [np.flatnonzero(own) for own in degrees]

    @property
    def n_linked_rows(self) -> int:
        return max(map(len, self.linked))


class Significance(NamedTuple):
    """One value for each component."""

    correlations: np.ndarray
    baseline: np.ndarray  # what chance stays under, 19 times in 20
    p_values: np.ndarray  # never below that of the component before

    @property
    def n_real(self) -> int:
        return int((self.p_values <= LEVEL).sum())


def significance(held_out: HeldOut, n_permutations: int, overlap: float, seed: int) -> Significance:
    """`overlap` is the share of a fold's training rows that other folds hold out.

    Chance agreement between two folds counts twice, once when each is held out. So on noise the
    pooled correlation has 1 + overlap times the variance of a shuffle, and the shuffles are widened
    by as much.
    """
    rng = np.random.default_rng(seed)
    embeddings, graph, groups = held_out
    linked = held_out.linked
    shufflers = {d: _shuffler(linked[d], groups[d], len(embeddings[d])) for d in _moved(held_out)}

    def correlations(views: list[np.ndarray]) -> np.ndarray:
        return mean_correlations(link_products(graph, views, centre=False))

    shuffled = np.array(
        [
            correlations(
                [x[shufflers[d](rng)] if d in shufflers else x for d, x in enumerate(embeddings)]
            )
            for _ in trange(n_permutations, desc="Shuffles", leave=False, disable=None, delay=1)
        ]
    )
    chance = np.tanh(np.sqrt(1 + overlap) * np.arctanh(shuffled.clip(-1 + 1e-12, 1 - 1e-12)))
    observed = correlations(embeddings)
    p_values = (1 + (chance >= observed - 1e-9).sum(axis=0)) / (1 + n_permutations)
    baseline = np.sort(chance, axis=0)[-int(LEVEL * (1 + n_permutations))]
    return Significance(observed, baseline, np.maximum.accumulate(p_values))


def _moved(held_out: HeldOut) -> list[int]:
    """An end of every block of links. One with groups is best: its shuffle keeps them whole."""
    moved: list[int] = []
    for pair in held_out.graph:
        if not set(pair) & set(moved):
            moved.append(
                max(pair, key=lambda d: (held_out.groups[d] is not None, len(held_out.linked[d])))
            )
    return moved


def _shuffler(
    linked: np.ndarray, groups: np.ndarray | None, n_rows: int
) -> Callable[[np.random.Generator], np.ndarray]:
    """Whole groups trade places. One that takes a larger one's place repeats its rows."""
    codes = linked if groups is None else groups[linked]
    rows = linked[np.argsort(codes, kind="stable")]
    _, starts, group, sizes = np.unique(np.sort(codes), True, True, True)
    place = np.arange(len(rows)) - starts[group]

    def shuffle(rng: np.random.Generator) -> np.ndarray:
        order, other = np.arange(n_rows), rng.permutation(len(sizes))[group]
        order[rows] = rows[starts[other] + place % sizes[other]]
        return order

    return shuffle
