"""From cells to numbers. What is neither a number nor empty is refused, with its place."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from bnn_jax.data.tables.sheet import Sheet, some_columns
from bnn_jax.data.tables.source import quoted

EMPTY = ("", "na", "n/a", "nan", "#n/a", "null")
_TRUTHS = {"true": "1", "false": "0"}
_MARKS = {"point": ".", "comma": ","}
_MARK_CURE = "Pass --decimal=point or --decimal=comma, and use one mark in the whole file."
_SPACES = "[ \u00a0\u202f'\u2019]"
_NUMBER = re.compile(
    rf"[-+\u2212]?[.,]?\d([\d.,]|{_SPACES}\d{{3}})*(e[-+]?\d+)?|[-+]?inf", re.I | re.A
)


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell)) or cell.lower() in _TRUTHS


def is_text(cell: str) -> bool:
    return cell.lower() not in EMPTY and not is_number(cell)


def likely_numbers(text: pl.Series) -> np.ndarray:
    """For guessing at a table's layout: either decimal mark will do, and what is unclear is NaN."""
    return text.str.replace(",", ".").cast(pl.Float64, strict=False).to_numpy()


def read_numbers(sheet: Sheet, columns: Sequence[int], decimal: str, cure: str = "") -> np.ndarray:
    """(rows, columns) in float64, with NaN for an empty cell. `cure` is for a column of text."""
    cells = some_columns(sheet.cells, columns)
    if pl.String in set(map(type, cells.dtypes)):
        text = pl.concat([column.cast(pl.String) for column in cells])
        values, unread = _parse(text, decimal, sheet.has_semicolons)
        if len(unread):
            column, row = divmod(int(unread[0]), cells.height)
            more = f", one of {len(unread):,} such cells" if len(unread) > 1 else ""
            cell = text[int(unread[0])].strip()
            fault = "could be read in two ways" if is_number(cell) else "is not a number"
            raise ValueError(
                f"{sheet.where(row, columns[column])}: {quoted(cell)} {fault}{more}. "
                + (_MARK_CURE if is_number(cell) else cure or "Correct it.")
            )
        values = values.reshape(cells.width, cells.height).T
    else:
        values = cells.to_numpy().astype(float, copy=False)
    if np.isinf(values).any():
        row, column = np.argwhere(np.isinf(values))[0]
        raise ValueError(f"{sheet.where(row, columns[column])} is infinite. Correct or empty it.")
    return values


def _parse(text: pl.Series, decimal: str, has_semicolons: bool) -> tuple[np.ndarray, np.ndarray]:
    """The values, and the places of the cells that are neither numbers nor empty."""
    # Between semicolons, 4.201 beside 987 may well be thousands.
    may_be_grouped = has_semicolons and text.str.contains(r"^\s*-?\d{1,3}\s*$").any()
    if decimal == "comma" or may_be_grouped or text.str.contains(",", literal=True).any():
        text = _with_decimal_points(text.str.strip_chars(), decimal, ".,"[has_semicolons])
    numbers = text.cast(pl.Float64, strict=False)
    odd = (numbers.is_null() & text.is_not_null()).arg_true()
    tidy = text.gather(odd).str.strip_chars().str.to_lowercase().replace(_TRUTHS)
    tidy = tidy.str.replace("\u2212", "-").str.replace_all(rf"{_SPACES}(\d{{3}})", "$1")
    tidy_numbers = tidy.cast(pl.Float64, strict=False)
    unread = odd.filter(tidy_numbers.is_null() & ~tidy.is_in(EMPTY))
    return numbers.scatter(odd, tidy_numbers).to_numpy(), unread.to_numpy()


def _with_decimal_points(text: pl.Series, decimal: str, usual: str) -> pl.Series:
    """1,234 means nothing alone. A cell such as 0,5 or 1,234.5, or else the flag, settles it."""
    grouped = {m: rf"^[-+\u2212]?[1-9]\d{{0,2}}([{m}]\d{{3}})+" for m in ".,"}
    proofs = {
        mark: (
            text.str.contains(rf"^[^{mark}A-Za-z]*[{mark}]\d+([eE][-+]?\d+)?$")
            & ~text.str.contains(grouped[mark] + "$")
        ).sum()
        for mark in ".,"
    }
    proven = max(".,", key=proofs.__getitem__)
    mark = proven if proofs[proven] else _MARKS.get(decimal, usual)
    other = "," if mark == "." else "."
    is_grouped = text.str.contains(rf"{grouped[other]}([{mark}]\d+)?$")
    # Among decimal commas, a lone 1.234 may be a slip of the hand and not a thousand.
    if decimal != "auto" or (is_grouped & text.str.contains(mark, literal=True)).any():
        text = text.str.replace_all(other, "", literal=True).zip_with(is_grouped, text)
    if mark == ",":
        text = text.str.replace_many({".": "?", ",": "."})  # a point that is left is no number
    return text
