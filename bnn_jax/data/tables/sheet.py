"""The cells of one table, each of which knows where in its file it stands."""

import dataclasses
from collections.abc import Sequence
from unicodedata import normalize

import numpy as np
import polars as pl

from bnn_jax.data.tables.source import Source, quoted


@dataclasses.dataclass(frozen=True)
class Sheet:
    source: Source
    cells: pl.DataFrame  # each column is text or numbers
    header: list[str] | None
    row_numbers: np.ndarray  # as a spreadsheet would show them
    column_numbers: np.ndarray
    notes: tuple[str, ...] = ()
    transposed: bool = False
    left_out: Sequence[str] = ()  # the file's columns that transposing did not keep
    has_semicolons: bool = False  # which suggests decimal commas

    @property
    def names(self) -> list[str]:
        return self.header or [f"column_{place + 1}" for place in range(self.cells.width)]

    def text(self, column: int) -> np.ndarray:
        """One column as it is spelled, with "" for an empty cell."""
        return as_text(self.cells.to_series(column)).fill_null("").to_numpy()

    def row_name(self, row: int) -> str:
        return f"{'column' if self.transposed else 'row'} {self.row_numbers[row]}"

    def column_name(self, column: int) -> str:
        name = f" ({quoted(self.header[column])})" if self.header else ""
        return f"{'row' if self.transposed else 'column'} {self.column_numbers[column]}{name}"

    def where(self, row: int, column: int) -> str:
        parts = [self.row_name(row), self.column_name(column)]
        return ", ".join([str(self.source), *sorted(parts, reverse=True)])


def as_text(column: pl.Series) -> pl.Series:
    text = column.cast(pl.String)
    if column.dtype.is_float():
        return text.str.strip_suffix(".0")
    return text.str.strip_chars().str.normalize("NFC")  # a Mac spells accents in two parts


def new_sheet(
    source: Source,
    cells: pl.DataFrame,
    header: Sequence[str] | None,
    first_row: int,
    notes: Sequence[str] = (),
) -> Sheet:
    """Without its empty rows, and without the columns that have neither a name nor a value."""
    names = [*(header or []), *[""] * cells.width][: cells.width]
    blank, columns = np.arange(cells.height), []
    for place, column in enumerate(cells):
        if len(blank):
            blank = blank[_is_blank(column.gather(blank))]
        if names[place] or not _is_blank(column).all():
            columns.append(place)
    rows = np.delete(np.arange(cells.height), blank)
    if not len(rows):
        raise ValueError(f"{source} has no rows of data.")
    cells = cells[:, columns]
    return Sheet(
        source,
        cells[rows] if len(blank) else cells,
        None if header is None else [normalize("NFC", names[place]) for place in columns],
        rows + first_row,
        np.array(columns) + 1,
        tuple(notes),
    )


def _is_blank(column: pl.Series) -> np.ndarray:
    if column.dtype == pl.String:
        return (column.str.strip_chars().fill_null("") == "").to_numpy()
    return column.is_null().to_numpy()
