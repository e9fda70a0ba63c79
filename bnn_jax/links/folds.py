"""Dealing rows into folds so that nothing held out has been seen in training."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np
import scipy.sparse
from scipy.sparse.csgraph import connected_components

from bnn_jax.links.base import Weights
from bnn_jax.links.dense import Dense
from bnn_jax.links.graph import Graph, view_degrees
from bnn_jax.links.labels import SameLabel
from bnn_jax.links.paired import Paired
from bnn_jax.links.sparse import Sparse

NEVER_HELD_OUT = -1
# A graph falls apart if its largest piece has at most this many rows, or this share of them.
_SMALL_PIECE_ROWS, _SMALL_PIECE_SHARE = 10, 0.05
_FEWEST_DISTINCT_ROWS, _IDENTIFYING_SHARE = 20, 0.9

_Ties = tuple[np.ndarray, np.ndarray]  # rows, numbered through all views, that stay together


def assign_folds(
    rng: np.random.Generator,
    graph: Graph,
    order: Sequence[np.ndarray],
    n_folds: int,
    groups: Sequence[np.ndarray | None],
    catalogues: Collection[int] = (),
) -> list[np.ndarray]:
    """The fold of each row of each view.

    Paired rows and the rows of a group stay together. So do all linked rows, if the graph falls
    into small pieces. Rows without links, and the views in `catalogues`, are never held out.
    `order` has a number for each row; the deal follows it rather than the rows' positions.
    """
    n_rows = [len(keys) for keys in order]
    starts = np.cumsum([0, *n_rows])
    degrees = view_degrees(graph, n_rows)
    eligible = np.concatenate([(m > 0) & (d not in catalogues) for d, m in enumerate(degrees)])
    blocks = {pair: block for pair, block in graph.items() if not set(pair) & set(catalogues)}

    def pieces(blocks: Graph) -> np.ndarray:
        ties = [*_group_ties(groups, starts)]
        for (d, e), block in blocks.items():
            ties += _link_ties(block, starts[d], starts[e])
        a, b = np.concatenate([np.zeros((2, 0), int), *ties], axis=1)
        tied = scipy.sparse.coo_array((np.ones(len(a), bool), (a, b)), (starts[-1],) * 2)
        return connected_components(tied, directed=False)[1]

    piece = pieces(blocks)
    sizes = np.bincount(piece[eligible], minlength=1)
    small = max(_SMALL_PIECE_ROWS, _SMALL_PIECE_SHARE * eligible.sum())
    if sizes.max() > small or np.count_nonzero(sizes) < n_folds:
        piece = pieces({pair: b for pair, b in blocks.items() if isinstance(b, Paired)})

    dealt = np.unique(piece[eligible])
    dealt = dealt[np.argsort(np.bincount(piece, np.concatenate(order))[dealt], kind="stable")]
    fold = np.full(piece.max() + 1, NEVER_HELD_OUT)
    fold[dealt] = rng.permutation(len(dealt)) % n_folds
    by_view = np.split(fold[piece], starts[1:-1])
    return [
        np.full_like(f, NEVER_HELD_OUT) if d in catalogues else f for d, f in enumerate(by_view)
    ]


def repeat_codes(keys: Sequence[np.ndarray]) -> np.ndarray | None:
    """One code for paired rows whose `keys` agree in every view, or None if there are no copies.

    In a table of categories, rows agree by chance and are separate observations. So they count as
    copies only where one view alone tells nearly all the distinct rows apart.
    """
    by_view = [np.unique(own, return_inverse=True)[1] for own in keys]
    codes = by_view[0]
    for own in by_view[1:]:
        codes = np.unique(codes * len(own) + own, return_inverse=True)[1]
    n_distinct = codes.max() + 1
    identified = max(own.max() + 1 for own in by_view) >= _IDENTIFYING_SHARE * n_distinct
    return codes if identified and _FEWEST_DISTINCT_ROWS <= n_distinct < len(codes) else None


def listed(block: Weights) -> Sparse | None:
    """The block as a list of links, if it was given as a matrix."""
    if isinstance(block, Dense):
        return Sparse.from_matrix(block.matrix)
    return block if isinstance(block, Sparse) else None


def _link_ties(block: Weights, left_start: int, right_start: int) -> list[_Ties]:
    left, right = left_start + np.arange(block.shape[0]), right_start + np.arange(block.shape[1])
    if isinstance(block, Paired):
        return [(left, right)]
    if isinstance(block, SameLabel):
        return [_label_ties(np.r_[block.left, block.right], np.r_[left, right])]
    if links := listed(block):
        return [(left[links.left], right[links.right])]
    return [_label_ties(np.zeros(sum(block.shape), int), np.r_[left, right])]  # a kernel joins all


def _group_ties(groups: Sequence[np.ndarray | None], starts: np.ndarray) -> Iterator[_Ties]:
    given = {d: codes for d, codes in enumerate(groups) if codes is not None}
    if given:
        rows = np.concatenate([np.arange(starts[d], starts[d + 1]) for d in given])
        yield _label_ties(np.concatenate(list(given.values())), rows)


def _label_ties(codes: np.ndarray, rows: np.ndarray) -> _Ties:
    _, first, inverse = np.unique(codes, return_index=True, return_inverse=True)
    return rows, rows[first[inverse]]
