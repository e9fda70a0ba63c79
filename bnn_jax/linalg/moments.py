"""Weighted sums and products of tables, streamed in chunks and added up in float64."""

from collections.abc import Sequence

import numpy as np
import scipy.sparse

from bnn_jax.linalg.arrays import dense
from bnn_jax.linalg.table import Table, cells_per_row, row_chunks

# With fewer rows than this in a chunk, adding up the products costs more than forming them.
_MAX_ROW_CELLS = 256


def sums_and_products(
    tables: Sequence[Table], weights: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """X'w and X' diag(w) X, where X is the tables side by side: all dense, or all sparse."""
    edges = np.cumsum([0, *(table.shape[1] for table in tables)])
    n_rows, width = tables[0].shape[0], edges[-1]
    root = np.ones(n_rows) if weights is None else np.sqrt(weights)
    if tables[0].is_sparse:
        x = scipy.sparse.diags_array(root) @ scipy.sparse.hstack([t.read() for t in tables])
        return root @ x, dense(x.T @ x)

    sums, products = np.zeros(width), np.zeros((width, width))
    chunks = product_chunks(n_rows, *tables)
    buffer = np.empty((chunks[0].stop, width))
    for rows in chunks:
        x = buffer[: rows.stop - rows.start]
        for table, start, stop in zip(tables, edges[:-1], edges[1:], strict=True):
            table.read(rows, out=x[:, start:stop])
        if weights is not None:
            x *= root[rows, None]
        sums += root[rows] @ x
        products += x.T @ x  # NumPy sees the symmetry and does half the work
    return sums, products


def column_moments(table: Table, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's weighted mean and variance."""
    mean, square = np.zeros((2, table.shape[1]))
    shares = weights / weights.sum()
    for rows in table.chunks():
        x = table.read(rows)
        mean += shares[rows] @ x
        square += shares[rows] @ (x * x)
    return mean, np.maximum(square - mean**2, 0)


def cross_products(left: Table, right: Table) -> np.ndarray:
    """X'Y, for tables with the same rows."""
    products = np.zeros((left.shape[1], right.shape[1]))
    for rows in product_chunks(left.shape[0], left, right):
        products += dense(left.read(rows).T @ right.read(rows))
    return products


def product_chunks(count: int, *tables: Table) -> list[slice]:
    """Chunks of `count` rows that will be read from the tables and multiplied."""
    cells = sum(cells_per_row(table.values) for table in tables)
    return list(row_chunks(count, min(cells, _MAX_ROW_CELLS)))
