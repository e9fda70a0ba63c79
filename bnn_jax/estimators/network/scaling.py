"""A view's rows as its tower takes them: free of units and offsets, and of order 1."""

from typing import Any, NamedTuple

import numpy as np
import scipy.sparse

from bnn_jax.bridge.sparse_rows import SparseRows
from bnn_jax.linalg.arrays import Matrix, dense, divide_or_zero
from bnn_jax.linalg.moments import column_moments
from bnn_jax.linalg.table import Table, column_bounds, row_chunks

_SPARSE_SHARE, _SPARSE_COLUMNS = 0.1, 32
_MOST_DEVIATIONS = 10  # in a column's range, so that a rare value is not blown up
_FARTHEST = 1e12  # so that a wild new value overflows in no float32 layer
_CACHE_SHARE = 16  # a dense chunk is this much smaller than usual, to stay in the nearest cache


class Scaling(NamedTuple):
    shift: np.ndarray  # (columns,)
    gain: np.ndarray

    def read(self, values: Matrix, rows: slice) -> Matrix:
        """In float32, and sparse if `values` is."""
        with np.errstate(over="ignore"):
            scaled = Table(values, self.shift, self.gain).read(rows).astype(np.float32)
        cells = scaled if isinstance(scaled, np.ndarray) else scaled.data
        cells.clip(-_FARTHEST, _FARTHEST, out=cells)
        return scaled

    def read_dense(self, values: Matrix) -> np.ndarray:
        scaled = np.empty(values.shape, np.float32)
        share = 1 if scipy.sparse.issparse(values) else _CACHE_SHARE
        for rows in row_chunks(len(scaled), share * values.shape[1]):
            scaled[rows] = dense(self.read(values, rows))
        return scaled


def is_mostly_zero(values: Matrix, row_shape: tuple[int, ...]) -> bool:
    """Decided by the values and not by their storage, so that sparse and dense copies agree."""
    if len(row_shape) > 1 or values.shape[1] < _SPARSE_COLUMNS:
        return False
    count = values.count_nonzero() if scipy.sparse.issparse(values) else np.count_nonzero(values)
    return count <= _SPARSE_SHARE * values.shape[0] * values.shape[1]


def learn_scaling(values: Matrix, row_shape: tuple[int, ...]) -> Scaling:
    """Columns are standardised; signals and images by channel. Mostly zero rows stay so."""
    table = Table.by_range(values)
    if is_mostly_zero(values, row_shape):
        return Scaling(table.shift, table.gain)
    mean, variance = column_moments(table, np.ones(values.shape[0]))
    unit = divide_or_zero(1.0, table.gain)
    mean, spread = table.shift + mean * unit, np.sqrt(variance) * unit
    if len(row_shape) > 1:
        low, high = (bound.reshape(-1, row_shape[-1]) for bound in column_bounds(values))
        means, spreads = mean.reshape(low.shape), spread.reshape(low.shape)
        # `hypot` squares nothing, which could overflow.
        pooled = np.hypot.reduce(np.hypot(spreads, means - means.mean(0))) / np.sqrt(len(low))
        by_channel = means.mean(0), pooled, high.max(0) - low.min(0)
        mean, spread, unit = (np.tile(own, len(low)) for own in by_channel)
    spread = np.maximum(spread, unit / _MOST_DEVIATIONS)
    return Scaling(mean, divide_or_zero(1.0, spread * (unit > 0)))


def training_view(
    values: Matrix, scaling: Scaling, row_shape: tuple[int, ...], is_sparse: bool
) -> Any:
    """All rows in float32, as a `Problem` holds them."""
    if not is_sparse:
        return scaling.read_dense(values).reshape(-1, *row_shape)
    parts = [scipy.sparse.csr_array(scaling.read(values, r)) for r in Table.plain(values).chunks()]
    matrix = scipy.sparse.vstack(parts, "csr")
    matrix.eliminate_zeros()
    matrix.sort_indices()
    return SparseRows.from_matrix(matrix)
