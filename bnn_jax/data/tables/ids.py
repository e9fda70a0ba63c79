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
_FEWEST_COUNTED = 10


def names_an_id(name: str) -> bool:
    return bool(_ID.fullmatch(name))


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
    names = sheet.names
    found = [c for c, name in enumerate(names) if c not in taken and names_an_id(name)]
    if 0 not in (*taken, *found) and (heads_ids(names[0]) or holds_names(sheet.text(0))):
        # A table's own row numbers come second to any column that is called an id.
        found.insert(len(found) if names[0].casefold() in ("", "unnamed: 0") else 0, 0)
    chosen = [place for name in named if (place := find_name(name, names)) is not None]
    if not chosen and len(found) > 1:
        chosen = [c for c in found if is_distinct(sheet, c)]
    if not chosen and not found and 0 not in taken:
        _refuse_row_numbers(sheet)
    return list(dict.fromkeys(chosen[:1] + found))


def is_distinct(sheet: Sheet, column: int) -> bool:
    return sheet.cells.to_series(column).n_unique() == sheet.cells.height


def read_ids(sheet: Sheet, column: int) -> np.ndarray:
    ids = sheet.text(column)
    cure = "If the column is not the ids, name it in --label, --groups or --ignore_columns."
    if (ids == "").any():
        raise ValueError(f"{sheet.where((ids == '').argmax(), column)}: the id is empty. {cure}")
    if len(set(ids)) < len(ids):
        first, second = first_repeat(ids) or (0, 0)
        raise ValueError(
            f"{sheet.where(second, column)}: the id {quoted(ids[second])} is a duplicate of "
            f"{sheet.row_name(first)}. Give each row its own id. {cure}"
        )
    return ids


def _refuse_row_numbers(sheet: Sheet) -> None:
    """Numbers that nearly fill their range, once each, would correlate with any other such ids."""
    cells = as_text(sheet.cells.to_series(0)).cast(int, strict=False)
    if len(cells) < _FEWEST_COUNTED or cells.null_count() or not cells.is_unique().all():
        return
    if sheet.cells.width > 1 and np.ptp(cells.to_numpy()) < 1.2 * len(cells):
        raise ValueError(
            f"{sheet.source}, {sheet.column_name(0)} numbers the rows, so it may hold ids. Pass "
            f"--id_column={quoted(sheet.names[0])} if it does, or --id_column=none."
        )


def places_of(wanted: np.ndarray, ids: np.ndarray) -> np.ndarray:
    """The row of each wanted id, or -1."""
    known = pl.Series(ids, dtype=pl.String)
    rows = pl.Series(wanted, dtype=pl.String).replace_strict(known, np.arange(len(ids)), default=-1)
    return rows.to_numpy()
