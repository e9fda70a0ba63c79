"""The moments of views of any size, in time linear in rows and links and in bounded memory."""

import itertools
from collections.abc import Sequence

import numpy as np
import scipy.sparse

from bnn_jax.cdmca.moments import Block, End, Moments, both_degrees, gather_moments
from bnn_jax.linalg.arrays import Matrix, dense
from bnn_jax.linalg.mixed_precision import quick_sums_and_products
from bnn_jax.linalg.moments import cross_products, product_chunks, sum_over, sums_and_products
from bnn_jax.linalg.table import Table
from bnn_jax.links import Graph, Paired, SameLabel, Sparse, Weights
from bnn_jax.links.composite import Smoothed
from bnn_jax.links.graph import directions
from bnn_jax.links.labels import membership

_MOST_CELLS_LOADED = 2**22


def stream_moments(graph: Graph, tables: Sequence[Table]) -> Moments:
    all_paired = all(isinstance(links, Paired) for links in graph.values())
    if all_paired and len({(table.is_sparse, table.shape[0]) for table in tables}) == 1:
        return _paired_moments(graph, tables)

    def end(view: int, shares: np.ndarray) -> End:
        return End(*sums_and_products([tables[view]], shares))

    smoothed: dict[tuple[int, int], tuple[Table, np.ndarray]] = {}

    def smooth(view: int, kernel: Weights) -> tuple[Table, np.ndarray]:
        if (view, id(kernel)) not in smoothed:
            smoothed[view, id(kernel)] = _spread(kernel.transpose(), tables[view])
        return smoothed[view, id(kernel)]

    def along(d: int, e: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        block = graph[d, e]
        if not isinstance(block, Smoothed):
            return _cross(block, tables[d], tables[e]), *both_degrees(block)
        (x, left), (y, right) = smooth(d, block.left_kernel), smooth(e, block.right_kernel)
        return (
            _cross(block.links, x, y),  # X'VY = (SX)' W (SY)
            block.left_kernel.multiply(block.links.multiply(right))[:, 0],
            block.right_kernel.multiply(block.links.transpose().multiply(left))[:, 0],
        )

    return gather_moments(graph, end, along)


def _spread(kernel: Weights, table: Table) -> tuple[Table, np.ndarray]:
    """SX and S1. One product gives both, as a heat kernel is computed afresh for each."""
    if table.is_sparse:
        return Table.plain(kernel.multiply(table.read())), kernel.degrees()[:, None]
    both = kernel.multiply(np.column_stack([table.read(), np.ones(table.shape[0])]))
    return Table.plain(both[:, :-1]), both[:, -1:]


def _paired_moments(graph: Graph, tables: Sequence[Table]) -> Moments:
    """One symmetric product of all views side by side holds every block."""
    n_rows = tables[0].shape[0]
    mean, square = (moment / n_rows for moment in quick_sums_and_products(tables))
    edges = np.cumsum([0, *(table.shape[1] for table in tables)])
    own = [slice(*bounds) for bounds in itertools.pairwise(edges)]
    ends = [End(mean[columns], square[columns, columns]) for columns in own]
    return {
        (d, e): Block(directions(d, e) * n_rows, ends[d], ends[e], square[own[d], own[e]])
        for d, e in graph
    }


def _cross(links: Weights, left: Table, right: Table) -> np.ndarray:
    """X'WY."""
    if isinstance(links, Paired):
        return cross_products(left, right)
    if isinstance(links, SameLabel):
        sums = _label_sums(links.left, links.n_labels, left)
        return dense(sums.T @ _label_sums(links.right, links.n_labels, right))
    if not isinstance(links, Sparse):
        return cross_products(left, Table.plain(links.multiply(right.read())))
    if links.by_right:
        return _cross(links.transpose(), right, left).T

    if not (right.is_sparse or right.multiplies_in_place or right.values.size > _MOST_CELLS_LOADED):
        right = Table.plain(np.ascontiguousarray(right.read()))  # once, and not once for each link

    def products(chunk: slice) -> np.ndarray:
        rows, neighbour_sums = _multiply_chunk(links, right, chunk)
        return dense(left.read(rows).T @ neighbour_sums)

    return sum_over(products, product_chunks(len(links.left), right))


def _label_sums(codes: np.ndarray, n_labels: int, table: Table) -> Matrix:
    members = membership(codes, n_labels).transpose()
    if table.is_sparse:
        return members.multiply(table.read())
    sums = np.zeros((n_labels, table.shape[1]))
    by_label = Sparse.from_matrix(members.to_matrix())
    for chunk in product_chunks(len(codes), table):
        labels, partial_sums = _multiply_chunk(by_label, table, chunk)
        sums[labels] += partial_sums
    return sums


def _multiply_chunk(links: Sparse, table: Table, chunk: slice) -> tuple[np.ndarray, Matrix]:
    """The left rows of a run of links, and that run's part of W @ table."""
    left = links.left[chunk]
    starts = np.flatnonzero(np.diff(left, prepend=-1))
    weights, right, bounds = links.weights[chunk], links.right[chunk], np.r_[starts, len(left)]
    if table.multiplies_in_place:
        run = scipy.sparse.csr_array((weights, right, bounds), (len(starts), table.shape[0]))
        return left[starts], (run @ table.values) * table.gain
    run = scipy.sparse.csr_array((weights, np.arange(len(left)), bounds))
    return left[starts], run @ table.read(right)
