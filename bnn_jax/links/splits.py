"""Training and held-out parts of a link graph, and samples of a large one."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import scipy.sparse

from bnn_jax.links.composite import Difference
from bnn_jax.links.folds import assign_folds, listed
from bnn_jax.links.graph import Graph, self_weights, subgraph, without_empty_blocks
from bnn_jax.links.sparse import Sparse


class Part(NamedTuple):
    """Some rows of each view, and links among them, numbered by their place in `rows`."""

    rows: list[np.ndarray]
    graph: Graph


def row_splits(
    rng: np.random.Generator,
    graph: Graph,
    order: Sequence[np.ndarray],
    n_folds: int,
    groups: Sequence[np.ndarray | None],
    catalogues: Collection[int] = (),
) -> Iterator[tuple[Part, Part]]:
    """(training, held-out) parts that share no row, but for catalogues, which are in both.

    A link from a training row to a held-out one is in neither. Folds with no links are skipped.
    The arguments are those of `assign_folds`.
    """
    folds = assign_folds(rng, graph, order, n_folds, groups, catalogues)
    testable = {pair: block for pair, block in graph.items() if not set(pair) <= set(catalogues)}
    for fold in range(min(n_folds, sum(map(len, order)))):  # any further ones are empty
        train = [np.flatnonzero(of_row != fold) for of_row in folds]
        test = [np.flatnonzero((f == fold) | (d in catalogues)) for d, f in enumerate(folds)]
        parts = Part(train, subgraph(graph, train)), Part(test, subgraph(testable, test))
        if all(part.graph for part in parts):
            yield parts


def link_splits(
    rng: np.random.Generator, graph: Graph, n_rows: Sequence[int], n_folds: int
) -> Iterator[tuple[Part, Part]]:
    """Shimodaira's matching cross-validation: all rows stay, and links are held out.

    This asks how well new links among the same rows are found, not how well new rows are placed.
    """
    dealt = {}
    for (d, e), block in graph.items():
        links = listed(block)
        if links is None:
            raise ValueError(
                f"Only links given as a matrix can be held out one by one, and those between view "
                f'{d} and view {e} are not. Use holdout="rows".'
            )
        ends = np.stack([links.left, links.right]).astype(np.int64)
        first, second = np.sort(ends, axis=0) if d == e else ends  # i-j and j-i are one link
        distinct, link = np.unique(first * n_rows[e] + second, return_inverse=True)
        dealt[d, e] = links, (rng.permutation(len(distinct)) % n_folds)[link]

    def part(fold: int, held_out: bool) -> Part:
        kept = {pair: links.select((f == fold) == held_out) for pair, (links, f) in dealt.items()}
        return Part([np.arange(n) for n in n_rows], {p: b for p, b in kept.items() if len(b.left)})

    for fold in range(min(n_folds, max(len(folds) for _, folds in dealt.values()))):
        parts = part(fold, held_out=False), part(fold, held_out=True)
        if all(part.graph for part in parts):
            yield parts


def without_self_links(graph: Graph) -> Graph:
    """A row's link to itself would correlate perfectly on noise too, so it is no test."""
    blocks = dict(graph)
    for (d, e), block in graph.items():
        if d == e and (links := listed(block)):
            blocks[d, e] = links.select(links.left != links.right)
        elif d == e:
            diagonal = scipy.sparse.diags_array(self_weights(block))
            blocks[d, e] = Difference(block, Sparse.from_matrix(diagonal))
    return without_empty_blocks(blocks)


def sample_part(seed: int, graph: Graph, n_rows: Sequence[int], size: int) -> Part:
    """About `size` rows at each end of each block, chosen so that they keep links among them."""

    def draw(count: int) -> np.ndarray:
        # Seeded afresh, so that views of one length, paired ones above all, draw the same rows.
        return np.random.default_rng(seed).choice(count, min(size, count), replace=False)

    chosen: list[list[np.ndarray]] = [[np.zeros(0, int)] for _ in n_rows]
    for (d, e), block in graph.items():
        if isinstance(block, Sparse) and max(block.shape) > size:
            links = draw(len(block.left))
            ends = block.left[links], block.right[links]
        else:
            ends = draw(n_rows[d]), draw(n_rows[e])
        for view, end in zip((d, e), ends, strict=True):
            chosen[view].append(end if n_rows[view] > size else np.arange(n_rows[view]))
    rows = [np.unique(np.concatenate(parts)) for parts in chosen]
    return Part(rows, subgraph(graph, rows))
