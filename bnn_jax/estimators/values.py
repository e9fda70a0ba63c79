"""One view as a user passes it, checked and turned into a NumPy or CSR array without a copy."""

import decimal
import numbers
from collections.abc import Sequence
from typing import Any

import numpy as np
import scipy.sparse

from bnn_jax.linalg.arrays import Matrix
from bnn_jax.linalg.table import cells_per_row, row_chunks

_NUMBERS = (numbers.Real, np.bool_, decimal.Decimal)


def column_names(view: Any) -> list[str] | None:
    """A data frame's column names, as text: wavelengths and gene ids are names too."""
    names: list[Any] = list(getattr(view, "columns", [getattr(view, "name", None)]))
    return None if names == [None] else [str(name) for name in names]


def checked_values(view: Any, number: int, check_cells: bool = True) -> Matrix:
    """Finite real numbers, (rows, columns). A vector is one column."""
    names = column_names(view)
    if np.ma.isMaskedArray(view):
        view = np.ma.filled(view.astype(float), np.nan)
    try:
        values = view if scipy.sparse.issparse(view) else np.asarray(view)
    except ValueError as error:
        raise ValueError(f"View {number} is ragged. Give every row the same length.") from error
    if values.ndim == 1:
        values = values.reshape(-1, 1)
    if values.ndim != 2 or 0 in values.shape:
        raise ValueError(
            f"View {number} has shape {values.shape}, but a view is a table of at least one row "
            "and one column. Flatten images with x.reshape(len(x), -1)."
        )
    if values.dtype.kind in "OUS":
        values = _numbers_only(values, number, names)
    elif values.dtype.kind == "V" and values.dtype.name == "bfloat16":
        values = values.astype(np.float32)
    elif values.dtype == np.longdouble:
        values = values.astype(np.float64)
    elif values.dtype.kind not in "biuf":
        raise ValueError(f"View {number} holds {values.dtype}. Convert it to real numbers.")
    if scipy.sparse.issparse(values):
        values = scipy.sparse.csr_array(values)
    if check_cells:
        _check_finite(values, number, names)
    return values


def fitted_columns(
    view: Any, number: int, names: Sequence[str] | None, width: int, check_cells: bool
) -> Matrix:
    """`checked_values`, with the columns that `fit` saw: matched by name where both have names."""
    values, given = checked_values(view, number, check_cells), column_names(view)
    if names is not None and given is not None and not _by_position(list(names), given):
        missing, extra = sorted(set(names) - set(given)), sorted(set(given) - set(names))
        if missing or extra:
            raise ValueError(
                f"View {number} does not have the columns that were fitted: missing {missing[:5]}, "
                f"unexpected {extra[:5]}. Check the names and the order of the views."
            )
        if not len(set(names)) == len(names) == len(given):
            raise ValueError(f"View {number} repeats column names. Keep the order used in fit.")
        place = {name: column for column, name in enumerate(given)}
        values = values[:, [place[name] for name in names]]
    if values.shape[1] != width:
        raise ValueError(
            f"View {number} was fitted with {width} columns, but got {values.shape[1]}. "
            "Check the order of the views; a single row has shape (1, columns)."
        )
    return values


def _by_position(names: list[str], given: list[str]) -> bool:
    """Columns 0, 1, 2, ... are what a frame has when it has no names, unless both have them."""
    unnamed = any(own == [str(place) for place in range(len(own))] for own in (names, given))
    return names == given or (unnamed and set(names) != set(given))


def _numbers_only(cells: np.ndarray, number: int, names: list[str] | None) -> np.ndarray:
    if all(issubclass(kind, _NUMBERS) for kind in set(map(type, cells.flat))):
        return cells.astype(float)
    (row, column), cell = next(c for c in np.ndenumerate(cells) if not isinstance(c[1], _NUMBERS))
    raise ValueError(
        f"View {number} holds {cell!r}, which is not a number, {_where(row, column, names)}. "
        "Encode text as numbers, move ids to the index, and fill or drop missing cells."
    )


def _check_finite(values: Matrix, number: int, names: list[str] | None) -> None:
    if values.dtype.kind != "f":
        return
    for rows in row_chunks(values.shape[0], cells_per_row(values)):
        chunk = values[rows]
        if not np.isfinite(chunk.data if scipy.sparse.issparse(chunk) else chunk).all():
            cells = scipy.sparse.coo_array(chunk.astype(float))
            first = np.isfinite(cells.data).argmin()
            where = _where(rows.start + cells.row[first], cells.col[first], names)
            cell = "NaN" if np.isnan(cells.data[first]) else "an infinite value"
            raise ValueError(f"View {number} holds {cell} {where}. Fill or drop such cells.")


def _where(row: int, column: int, names: list[str] | None) -> str:
    return f"at row {row}, column {column}" + (f" ({names[column]!r})" if names else "")
