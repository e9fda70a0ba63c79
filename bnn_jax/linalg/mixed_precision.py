"""Products of large float32 tables at float32's speed, where that cannot show in the result.

A float32 product is off by about 1e-7 of its size, which matters only along a direction with very
little variance. If every such direction is exactly null, as with one-hot or copied columns, just
its columns are multiplied again in float64. Otherwise all are.
"""

import contextlib
from collections.abc import Sequence

import numpy as np

from bnn_jax.linalg.moments import (
    product_chunks,
    side_by_side,
    split_products,
    sum_over,
    sums_and_products,
)
from bnn_jax.linalg.table import Table
from bnn_jax.linalg.threads import in_parallel

_MIN_MULTIPLICATIONS = 4e8
_SAFE_GAIN = 1e12  # squares of such values neither overflow nor vanish in float32
_FAINT_VARIANCE = 1e-3  # relative to the columns' mean squares
_NULL_VARIANCE = 1e-13
_LEAST_PART = 1e-4  # of a column in a faint direction


def quick_sums_and_products(tables: Sequence[Table]) -> tuple[np.ndarray, np.ndarray]:
    """`sums_and_products` without weights."""
    n_rows, edges = tables[0].shape[0], np.cumsum([0, *(table.shape[1] for table in tables)])
    if n_rows * float(edges[-1]) ** 2 < _MIN_MULTIPLICATIONS or not all(map(_is_single, tables)):
        return sums_and_products(tables)

    def products(rows: slice) -> np.ndarray:
        x = side_by_side(tables, rows, np.float32)
        return x.T @ x

    sums, squares = split_products(sum_over(products, product_chunks(n_rows, *tables)), tables)

    def repair(view: int) -> bool:
        own = slice(edges[view], edges[view + 1])
        return _repair_null_directions(tables[view], sums[own], squares[own, own])

    repaired = list(in_parallel(repair, range(len(tables))))
    return (sums, squares) if all(repaired) else sums_and_products(tables)


def _is_single(table: Table) -> bool:
    fits = np.can_cast(table.values.dtype, np.float32) and not table.exceeds(_SAFE_GAIN)
    return fits and not table.is_sparse


def _repair_null_directions(table: Table, sums: np.ndarray, squares: np.ndarray) -> bool:
    """Corrects one table's sums and squares in place. False if that is not enough."""
    used = np.flatnonzero(np.diag(squares))
    relative = _relative_covariance(sums[used], squares[np.ix_(used, used)], table.shape[0])
    with contextlib.suppress(np.linalg.LinAlgError):  # a quick proof that none is faint
        np.linalg.cholesky(relative - _FAINT_VARIANCE * np.eye(len(used)))
        return True
    variances, axes = np.linalg.eigh(relative)
    faint = axes[:, variances < _FAINT_VARIANCE]
    columns = used[(np.abs(faint) > _LEAST_PART).any(axis=1)]
    if not len(columns):
        return True
    if len(columns) > table.shape[1] // 2:
        return False
    exact = sums_and_products([table.take_columns(columns)])
    sums[columns], squares[np.ix_(columns, columns)] = exact
    variances = np.linalg.eigvalsh(_relative_covariance(*exact, table.shape[0]))
    return np.count_nonzero(variances < _NULL_VARIANCE) == faint.shape[1]


def _relative_covariance(sums: np.ndarray, squares: np.ndarray, n_rows: int) -> np.ndarray:
    size = np.sqrt(np.diag(squares))
    return (squares - np.outer(sums, sums) / n_rows) / np.outer(size, size)
