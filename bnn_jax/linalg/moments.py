"""Weighted sums and products of tables, streamed in chunks and added up in float64."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np
import scipy.sparse

from bnn_jax.linalg.arrays import dense
from bnn_jax.linalg.table import Table, cells_per_row, row_chunks
from bnn_jax.linalg.threads import in_parallel

# With fewer rows than this allows in a chunk, adding up the products costs more than forming them.
_MAX_ROW_CELLS = 256
_TWO_THREAD_ROWS = 2000
_SAFE_GAIN = 1e100  # past it or its inverse, unscaled squares may overflow or vanish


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
        x = scipy.sparse.diags_array(root) @ scipy.sparse.hstack([t.read() for t in tables])
        return root @ x, dense(x.T @ x)
    tables = [Table.plain(t.read()) if t.exceeds(_SAFE_GAIN) else t for t in tables]

    def products(rows: slice) -> np.ndarray:
        x = side_by_side(tables, rows, np.float64)
        if weights is not None:
            x *= root[rows, None]
        return x.T @ x  # NumPy sees the symmetry and does half the work

    return split_products(sum_over(products, product_chunks(n_rows, *tables)), tables)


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
