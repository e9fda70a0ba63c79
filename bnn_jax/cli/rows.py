"""The usable rows of one view, with all that is known about them."""

import dataclasses
from collections.abc import Mapping, Sequence

import numpy as np

from bnn_jax.cli.annotations import Annotation
from bnn_jax.data.tables.source import counted, listing
from bnn_jax.data.tables.view import View, cells_where
from bnn_jax.linalg.arrays import Matrix


@dataclasses.dataclass(frozen=True)
class Rows:
    values: Matrix  # NaN where a cell is to be imputed
    ids: np.ndarray
    covariates: Mapping[str, np.ndarray]  # numbers, or text for categories
    groups: np.ndarray | None = None
    labels: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.ids)

    def take(self, rows: np.ndarray) -> "Rows":
        groups, labels = (x if x is None else x[rows] for x in (self.groups, self.labels))
        covariates = {name: column[rows] for name, column in self.covariates.items()}
        return Rows(take_values(self.values, rows), self.ids[rows], covariates, groups, labels)


def take_values(values: Matrix, rows: np.ndarray) -> Matrix:
    """With no copy if these are all the rows, so that a memory map stays one."""
    return values if np.array_equal(rows, np.arange(values.shape[0])) else values[rows]


def usable_rows(
    view: View, rows: np.ndarray, needed: Sequence[Annotation], missing: str
) -> tuple[np.ndarray, list[str]]:
    """A mask over `rows`, and notes. `needed` columns cannot be imputed."""
    cells = cells_where(np.isnan, view.values)
    cells = cells[np.isin(cells[:, 0], rows)]
    unusable, places, notes = np.zeros(len(rows), bool), [], []
    if len(cells):
        fault = f"{view.where(*cells[0])} is empty ({counted(len(cells), 'empty cell')} in all)."
        if missing == "refuse":
            raise ValueError(f"{fault} Pass --missing=drop or --missing=impute.")
        if missing == "impute":
            notes.append(f"{fault} Imputed with their columns' means.")
        else:
            unusable, places = np.isin(rows, cells[:, 0]), [view.where(*cells[0])]
    for column in needed:
        if (empty := column.is_empty()).any():
            places.append(column.where(int(empty.argmax())))
            if missing != "drop":
                raise ValueError(
                    f"{places[-1]} is empty, and covariates and groups are not imputed. "
                    "Fill it in, or pass --missing=drop."
                )
            unusable |= empty
    if unusable.all():
        raise ValueError(
            f"Every row has an empty cell, such as {places[0]}. Pass --missing=impute, or leave "
            "out an empty column with --ignore_columns."
        )
    if unusable.any():
        notes.append(
            f"Dropped {counted(int(unusable.sum()), 'row')} with empty cells "
            f"({listing(view.row_names[rows[unusable]])}), such as {places[0]}."
        )
    return ~unusable, notes
