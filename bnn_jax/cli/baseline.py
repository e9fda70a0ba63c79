"""Held-out correlations against those of the same rows, shuffled."""

from collections.abc import Callable, Mapping
from typing import NamedTuple, TypeAlias

import numpy as np
from tqdm.auto import trange

from bnn_jax.cdmca.correlations import link_products, mean_correlations
from bnn_jax.linalg.arrays import divide_or_zero
from bnn_jax.links import Sparse
from bnn_jax.links.graph import view_degrees

LEVEL = 0.05
_TIE = 1e-9
_TAIL = 1.7  # the most that the 95th percentile needed on noise of 20 to 200 rows, 1 to 12 columns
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


class PairTest(NamedTuple):
    """One linked pair of views, on the first component that relates them, or else the first."""

    views: tuple[int, int]
    component: int
    correlation: float
    baseline: float
    p_value: float


class Significance(NamedTuple):
    """One value for each component. A component is real if it relates any linked pair of views."""

    correlations: np.ndarray  # averaged over those pairs
    baseline: np.ndarray  # what that stays under by chance, 19 times in 20
    p_values: np.ndarray  # never below that of the component before
    pairs: list[PairTest]

    @property
    def n_real(self) -> int:
        return int((self.p_values <= LEVEL).sum())


def significance(held_out: HeldOut, n_permutations: int, overlap: float, seed: int) -> Significance:
    """`overlap` is the share of a fold's training rows that other folds hold out.

    Chance agreement between two folds counts twice, once when each is held out. So on noise the
    pooled correlation has 1 + overlap times the variance of a shuffle, and a longer right tail. The
    shuffles are widened for both.
    """
    rng = np.random.default_rng(seed)
    embeddings, graph, groups = held_out
    linked = held_out.linked
    shufflers = {d: _shuffler(linked[d], groups[d], len(embeddings[d])) for d in _moved(held_out)}

    def correlations(views: list[np.ndarray]) -> np.ndarray:
        products = link_products(graph, views, centre=False)
        return np.array([mean_correlations({pair: products[pair]}) for pair in graph])

    shuffled = np.array(
        [
            correlations(
                [x[shufflers[d](rng)] if d in shufflers else x for d, x in enumerate(embeddings)]
            )
            for _ in trange(n_permutations, desc="Shuffles", leave=False, disable=None, delay=1)
        ]
    )
    widening = np.sqrt(1 + _TAIL * overlap)
    chance = np.tanh(widening * np.arctanh(shuffled.clip(-1 + 1e-12, 1 - 1e-12)))
    observed = correlations(embeddings)
    limits, p_values = _family_test(observed, chance, axes=(1,))
    by_component = np.maximum.accumulate(p_values.min(axis=0))
    n_tried = max(int((by_component <= LEVEL).sum()), 1)
    # A pair gets a further try with each real component, and pays for that.
    later = _family_test(observed[:, :n_tried], chance[..., :n_tried], axes=(1, 2))
    limits, p_values = (
        np.c_[a[:, :1], b[:, 1:]] for a, b in zip((limits, p_values), later, strict=True)
    )
    pairs = [
        PairTest(pair, int(k), *(float(each[n, k]) for each in (observed, limits, p_values)))
        for n, (pair, k) in enumerate(zip(graph, (p_values <= LEVEL).argmax(axis=1), strict=True))
    ]
    return Significance(observed.mean(axis=0), _limit(chance.mean(axis=1)), by_component, pairs)


def _family_test(
    observed: np.ndarray, chance: np.ndarray, axes: tuple[int, ...]
) -> tuple[np.ndarray, np.ndarray]:
    """Baselines and p-values, (pairs, K), against each shuffle's best result along `axes`.

    So one unrelated view hides nothing, and many views do not add up to a false finding.
    """
    both = np.concatenate([observed[None], chance])
    mean, spread = chance.mean(axis=0), chance.std(axis=0)
    scores = divide_or_zero(both - mean, np.where(spread > _TIE, spread, 0))
    best = scores[1:].max(axis=axes, keepdims=True)
    p_values = (1 + (best >= scores[0] - _TIE).sum(axis=0)) / len(both)
    return np.minimum(mean + spread * _limit(best), 1), p_values


def _limit(chance: np.ndarray) -> np.ndarray:
    return np.sort(chance, axis=0)[-int(LEVEL * (1 + len(chance)))]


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
