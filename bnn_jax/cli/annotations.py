"""Labels, groups and covariates: columns that describe rows, wherever they are kept."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bnn_jax.data.tables.ids import places_of
from bnn_jax.data.tables.numbers import EMPTY, is_number, is_text, read_numbers
from bnn_jax.data.tables.sheet import Sheet
from bnn_jax.data.tables.source import counted, quoted
from bnn_jax.data.tables.view import View

_CODES = re.compile(
    r"(?i).*(batch|plate|site|cent(er|re)|cohort|lane|chip|run|scanner)[\W_]?(id|no)?"
)
_MOST_CODES = 10


class Annotation(NamedTuple):
    """One column of some table, for the rows of a view."""

    sheet: Sheet
    column: int
    rows: np.ndarray

    def text(self) -> np.ndarray:
        return self.sheet.text(self.column)[self.rows]

    def is_empty(self) -> np.ndarray:
        return np.array([cell.lower() in EMPTY for cell in self.text()])

    def numbers(self, decimal: str) -> np.ndarray:
        cure = "Correct it, or name the column in --categorical."
        return read_numbers(self.sheet, [self.column], decimal, cure)[self.rows, 0]

    def is_categorical(self) -> bool:
        """Words; or whole numbers that are few, or headed like a batch. Codes have no slope."""
        cells = self.text()[~self.is_empty()]
        levels = set(cells)
        if sum(map(is_text, cells)) >= sum(map(is_number, cells)):
            return True
        are_few = len(levels) <= min(_MOST_CODES, len(cells) / 2)
        are_codes = are_few or _CODES.fullmatch(self.sheet.names[self.column])
        return bool(are_codes) and all(level.isdigit() for level in levels)

    def where(self, row: int) -> str:
        return self.sheet.where(self.rows[row], self.column)


def annotations_in(table: View, rows: np.ndarray) -> dict[str, Annotation]:
    sheet = table.sheet
    return {n: Annotation(sheet, c, rows) for n, c in table.annotations.items()} if sheet else {}


def metadata_rows(table: View, view: View, rows: np.ndarray) -> np.ndarray | None:
    """The row of `table` that describes each of these rows; None if it is about other things."""
    if table.ids is None or view.ids is None:
        return rows if table.n_rows == view.n_rows else None
    places = places_of(view.ids[rows], table.ids)
    if (places < 0).all():
        return None
    for row in rows[places < 0][:1]:
        raise ValueError(
            f"{view.where(row)}: the id {quoted(view.ids[row])} is not in {table.source}, which "
            f"lacks {counted(int((places < 0).sum()), 'id')}. Add what is missing."
        )
    return places


def describe(
    metadata: Sequence[View], views: Sequence[View], rows: Sequence[np.ndarray]
) -> list[dict[str, Annotation]]:
    """Each view's annotations, from its own table or else from the metadata.

    A metadata table is about the views whose id column it names; failing that, any that it matches.
    """
    found: list[dict[str, Annotation]] = [{} for _ in views]
    for table in metadata:
        alike = [d for d, view in enumerate(views) if view.id_column == table.id_column]
        named = [d for d, view in enumerate(views) if view.ids is not None]
        others = [d for d in named or range(len(views)) if views[d].values.shape[1]]
        places = {d: metadata_rows(table, views[d], rows[d]) for d in alike or others}
        if all(own is None for own in places.values()):
            raise ValueError(
                f"{table.source} matches no view: not by ids, nor by its number of rows."
            )
        for d, own in places.items():
            found[d] |= {} if own is None else annotations_in(table, own)
    return [found[d] | annotations_in(view, rows[d]) for d, view in enumerate(views)]


def shared_by_pairs(
    described: Sequence[dict[str, Annotation]], groups: str | None
) -> list[dict[str, Annotation]]:
    """Paired rows are one sample, so a view also has the columns that only another one holds."""
    first = {name: column for own in reversed(described) for name, column in own.items()}
    for column in (own[groups] for own in described if groups and groups in own):
        for row in np.flatnonzero(column.text() != first[str(groups)].text())[:1]:
            raise ValueError(
                f"{column.where(row)} and {first[str(groups)].where(row)} are paired, but in "
                "different groups. Give the rows ids, or correct the groups."
            )
    return [first | own for own in described]
