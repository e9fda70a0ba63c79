"""Weighted sums and products of tables, streamed in chunks and added up in float64."""

import itertools
from collections.abc import Callable, Iterable, Sequence

import numpy as np
import scipy.sparse

from bnn_jax.linalg.arrays import Matrix, dense
from bnn_jax.linalg.table import SAFE_GAIN, Table, cells_per_row, row_chunks
from bnn_jax.linalg.threads import in_parallel

# With fewer rows than this allows in a chunk, adding up the products costs more than forming them.
_MAX_ROW_CELLS = 256
_TWO_THREAD_ROWS = 2000
_SPARSE_CHUNK_ROWS = 8192


def sum_over(function: Callable[[slice], np.ndarray], chunks: Iterable[slice]) -> np.ndarray:
    """Added in order, so that the result does not depend on the number of threads."""
    parts = in_parallel(function, chunks)
    total = next(parts).astype(np.float64, copy=False)
    for part in parts:
        total += part
    return total


def product_chunks(count: int, *tables: Table) -> Iterable[slice]:
    """Chunks of `count` rows that will be read from the tables and multiplied."""
    cells = sum(cells_per_row(table.values) for table in tables)
    return row_chunks(count, min(cells, _MAX_ROW_CELLS), at_least=1 + (count >= _TWO_THREAD_ROWS))


def sums_and_products(
    tables: Sequence[Table], weights: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """X'w and X' diag(w) X, where X is the tables side by side: all dense, or all sparse."""
    n_rows = tables[0].shape[0]
    root = np.ones(n_rows) if weights is None else np.sqrt(weights)
    if tables[0].is_sparse:
        parts = [table.read() for table in tables]
        if weights is not None:
            parts = [scipy.sparse.diags_array(root) @ x for x in parts]
        return np.concatenate([root @ x for x in parts]), _sparse_products(parts)
    tables = [Table.plain(t.read()) if t.exceeds(SAFE_GAIN) else t for t in tables]

    def products(rows: slice) -> np.ndarray:
        x = side_by_side(tables, rows, np.float64)
        if weights is not None:
            x *= root[rows, None]
        return x.T @ x  # NumPy sees the symmetry and does half the work

    return split_products(sum_over(products, product_chunks(n_rows, *tables)), tables)


def _sparse_products(parts: Sequence[Matrix]) -> np.ndarray:
    """A block at a time, as a sparse product does not see the symmetry of the whole."""
    from sklearn.utils.extmath import safe_sparse_dot  # slow to import, and only this needs it

    def block(pair: tuple[int, int]) -> np.ndarray:
        x, y = parts[pair[0]], parts[pair[1]]
        # Rows are read at random, so a chunk stays in cache, unless adding it up would cost more.
        terms = max(cells_per_row(x) * cells_per_row(y), 1)
        step = max(_SPARSE_CHUNK_ROWS, int(x.shape[1] * y.shape[1] / terms))
        chunks = [slice(start, start + step) for start in range(0, x.shape[0], step)]
        return sum_over(lambda r: safe_sparse_dot(x[r].T.tocsr(), y[r], dense_output=True), chunks)

    places = range(len(parts))
    pairs = list(itertools.combinations_with_replacement(places, 2))
    upper = dict(zip(pairs, in_parallel(block, pairs), strict=True))
    return np.block([[upper[d, e] if d <= e else upper[e, d].T for e in places] for d in places])


def side_by_side(tables: Sequence[Table], rows: slice, dtype: type) -> np.ndarray:
    """The shifted but unscaled rows of dense tables, and a last column of ones."""
    x = np.empty((rows.stop - rows.start, sum(table.shape[1] for table in tables) + 1), dtype)
    start, x[:, -1] = 0, 1
    for table in tables:
        table.read_shifted(rows, out=x[:, start : start + table.shape[1]])
        start += table.shape[1]
    return x


def split_products(products: np.ndarray, tables: Sequence[Table]) -> tuple[np.ndarray, np.ndarray]:
    """The tables' own sums and products, from the products of `side_by_side` rows."""
    gain = np.concatenate([table.gain for table in tables])
    return products[-1, :-1] * gain, gain[:, None] * products[:-1, :-1] * gain


def column_moments(table: Table, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's weighted mean and variance."""
    shares = weights / weights.sum()

    def powers(rows: slice) -> np.ndarray:
        x = table.read(rows)
        return np.stack([shares[rows] @ x, shares[rows] @ (x * x)])

    mean, square = sum_over(powers, table.chunks())
    return mean, np.maximum(square - mean**2, 0)


def cross_products(left: Table, right: Table) -> np.ndarray:
    """X'Y, for tables with the same rows."""
    chunks = product_chunks(left.shape[0], left, right)
    return sum_over(lambda rows: dense(left.read(rows).T @ right.read(rows)), chunks)
