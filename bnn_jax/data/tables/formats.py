"""A table from any kind of file that has rows and named columns."""

import json
from typing import Any

import polars as pl
import polars.selectors

from bnn_jax.data.tables.delimited import read_delimited
from bnn_jax.data.tables.header import SAMPLE_ROWS, HeaderRule, find_layout, sheet_from_rows
from bnn_jax.data.tables.sheet import Sheet, new_sheet
from bnn_jax.data.tables.source import MAX_CELLS, Dialect, Source, quoted

MAX_WORKBOOK_BYTES, MAX_WORKBOOK_CELLS = 100_000_000, 20_000_000
_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_PANDAS_INDEX = "__index_level_0__"


def read_sheet(source: Source, dialect: Dialect, is_header: HeaderRule, text: set[str]) -> Sheet:
    """`text` has the folded names of the columns whose spelling matters, or "*" for all."""
    if source.suffix in _WORKBOOKS:
        return _read_workbook(source, is_header)
    if source.part is not None:
        raise ValueError(f"{source.path} holds one table, so it has no part {source.part!r}.")
    if source.suffix in (".parquet", ".pq"):
        return _read_parquet(source)
    return read_delimited(source, dialect, is_header, text)


def _read_workbook(source: Source, is_header: HeaderRule) -> Sheet:
    import python_calamine  # only workbooks need it

    source.check_size(source.path.stat().st_size, MAX_WORKBOOK_BYTES, "bytes")
    try:
        with python_calamine.CalamineWorkbook.from_path(source.path) as book:
            names = [source.part] if source.part in book.sheet_names else book.sheet_names
            sheets = {name: book.get_sheet_by_name(name, load_merged_cells=False) for name in names}
            filled = [name for name, sheet in sheets.items() if sheet.height]
            tables = [name for name in filled if min(sheets[name].height, sheets[name].width) > 1]
            name = source.choose_part(tables if len(tables) == 1 else filled, "sheet")
            last_row, last_column = sheets[name].end or (0, 0)
            source.check_size((last_row + 1) * (last_column + 1), MAX_WORKBOOK_CELLS, "cells")
            cells = sheets[name].to_python(skip_empty_area=False)
    except python_calamine.CalamineError as error:
        raise ValueError(f"{source} is not a readable workbook: {error}.") from None
    rows = [[_spelled(cell) for cell in row] for row in cells]
    start = next((place for place, row in enumerate(rows) if any(row)), 0)
    layout = find_layout(source, rows[: start + SAMPLE_ROWS], is_header)
    notes = [f"{source}: read the sheet {quoted(name)}."] * (len(filled) > 1)
    return sheet_from_rows(source, rows, layout._replace(notes=notes + layout.notes))


def _spelled(cell: Any) -> str:
    return repr(cell).removesuffix(".0") if isinstance(cell, float) else str(cell).strip()


def _read_parquet(source: Source) -> Sheet:
    try:
        table = pl.scan_parquet(source.path, glob=False)
        schema = table.collect_schema()
        source.check_size(table.select(pl.len()).collect().item() * len(schema), MAX_CELLS, "cells")
        for name in (name for name, kind in schema.items() if kind.is_nested()):
            raise ValueError(
                f"{source}, column {quoted(name)} holds lists. Give each number a column."
            )
        cells = table.with_columns(
            polars.selectors.decimal().cast(pl.Float64),
            (~polars.selectors.numeric()).cast(pl.String),
        ).collect()
        pandas = json.loads(pl.read_parquet_metadata(source.path).get("pandas", "{}"))
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, json.JSONDecodeError) as error:
        raise ValueError(f"{source} is not a readable Parquet file: {error}") from None
    stored = pandas.get("index_columns", [])  # which it puts last
    index = [name for name in cells.columns if name in stored]
    cells = cells[index + [name for name in cells.columns if name not in index]]
    for span in (span for span in stored if isinstance(span, dict)):  # evenly spaced: no column
        numbers = range(span["start"], span["stop"], span["step"])
        if len(numbers) == cells.height and (span["name"] or numbers != range(cells.height)):
            cells.insert_column(0, pl.Series(span["name"] or _PANDAS_INDEX, numbers))
    header = ["" if name == _PANDAS_INDEX else name.strip() for name in cells.columns]
    return new_sheet(source, cells, header, first_row=1)
