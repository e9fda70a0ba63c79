"""A view on the host, read a chunk of rows at a time as shifted and scaled float64."""

import dataclasses
import math
from collections.abc import Iterator

import numpy as np
import scipy.sparse

from bnn_jax.linalg.arrays import Matrix
from bnn_jax.linalg.threads import in_parallel

SAFE_GAIN = 1e100  # past it or its inverse, unscaled squares may overflow or vanish
_CHUNK_CELLS = 2**20
_MIN_CHUNK_ROWS = 16
_DOUBLE = np.finfo(float)
_ROUNDING = 8 * _DOUBLE.eps  # a column of totals that are all 1 varies this much


def row_chunks(n_rows: int, row_cells: float, at_least: int = 1) -> Iterator[slice]:
    """Slices that cover `n_rows` rows, each small enough to stay in the processor's cache."""
    wanted = min(_CHUNK_CELLS / max(row_cells, 1), n_rows / at_least)
    step = _MIN_CHUNK_ROWS * max(1, math.ceil(wanted / _MIN_CHUNK_ROWS))
    return (slice(start, min(start + step, n_rows)) for start in range(0, n_rows, step))


def cells_per_row(values: Matrix) -> float:
    return (
        values.nnz / max(values.shape[0], 1) if scipy.sparse.issparse(values) else values.shape[1]
    )


def column_bounds(values: Matrix, used: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
    """Each column's least and greatest value over the `used` rows (a mask). NaN propagates."""

    def bounds(rows: slice) -> tuple[np.ndarray, np.ndarray]:
        chunk = values[rows]
        if used is not None and not used[rows].all():
            chunk = chunk[np.flatnonzero(used[rows])]
        return _sparse_bounds(chunk) if scipy.sparse.issparse(chunk) else _dense_bounds(chunk)

    chunks = row_chunks(values.shape[0], cells_per_row(values))
    low, high = np.full(values.shape[1], np.inf), np.full(values.shape[1], -np.inf)
    for least, most in in_parallel(bounds, (c for c in chunks if used is None or used[c].any())):
        low, high = np.minimum(low, least), np.maximum(high, most)
    return low, high


def _dense_bounds(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """NumPy pays for every row of a reduction, so several rows are first laid end to end."""
    even, width = len(rows) - len(rows) % _MIN_CHUNK_ROWS, rows.shape[1]
    if even < _MIN_CHUNK_ROWS**2 or not rows.flags.c_contiguous:
        return rows.min(axis=0), rows.max(axis=0)
    long, rest = rows[:even].reshape(-1, _MIN_CHUNK_ROWS * width), rows[even:]
    least, most = (np.vstack([x.reshape(-1, width), rest]) for x in (long.min(0), long.max(0)))
    return least.min(axis=0), most.max(axis=0)


def _sparse_bounds(rows: scipy.sparse.csr_array) -> tuple[np.ndarray, np.ndarray]:
    """SciPy's own would first sort the cells by column."""
    rows.sum_duplicates()
    columns, cells = rows.indices.astype(np.intp), rows.data.astype(float, copy=False)
    least = np.where(np.bincount(columns, minlength=rows.shape[1]) < rows.shape[0], 0, np.inf)
    most = 0 - least
    np.minimum.at(least, columns, cells)
    np.maximum.at(most, columns, cells)
    return least, most


@dataclasses.dataclass(frozen=True)
class Table:
    """Stands for `(values - shift) * gain`. `values` is an array, a memory map or a CSR array."""

    values: Matrix
    shift: np.ndarray
    gain: np.ndarray

    @classmethod
    def plain(cls, values: Matrix) -> "Table":
        return cls(values, np.zeros(values.shape[1]), np.ones(values.shape[1]))

    @classmethod
    def by_range(cls, values: Matrix, used: np.ndarray | None = None) -> "Table":
        """Each column spans one unit over the `used` rows; a constant one becomes zero.

        Any shift inside a column's range removes its offset well enough for float64. The one
        nearest to zero keeps sparse columns sparse.
        """
        low, high = column_bounds(values, used)
        with np.errstate(over="ignore"):
            span = high - low
        # Clipped, so that `exceeds` sees a range that float64 cannot hold or invert.
        gain = (span > _ROUNDING * np.abs(high)) / span.clip(_DOUBLE.tiny, _DOUBLE.max)
        return cls(values, np.clip(0, low, high), gain)

    @property
    def shape(self) -> tuple[int, int]:
        return self.values.shape

    @property
    def is_sparse(self) -> bool:
        return scipy.sparse.issparse(self.values)

    @property
    def multiplies_in_place(self) -> bool:
        """Whether a sparse matrix can multiply `values` as they are, before their gain."""
        is_double = not self.is_sparse and self.values.dtype == np.float64
        is_plain = is_double and self.values.flags.c_contiguous and not self.shift.any()
        return is_plain and not self.exceeds(SAFE_GAIN)

    def columns_exceeding(self, limit: float) -> np.ndarray:
        """Which columns are scaled up or down by more than this factor."""
        return (self.gain > limit) | ((self.gain > 0) & (self.gain < 1 / limit))

    def exceeds(self, limit: float) -> bool:
        return bool(self.columns_exceeding(limit).any())

    def chunks(self) -> Iterator[slice]:
        return row_chunks(self.shape[0], cells_per_row(self.values))

    def take(self, rows: np.ndarray) -> "Table":
        return dataclasses.replace(self, values=self.values[rows])

    def take_columns(self, columns: slice | np.ndarray) -> "Table":
        return Table(self.values[:, columns], self.shift[columns], self.gain[columns])

    def read(self, rows: slice | np.ndarray = slice(None)) -> Matrix:
        """The rows in float64: sparse for a sparse view, else dense."""
        chunk = self.values[rows]
        if self.is_sparse:
            if self.shift.any():
                ones = scipy.sparse.csr_array(np.ones((chunk.shape[0], 1)))
                chunk = chunk - ones @ scipy.sparse.csr_array(self.shift[None])
            layout = chunk.data * self.gain[chunk.indices], chunk.indices, chunk.indptr
            return scipy.sparse.csr_array(layout, chunk.shape)
        if not self.shift.any():
            return np.multiply(chunk, self.gain, dtype=np.float64)
        scaled = np.subtract(chunk, self.shift, dtype=np.float64)
        scaled *= self.gain
        return scaled

    def read_shifted(self, rows: slice, out: np.ndarray) -> None:
        """A dense table's rows before their gain, which is cheaper to apply to their products."""
        if self.shift.any():
            np.subtract(self.values[rows], self.shift.astype(out.dtype), out=out)
        else:
            out[...] = self.values[rows]

    def project(self, weights: np.ndarray) -> np.ndarray:
        """The table times `weights` (columns, K)."""
        product = np.empty((self.shape[0], weights.shape[1]))
        for rows in self.chunks() if weights.size else ():
            product[rows] = self.read(rows) @ weights
        return product
