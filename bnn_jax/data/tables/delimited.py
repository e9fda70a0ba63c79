"""CSV, TSV and their kin."""

import codecs
import collections
import contextlib
import csv
import dataclasses
import gzip
import itertools
import re
import zlib
from collections.abc import Callable, Iterable, Sequence
from typing import TextIO

import polars as pl

from bnn_jax.data.tables.header import SAMPLE_ROWS, HeaderRule, Layout, find_layout, sheet_from_rows
from bnn_jax.data.tables.ids import names_an_id
from bnn_jax.data.tables.sheet import Sheet, new_sheet
from bnn_jax.data.tables.source import MAX_CELLS, Dialect, Source

MAX_BYTES = 2_000_000_000
SEPARATORS = {"tab": "\t", "semicolon": ";", "pipe": "|", "comma": ",", "space": " "}


def read_delimited(
    source: Source, dialect: Dialect, is_header: HeaderRule, text: set[str]
) -> Sheet:
    """The first column, and those whose folded names are in `text`, keep their spelling."""
    source.check_size(source.path.stat().st_size, MAX_BYTES, "bytes")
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
    with _open(source, dialect) as file:
        lines = list(itertools.islice(file, SAMPLE_ROWS))
        while lines and not "".join(lines[-SAMPLE_ROWS:]).strip() and (line := file.readline()):
            lines.append(line)
    if "\0" in "".join(lines):
        raise UnicodeError
    separator = SEPARATORS.get(dialect.separator) or _separator(lines, source.suffix != ".csv")
    rows = _split(lines, separator)
    layout = find_layout(source, rows, is_header)
    sample = [row for row in rows[layout.start :] if any(row)]
    width = collections.Counter(map(len, sample)).most_common(1)[0][0]
    is_one_short = len(layout.header or []) == width - 1 and any(row[-1] for row in sample)
    if layout.header and is_one_short and separator != ",":  # as R's write.table heads row names
        layout = layout._replace(header=["", *layout.header])
    width = len(layout.header or sample[0])
    n_lines = _count_lines(source, dialect, width)
    may_have_commas = separator == ";" or dialect.decimal == "comma"
    schemas = _schemas(layout, sample, width, {"*"} if may_have_commas else text)
    has_spaced_quotes = any(re.search(r'(^|[,;\t|]) +"', line) for line in lines)
    cells = None if has_spaced_quotes else _read_fast(source, dialect, separator, layout, schemas)
    # Polars joins lines at a stray quote or a lone CR, so it is trusted only if none went missing.
    if cells is not None and layout.start + cells.height == n_lines:
        sheet = new_sheet(source, cells, layout.header, layout.start + 1, layout.notes)
    else:
        sheet = _read_by_row(source, dialect, separator, layout, width)
    return dataclasses.replace(sheet, has_semicolons=separator == ";")


def _count_lines(source: Source, dialect: Dialect, width: int) -> int:
    """Checks the limits before any cell is stored: a small gzip file may hold more than memory."""
    n_lines, last = 0, ""
    with _open(source, dialect) as file:
        while block := file.read(1 << 24):
            n_lines, last = n_lines + block.count("\n"), block[-1]
            source.check_size(file.buffer.tell(), MAX_BYTES, "bytes")
            source.check_size(n_lines * width, MAX_CELLS, "cells")
    return n_lines + (last != "\n")


def _read_fast(
    source: Source, dialect: Dialect, separator: str, layout: Layout, schemas: Sequence[pl.Schema]
) -> pl.DataFrame | None:
    for schema in schemas:
        with contextlib.suppress(pl.exceptions.PolarsError):
            return pl.read_csv(
                source.path,
                has_header=False,
                separator=separator,
                skip_rows=layout.start,
                schema=schema,
                encoding="utf8" if _is_utf8(dialect) else dialect.encoding,
                glob=False,
            )
    return None


def _schemas(
    layout: Layout, sample: Sequence[Sequence[str]], width: int, text: set[str]
) -> list[pl.Schema]:
    """Plain numbers are parsed as they are read. If one is not plain, all is read as text."""
    as_text = pl.Schema({str(column): pl.String for column in range(width)})
    if "*" in text or any("," in cell for row in sample for cell in row[1:]):
        return [as_text]
    first = [*sample[0], *[""] * width][:width]
    plain = pl.Series(first).cast(pl.Float64, strict=False).is_not_null()
    names = layout.header or [f"column_{column + 1}" for column in range(width)]
    start = next(column for column, cell in enumerate(sample[0]) if cell)
    typed = {
        str(c): pl.Float64
        if is_plain and c > start and not keeps_spelling(name, text)
        else pl.String
        for c, (name, is_plain) in enumerate(zip(names, plain, strict=True))
    }
    return [pl.Schema(typed), as_text]


def keeps_spelling(name: str, text: set[str]) -> bool:
    return name.casefold() in text or names_an_id(name)


def _read_by_row(
    source: Source, dialect: Dialect, separator: str, layout: Layout, width: int
) -> Sheet:
    """Slower, but it says where a row is uneven. Empty cells at a row's end do no harm."""
    with _open(source, dialect) as file:
        rows = _split(file, separator, strict=True)
    for number, row in enumerate(rows[layout.start :], layout.start + 1):
        if any(row[width:]):
            raise ValueError(
                f"{source}, row {number} has {len(row)} cells, but the table has {width} columns. "
                f"Put quotes around cells that hold {separator!r}, or pass --separator."
            )
    return sheet_from_rows(source, rows, layout)


def _separator(lines: Sequence[str], may_be_space: bool) -> str:
    """The one that splits the most rows into one number of cells."""

    def agreement(separator: str) -> int:
        try:
            widths = collections.Counter(len(row) for row in _split(lines, separator) if any(row))
        except csv.Error:  # it leaves a long line as one huge cell
            return 0
        return next((count for width, count in widths.most_common(1) if width > 1), 0)

    best = max(list(SEPARATORS.values())[:-1], key=agreement)
    return best if agreement(best) else " " if may_be_space and agreement(" ") else ","


def _split(lines: Iterable[str], separator: str, strict: bool = False) -> list[list[str]]:
    rows = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    return [[cell.strip() for cell in row] for row in rows]


def _is_utf8(dialect: Dialect) -> bool:
    return codecs.lookup(dialect.encoding).name.startswith("utf-8")


def _open(source: Source, dialect: Dialect) -> TextIO:
    opener: Callable[..., TextIO] = gzip.open if source.path.suffix.lower() == ".gz" else open
    return opener(
        source.path, "rt", encoding="utf-8-sig" if _is_utf8(dialect) else dialect.encoding
    )
