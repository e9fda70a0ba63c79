"""Wide tables in the span of their rows, where there are at most as many axes as rows."""

from typing import NamedTuple

import numpy as np

from bnn_jax.linalg.arrays import dense
from bnn_jax.linalg.moments import cross_products
from bnn_jax.linalg.table import Table, row_chunks
from bnn_jax.linalg.whitening import spectrum_of_covariance


class RowSpace(NamedTuple):
    """table = coordinates B' for an orthonormal B = table' combinations, which is never formed.

    Distances, shrinkage and every solution are the same in these coordinates as in the columns.
    """

    table: Table
    coordinates: Table
    combinations: np.ndarray | None  # None where the table is its own coordinates

    def lift(self, vectors: np.ndarray) -> np.ndarray:
        """From (axes, K) to (columns, K)."""
        if self.combinations is None:
            return vectors
        return cross_products(self.table, Table.plain(self.combinations @ vectors))


def row_space(table: Table) -> RowSpace:
    n_rows, n_columns = table.shape
    if n_columns <= n_rows:
        return RowSpace(table, table, None)
    gram = np.zeros((n_rows, n_rows))
    for columns in [slice(None)] if table.is_sparse else row_chunks(n_columns, n_rows):
        x = table.take_columns(columns).read()
        gram += dense(x @ x.T)
    squares, axes, _ = spectrum_of_covariance(gram)
    return RowSpace(table, Table.plain(axes * np.sqrt(squares)), axes / np.sqrt(squares))
