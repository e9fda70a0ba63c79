"""Finding where a table starts, and whether it starts with names, from its first rows."""

import collections
import itertools
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from bnn_jax.data.tables.ids import heads_ids, names_an_id
from bnn_jax.data.tables.numbers import is_number, is_text, likely_numbers
from bnn_jax.data.tables.sheet import Sheet, new_sheet
from bnn_jax.data.tables.source import Source, counted, quoted

SAMPLE_ROWS = 50
_FEWEST_EVENLY_SPACED, _MOST_TITLES_OF_A_LIST = 5, 6

Row = Sequence[str]
HeaderRule = Callable[[Source, Row, Sequence[Row]], bool]  # of a first row and the rows under it


class Layout(NamedTuple):
    header: list[str] | None
    start: int  # the place of the first row of data
    notes: list[str]


def find_layout(source: Source, rows: Sequence[Row], is_header: HeaderRule) -> Layout:
    """`rows` are the file's first ones, stripped, and with its empty rows in their places."""
    places = [place for place, row in enumerate(rows) if any(row)]
    if not places:
        raise ValueError(f"{source} is empty.")
    filled = [rows[place] for place in places]
    columns = itertools.zip_longest(*filled[len(filled) // 2 :])
    used = [place for place, column in enumerate(columns) if any(column)]
    n_titles = _count_titles(filled, len(used), source.name)
    first, *below = (row[used[0] :] if used[0] else row for row in filled[n_titles:])
    notes = []
    if n_titles:
        notes.append(
            f"{source}: skipped {counted(n_titles, 'row')} above the table, "
            f"from {quoted(next(filter(None, filled[0])))}."
        )
    if not is_header(source, first, below):
        return Layout(None, places[n_titles], [*notes, f"{source}: read as having no header."])
    if not below:
        raise ValueError(f"{source} has no rows of data under its header.")
    return Layout(list(rows[places[n_titles]]), places[n_titles + 1], notes)


def sheet_from_rows(source: Source, rows: Sequence[Row], layout: Layout) -> Sheet:
    body = rows[layout.start :]
    columns = list(itertools.zip_longest(*body))
    columns += [(None,) * len(body)] * (len(layout.header or []) - len(columns))
    cells = pl.DataFrame([pl.Series(str(n), c, pl.String) for n, c in enumerate(columns)])
    return new_sheet(source, cells, layout.header, layout.start + 1, layout.notes)


def header_rule(flag: str | bool, fitted_names: Collection[str]) -> HeaderRule:
    """Words are names. Numbers may be names too (wavelengths, sample numbers), or data."""

    def is_header(source: Source, first: Row, below: Sequence[Row]) -> bool:
        if any(is_text(cell) and _is_numeric(below, c) for c, cell in enumerate(first)):
            return True
        numeric = [c for c in range(len(first)) if _is_numeric(below, c)]
        if not numeric:
            return flag is not False
        if heads_ids(first[0]) and (first[0] or all(row[0] for row in below)):
            return True
        if flag != "auto":
            return bool(flag)
        if len({first[c] for c in numeric if first[c] in fitted_names}) == len(numeric):
            return True
        names, *data = (_numbers(row, numeric) for row in [first, *below])
        alike = collections.Counter(map(_could_be_names, data)).most_common(1)[0][0]
        if not _could_be_names(names) or (alike and not is_text(first[0])):
            return False
        if np.array_equal(names, np.arange(len(first))) and not alike:  # as pandas numbers them
            return True
        raise ValueError(
            f"{source} starts with {quoted(', '.join(first[:4]))}, which could be names or data. "
            "Pass --header=true or --header=false."
        )

    return is_header


def _count_titles(rows: Sequence[Row], width: int, file_name: str) -> int:
    if width > 1:
        pairs = itertools.pairwise(rows)
        return sum(1 for _ in itertools.takewhile(lambda pair: _is_title(*pair, width), pairs))
    # In one column, a title looks like a name. But the header is the last word above the numbers,
    # or else says what the list holds.
    cells = [next(filter(None, row)) for row in rows[:_MOST_TITLES_OF_A_LIST]]
    if is_number(next(filter(None, rows[-1]))) and any(map(is_number, cells)):
        return max(list(map(is_number, cells)).index(True) - 1, 0)
    own = file_name.casefold().removesuffix("s")
    headers = [names_an_id(cell) or cell.casefold().removesuffix("s") == own for cell in cells]
    return headers.index(True) if any(headers) else 0


def _is_title(row: Row, following: Row, width: int) -> bool:
    count, next_count = (sum(map(bool, cells)) for cells in (row, following))
    if all(is_number(cell) for cell in row if cell) and count > 1:
        return False
    if count < next_count and not any(map(is_number, following)):
        return True
    if not row[0] and count == width - 1:  # a header over ids that have no name
        return False
    return count <= width // 2 and (count == 1 or not any(map(is_number, row[2:])))


def _is_numeric(rows: Sequence[Row], column: int) -> bool:
    cells = [row[column] for row in rows[:5] if column < len(row)]
    return sum(map(is_number, cells)) > sum(map(is_text, cells))


def _numbers(row: Row, columns: Sequence[int]) -> np.ndarray:
    return likely_numbers(pl.Series([row[c] for c in columns if c < len(row)], dtype=pl.String))


def _could_be_names(numbers: np.ndarray) -> bool:
    """Distinct whole numbers, a count from 0, or evenly spaced numbers."""
    if np.array_equal(numbers[:4], np.arange(4)):
        return True
    if not np.isfinite(numbers).all() or len(set(numbers)) < len(numbers):
        return False
    steps = np.diff(numbers)
    is_even = len(numbers) >= _FEWEST_EVENLY_SPACED and np.allclose(steps, steps[0], 0.5, 0)
    return bool(is_even or (numbers == numbers.round()).all())
