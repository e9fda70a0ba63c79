"""One view from one file: its numbers, its ids, and the columns that describe its rows."""

import dataclasses
import math
import re
from collections.abc import Mapping, Sequence

import numpy as np
import scipy.sparse

from bnn_jax.data.tables.arrays import ARRAY_SUFFIXES, read_array
from bnn_jax.data.tables.formats import read_sheet
from bnn_jax.data.tables.header import header_rule
from bnn_jax.data.tables.ids import id_columns, is_distinct, read_ids
from bnn_jax.data.tables.numbers import read_numbers
from bnn_jax.data.tables.sheet import Sheet
from bnn_jax.data.tables.source import Dialect, Source, find_name, first_repeat, listing, quoted
from bnn_jax.data.tables.transposing import transpose
from bnn_jax.linalg.arrays import Matrix

_SUMMARY = re.compile(r"(?i)((grand )?totals?|sum|mean|average|median):?")
_MOST_SUMMARY_ROWS = 4
_TEXT_CURE = (
    "Correct it; or if the column is not a feature, name it in --label, --covariates, --groups "
    "or --ignore_columns."
)


@dataclasses.dataclass(frozen=True)
class Roles:
    """The columns that are not features, by name."""

    ids: Sequence[str] | None = ()  # none given: recognise them; None: there are none
    annotations: Sequence[str] = ()
    ignored: Sequence[str] = ()
    transposed: bool = False


@dataclasses.dataclass(frozen=True)
class View:
    """Without features, it is a list of things (tags, say) or of their annotations."""

    source: Source
    values: Matrix  # (rows, features), with NaN for an empty cell
    row_shape: tuple[int, ...]  # of a signal or an image, before it was flattened
    columns: list[str] | None = None
    ids: np.ndarray | None = None
    id_column: str | None = None
    further_ids: Sequence[int] = ()  # places in `sheet`
    annotations: Mapping[str, int] = dataclasses.field(default_factory=dict)  # places in `sheet`
    sheet: Sheet | None = None
    places: Sequence[int] = ()  # of the features, in `sheet`
    notes: tuple[str, ...] = ()

    @property
    def n_rows(self) -> int:
        return self.values.shape[0]

    @property
    def row_names(self) -> np.ndarray:
        """The ids; without them, the rows' numbers from 0."""
        return np.arange(self.n_rows).astype(str).astype(object) if self.ids is None else self.ids

    def where(self, row: int, feature: int | None = None) -> str:
        if self.sheet is None:
            column = "" if feature is None else f", column {feature}"
            return f"{self.source}, row {row}{column} (counting from 0)"
        if feature is None:
            return f"{self.source}, {self.sheet.row_name(row)}"
        return self.sheet.where(row, self.places[feature])


def read_view(source: Source, dialect: Dialect, roles: Roles) -> View:
    """Every column with no other role is a feature."""
    if source.suffix in ARRAY_SUFFIXES:
        return _array_view(source, roles.transposed)
    view, free = read_annotated(source, dialect, roles)
    return with_features(view, free, dialect)


def read_annotated(
    source: Source, dialect: Dialect, roles: Roles, features: Sequence[str] = ()
) -> tuple[View, list[int]]:
    """A view with no features yet, and the columns with no role. `features` are never ids."""
    text = {name.casefold() for name in [*(roles.ids or []), *roles.annotations]}
    sheet = read_sheet(source, dialect, header_rule(dialect.header, set(features)), text)
    if roles.transposed:
        sheet = transpose(sheet)
    names = sheet.names
    found = {name: find_name(name, names) for name in [*roles.annotations, *roles.ignored]}
    annotations = {name: place for name, place in found.items() if place is not None}
    known = {name.casefold() for name in features}
    taken = {c for c, name in enumerate(names) if name.casefold() in known}
    taken |= {place for name, place in annotations.items() if name in roles.ignored}
    repeating = {c for c in annotations.values() if not is_distinct(sheet, c)}
    ids = id_columns(sheet, roles.ids, {*taken, *annotations.values()})
    ids = ids or id_columns(sheet, roles.ids, taken | repeating)  # the ids may be the label too
    if repeat := first_repeat(name or str(c) for c, name in enumerate(names)):
        raise ValueError(
            f"{source}: {sheet.column_name(repeat[1])} has the name of "
            f"{sheet.column_name(repeat[0])}. Give each its own."
        )
    notes = sheet.notes
    if ids:
        further = [names[c] for c in ids[1:] if names[c]]
        others = f" Left out as further ids: {listing(further)}." * bool(further)
        where = "the header" if roles.transposed and not ids[0] else sheet.column_name(ids[0])
        notes += (f"{source}: the ids are in {where}.{others}",)
    view = View(
        source,
        values=np.zeros((sheet.cells.height, 0)),
        row_shape=(0,),
        ids=read_ids(sheet, ids[0]) if ids else None,
        id_column=names[ids[0]] if ids else None,
        further_ids=ids[1:],
        annotations=annotations,
        sheet=sheet,
        notes=notes,
    )
    used = {*ids, *annotations.values()}
    return view, [c for c in range(len(names)) if c not in used]


def with_features(view: View, places: Sequence[int], dialect: Dialect) -> View:
    sheet = view.sheet
    if sheet is None or not places:
        return view
    header = sheet.header
    for place in (place for place in places if header and not header[place]):
        raise ValueError(f"{view.source}, {sheet.column_name(place)} has values but no name.")
    for row in range(view.n_rows)[-_MOST_SUMMARY_ROWS:]:
        if view.ids is not None and _SUMMARY.fullmatch(view.ids[row]):
            raise ValueError(
                f"{view.where(row)} is called {quoted(view.ids[row])}, so it may sum up the "
                "others. Delete it; or if it is a sample, rename it."
            )
    return dataclasses.replace(
        view,
        values=read_numbers(sheet, places, dialect.decimal, _TEXT_CURE),
        row_shape=(len(places),),
        columns=header and [header[place] for place in places],
        places=places,
    )


def _array_view(source: Source, transposed: bool) -> View:
    array = read_array(source)
    if transposed:
        array = array.T.tocsr() if scipy.sparse.issparse(array) else np.moveaxis(array, -1, 0)
    row_shape = array.shape[1:]
    view = View(source, array.reshape(array.shape[0], math.prod(row_shape)), row_shape)
    for row, column in cells_where(np.isinf, view.values)[:1]:
        raise ValueError(f"{view.where(row, column)} is infinite. Correct it, or make it NaN.")
    return view


def cells_where(test: np.ufunc, values: Matrix) -> np.ndarray:
    """The (row, column) of each cell that passes a test which zero fails."""
    if scipy.sparse.issparse(values):
        cells = values.tocoo()
        return np.c_[cells.row, cells.col][test(cells.data)]
    rows = np.flatnonzero(~np.isfinite(values.sum(axis=1)))  # so that no mask of it all is made
    found = np.argwhere(test(values[rows]))
    return np.c_[rows[found[:, 0]], found[:, 1]]
