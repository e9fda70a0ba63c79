"""CSV, TSV and their kin."""

import contextlib
import csv
import dataclasses
import gzip
import re
import zlib
from collections import Counter
from collections.abc import Sequence

import polars as pl

from bnn_jax.data.tables.header import HeaderRule, Layout, find_layout, sheet_from_rows
from bnn_jax.data.tables.ids import names_an_id
from bnn_jax.data.tables.lines import (
    SEPARATORS,
    find_separator,
    first_lines,
    is_utf8,
    open_text,
    split,
    survey,
)
from bnn_jax.data.tables.sheet import Sheet, new_sheet, numbered_columns
from bnn_jax.data.tables.source import Dialect, Source

_PLAIN = re.compile(r"[-+]?((\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?|nan)", re.I | re.A)

_Schema = dict[str, pl.DataType]


def read_delimited(
    source: Source, dialect: Dialect, is_header: HeaderRule, text: set[str]
) -> Sheet:
    """The first column, and those whose folded names are in `text`, keep their spelling."""
    try:
        return _read(source, dialect, is_header, text)
    except UnicodeError:
        raise ValueError(
            f"{source} is not {dialect.encoding} text. Save it as UTF-8, or name its encoding: "
            "--encoding=cp1252 for Excel's plain CSV, --encoding=utf-16 for its Unicode Text."
        ) from None
    except (csv.Error, EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise ValueError(
            f"{source} is damaged, or has a quote that is not closed: {error}."
        ) from None


def _read(source: Source, dialect: Dialect, is_header: HeaderRule, text: set[str]) -> Sheet:
    lines = first_lines(source, dialect)
    separator = SEPARATORS.get(dialect.separator) or find_separator(lines, source.suffix != ".csv")
    rows = split(lines, separator)
    layout = find_layout(source, rows, is_header)
    sample = [row for row in rows[layout.start :] if any(row)]
    width = Counter(map(len, sample)).most_common(1)[0][0]
    is_one_short = len(layout.header or []) == width - 1 and any(row[-1] for row in sample)
    if layout.header and is_one_short and separator != ",":  # as R's write.table heads row names
        layout = layout._replace(header=["", *layout.header])
    width = len(layout.header or sample[0])
    n_lines, has_spaced_quotes = survey(source, dialect, width)
    may_have_commas = separator == ";" or dialect.decimal == "comma"
    schemas = _schemas(layout, sample, width, {"*"} if may_have_commas else text)
    cells = None if has_spaced_quotes else _read_fast(source, dialect, separator, layout, schemas)
    # Polars joins lines at a stray quote or a lone CR, so it is trusted only if none went missing.
    if cells is not None and layout.start + cells.height == n_lines:
        sheet = new_sheet(source, cells, layout.header, layout.start + 1, layout.notes)
    else:
        sheet = _read_by_row(source, dialect, separator, layout, width)
    return dataclasses.replace(sheet, has_semicolons=separator == ";")


def _read_fast(
    source: Source, dialect: Dialect, separator: str, layout: Layout, schemas: Sequence[_Schema]
) -> pl.DataFrame | None:
    for schema in schemas:
        with contextlib.suppress(pl.exceptions.PolarsError):
            return pl.read_csv(
                source.path,
                has_header=False,
                separator=separator,
                skip_rows=layout.start,
                schema=schema,
                encoding="utf8" if is_utf8(dialect) else dialect.encoding,
                glob=False,
            )
    return None


def _schemas(
    layout: Layout, sample: Sequence[Sequence[str]], width: int, text: set[str]
) -> list[_Schema]:
    """Plain numbers are parsed as they are read. If one is not plain, all is read as text."""
    string, number = pl.String(), pl.Float64()
    as_text: _Schema = dict.fromkeys(map(str, range(width)), string)
    if "*" in text or any("," in "".join(row[1:]) for row in sample):
        return [as_text]
    first = [*sample[0], *[""] * width][:width]
    names = layout.header or numbered_columns(width)
    start = next(column for column, cell in enumerate(sample[0]) if cell)
    typed = {
        key: number
        for key, name, cell in list(zip(as_text, names, first, strict=True))[start + 1 :]
        if _PLAIN.fullmatch(cell) and name.casefold() not in text and not names_an_id(name)
    }
    return [as_text | typed, as_text]


def _read_by_row(
    source: Source, dialect: Dialect, separator: str, layout: Layout, width: int
) -> Sheet:
    """Slower, but it says where a row is uneven. Empty cells at a row's end do no harm."""
    with open_text(source, dialect) as file:
        rows = split(file, separator, strict=True)
    for number, row in enumerate(rows[layout.start :], layout.start + 1):
        if any(row[width:]):
            raise ValueError(
                f"{source}, row {number} has {len(row)} cells, but the table has {width} columns. "
                f"Put quotes around cells that hold {separator!r}, or pass --separator."
            )
    return sheet_from_rows(source, rows, layout)
