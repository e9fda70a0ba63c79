"""The cells of one table, each of which knows where in its file it stands."""

import dataclasses
import re
from collections.abc import Sequence
from unicodedata import normalize

import numpy as np
import polars as pl

from bnn_jax.data.tables.source import Source, quoted

_NOTHING_TO_TIDY = re.compile("[!-~]*")
_MOST_DROPPED = 16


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
        return self.header or numbered_columns(self.cells.width)

    def text(self, column: int) -> np.ndarray:
        """One column as it is spelled, with "" for an empty cell."""
        cells = self.cells.to_series(column)
        if cells.dtype == pl.String and not cells.has_nulls():
            spelled = cells.to_numpy()
            if _NOTHING_TO_TIDY.fullmatch("".join(spelled.tolist())):
                return spelled
        return as_text(cells).fill_null("").to_numpy()

    def row_name(self, row: int) -> str:
        return f"{'column' if self.transposed else 'row'} {self.row_numbers[row]}"

    def column_name(self, column: int) -> str:
        name = f" ({quoted(self.header[column])})" if self.header else ""
        return f"{'row' if self.transposed else 'column'} {self.column_numbers[column]}{name}"

    def where(self, row: int, column: int) -> str:
        parts = [self.row_name(row), self.column_name(column)]
        return ", ".join([str(self.source), *sorted(parts, reverse=True)])


def numbered_columns(width: int) -> list[str]:
    return [f"column_{place + 1}" for place in range(width)]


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
    columns = [
        place
        for place, name in enumerate(names)
        if name or not _is_blank(cells.to_series(place)).all()
    ]
    blank = _blank_rows(cells)
    rows = np.delete(np.arange(cells.height), blank)
    if not len(rows):
        raise ValueError(f"{source} has no rows of data.")
    cells = some_columns(cells, columns)
    return Sheet(
        source,
        cells[rows] if len(blank) else cells,
        None if header is None else [normalize("NFC", names[place]) for place in columns],
        rows + first_row,
        np.array(columns) + 1,
        tuple(notes),
    )


def some_columns(cells: pl.DataFrame, places: Sequence[int]) -> pl.DataFrame:
    """`cells[:, places]`, which takes Polars long if they are thousands."""
    others = set(range(cells.width)).difference(places)
    if len(others) > _MOST_DROPPED or list(places) != sorted(places):
        return cells[:, list(places)]
    kept, names = cells.clone(), cells.columns
    for place in others:
        kept.drop_in_place(names[place])
    return kept


def _blank_rows(cells: pl.DataFrame) -> np.ndarray:
    blank = np.arange(cells.height)
    for place in reversed(range(cells.width)):  # numbers, which are quick, tend to come last
        blank = blank[_is_blank(cells.to_series(place))[blank]]
        if not len(blank):
            break
    return blank


def _is_blank(column: pl.Series) -> np.ndarray:
    if column.dtype == pl.String:
        return (column.str.strip_chars().fill_null("") == "").to_numpy()
    return column.is_null().to_numpy() if column.has_nulls() else np.zeros(len(column), bool)
