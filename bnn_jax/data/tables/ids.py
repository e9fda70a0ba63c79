"""Which column names the rows. It is never a feature."""

import re
from collections.abc import Collection, Sequence

import numpy as np
import polars as pl

from bnn_jax.data.tables.numbers import is_number, is_text
from bnn_jax.data.tables.sheet import Sheet, as_text
from bnn_jax.data.tables.source import find_name, first_repeat, quoted

_ID = re.compile(r"(?i:(.*[\W_])?(id|uuid|identifier)|id[\W_].*)|.*[a-z](ID|Id)")
_THINGS = "sample|subject|patient|participant|specimen|case|record|row|item|image|obs"
_FIRST_ID = re.compile(
    rf"(?i)|unnamed: 0|#|\.\.\.1|index|idx|key|name|no\.?|barcode|(({_THINGS})s?[\W_]?"
    r"(id|no\.?|nr|num|number|name|names|code)?)"
)
_ALSO_QUANTITIES = ("no", "index")  # nitric oxide, a price index
_FEWEST_COUNTED = 10


def names_an_id(name: str) -> bool:
    return "id" in name.lower() and bool(_ID.fullmatch(name))


def heads_ids(name: str) -> bool:
    """Whether a first column of this name holds ids."""
    return names_an_id(name) or bool(_FIRST_ID.fullmatch(name))


def holds_names(cells: np.ndarray) -> bool:
    """Text, or numbers that are spelled as codes, such as 007."""
    sample = cells[:1000]
    is_coded = any(re.fullmatch(r"0\d+", cell) for cell in sample)
    return is_coded or sum(map(is_text, sample)) > sum(map(is_number, sample))


def id_columns(sheet: Sheet, named: Sequence[str] | None, taken: Collection[int]) -> list[int]:
    """The column of ids, then any others that look like ids. `taken` ones have another use.

    `named` are the names that the user gave; None says that no table has ids.
    """
    if named is None:
        return []
    names, first = sheet.names, first_own_column(sheet)
    found = [c for c, name in enumerate(names) if c not in taken and names_an_id(name)]
    if first not in (*taken, *found) and _leads_with_ids(sheet, first):
        found.insert(0 if names[first] else len(found), first)
    if not found:
        headed = (c for c, name in enumerate(names) if c not in taken and heads_ids(name))
        found = [c for c in headed if holds_names(sheet.text(c))]
    chosen = [place for name in named if (place := find_name(name, names)) is not None]
    if not chosen and len(found) > 1:
        chosen = [c for c in found if is_distinct(sheet, c)]
    if not chosen and not found and first not in taken:
        _refuse_row_numbers(sheet, first)
    return list(dict.fromkeys(chosen[:1] + found + [0] * first))


def first_own_column(sheet: Sheet) -> int:
    """1 after the row numbers that pandas and R put in front, which are ids of last resort."""
    is_unnamed = sheet.names[0].casefold() in ("", "unnamed: 0", "...1") and sheet.cells.width > 1
    return int(is_unnamed and distinct_whole_numbers(sheet, 0) is not None)


def distinct_whole_numbers(sheet: Sheet, column: int) -> np.ndarray | None:
    """The column, if it could be ids that are written as numbers."""
    cells = as_text(sheet.cells.to_series(column)).cast(int, strict=False)
    return None if cells.null_count() or not cells.is_unique().all() else cells.to_numpy()


def _leads_with_ids(sheet: Sheet, column: int) -> bool:
    name, cells = sheet.names[column], sheet.text(column)
    if holds_names(cells):
        return True
    is_measured = name.casefold() in _ALSO_QUANTITIES and not all(map(str.isdigit, cells))
    return heads_ids(name) and not is_measured


def is_distinct(sheet: Sheet, column: int) -> bool:
    return sheet.cells.to_series(column).n_unique() == sheet.cells.height


def read_ids(sheet: Sheet, column: int) -> np.ndarray:
    ids = sheet.text(column)
    cure = (
        "If the column is not the ids, name it in --label, --groups or --ignore_columns; or if it "
        "is a feature, pass --id_column=none."
    )
    if (ids == "").any():
        raise ValueError(f"{sheet.where((ids == '').argmax(), column)}: the id is empty. {cure}")
    if len(set(ids)) < len(ids):
        first, second = first_repeat(ids) or (0, 0)
        raise ValueError(
            f"{sheet.where(second, column)}: the id {quoted(ids[second])} is a duplicate of "
            f"{sheet.row_name(first)}. Give each row its own id. {cure}"
        )
    return ids


def _refuse_row_numbers(sheet: Sheet, column: int) -> None:
    """Numbers that nearly fill their range, once each, would correlate with any other such ids."""
    cells = distinct_whole_numbers(sheet, column)
    if cells is None or len(cells) < _FEWEST_COUNTED or sheet.cells.width == column + 1:
        return
    if np.ptp(cells) < 1.2 * len(cells):
        raise ValueError(
            f"{sheet.source}, {sheet.column_name(column)} numbers the rows, so it may hold ids. "
            f"Pass --id_column={quoted(sheet.names[column])} if it does, or --id_column=none."
        )


def places_of(wanted: np.ndarray, ids: np.ndarray) -> np.ndarray:
    """The row of each wanted id, or -1."""
    known = pl.Series(ids, dtype=pl.String)
    rows = pl.Series(wanted, dtype=pl.String).replace_strict(known, np.arange(len(ids)), default=-1)
    return rows.to_numpy()
