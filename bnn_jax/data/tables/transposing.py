"""Tables whose samples are columns, such as genes x samples."""

import re

import numpy as np
import polars as pl

from bnn_jax.data.tables.ids import distinct_whole_numbers, heads_ids, holds_names
from bnn_jax.data.tables.numbers import is_number, is_text, likely_numbers
from bnn_jax.data.tables.sheet import Sheet, as_text
from bnn_jax.data.tables.source import listing

_FEATURES = re.compile(
    r"(?i)((entrez|gene|probe|protein|feature|variable|wave(length|number)|otu|taxon|m/?z|ppm)s?"
    r"[\W_]?)+(\(.*\))?"
)
_FEWEST_TELLING = 12


def transpose(sheet: Sheet) -> Sheet:
    """The header, if there is one, becomes a first column of ids."""
    described = _describing_columns(sheet)
    samples = np.delete(np.arange(sheet.cells.width), described)
    if not len(samples):
        raise ValueError(f"{sheet.source} has no column of numbers, so it cannot be transposed.")
    body, notes = sheet.cells[:, samples.tolist()], sheet.notes
    if len(set(body.dtypes)) > 1:
        body = pl.DataFrame([as_text(column) for column in body])
    if others := [sheet.names[c] for c in described[1:]]:
        notes += (f"{sheet.source}: left out {listing(others)}, which hold no numbers.",)
    cells, numbers = body.transpose(), sheet.row_numbers
    header = list(sheet.text(described[0])) if described else None
    if sheet.header:
        cells.insert_column(0, pl.Series("id", [sheet.header[c] for c in samples]))
        header = ["id", *(header or [f"column_{n}" for n in range(1, cells.width)])]
        numbers = np.r_[numbers[0] - 1, numbers]
    rows = sheet.column_numbers[samples]
    return Sheet(
        sheet.source, cells, header, rows, numbers, notes, True, others, sheet.has_semicolons
    )


def _describing_columns(sheet: Sheet) -> list[int]:
    """Those that are no samples. The first of them names the features."""
    texts = [c for c, kind in enumerate(sheet.cells.dtypes) if kind == pl.String]
    worded = [c for c in texts if _is_all_words(sheet.text(c))]
    return sorted({0, *worded}) if _starts_with_names(sheet) else worded


def _is_all_words(cells: np.ndarray) -> bool:
    return not any(map(is_number, cells)) and any(map(is_text, cells))


def _starts_with_names(sheet: Sheet) -> bool:
    """Numbered genes or wavelengths, taken for a sample, would be an outlier in every view."""
    heading = sheet.names[0]
    if heads_ids(heading) or _FEATURES.fullmatch(heading) or holds_names(sheet.text(0)):
        return True
    first, last = (likely_numbers(as_text(sheet.cells.to_series(c))) for c in (0, -1))
    is_numbered = len(first) >= _FEWEST_TELLING and distinct_whole_numbers(sheet, 0) is not None
    has_fractions = (last != last.round()).mean() > 0.5
    return bool(is_numbered and has_fractions) or (_is_in_order(first) and not _is_in_order(last))


def _is_in_order(numbers: np.ndarray) -> bool:
    steps = np.diff(numbers)
    return len(numbers) >= _FEWEST_TELLING and bool((steps > 0).all() or (steps < 0).all())
