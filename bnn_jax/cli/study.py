"""A user's files, read and checked against each other."""

import dataclasses
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import scipy.sparse

from bnn_jax.cli.annotations import Annotation, describe, shared_by_pairs
from bnn_jax.cli.joining import join_rows
from bnn_jax.cli.leaks import refuse_copied_columns, refuse_undeclared_repeats
from bnn_jax.cli.linking import Links, kept_links, read_all_links
from bnn_jax.cli.options import Analysis
from bnn_jax.cli.reading import read_tables
from bnn_jax.cli.rows import Rows, take_values, usable_rows
from bnn_jax.data.tables.view import View


class Schema(NamedTuple):
    """What a table must be like to belong to a view."""

    name: str
    columns: list[str] | None
    row_shape: tuple[int, ...]
    id_column: str | None
    is_catalogue: bool  # its rows are bare ids, and its columns are those ids


@dataclasses.dataclass(frozen=True)
class Study:
    schemas: list[Schema]
    views: list[Rows]
    links: Links | None  # None: the views' rows are paired, and in one order
    notes: list[str]


def read_study(flags: Analysis) -> Study:
    if len(flags.view) < (1 if flags.links else 2):
        raise ValueError("Give --view=FILE for each of two or more tables, or one with --links.")
    named, metadata = read_tables(flags)
    tables, links = list(named.values()), None
    if flags.links:
        links, notes = read_all_links(flags, named)
        rows = [np.arange(table.n_rows) for table in tables]
    else:
        rows, notes = join_rows(
            tables, metadata, flags.unmatched == "drop", flags.id_column is None
        )
        refuse_copied_columns(tables, rows)
    if not flags.groups:
        refuse_undeclared_repeats([*tables, *metadata])
    notes = [note for table in [*tables, *metadata] for note in table.notes] + notes
    described = describe(metadata, tables, rows)
    described = described if links else shared_by_pairs(described, flags.groups)

    views, masks = [], []
    for table, own, columns in zip(tables, rows, described, strict=True):
        needed = [columns[n] for n in [*(flags.covariates or ()), flags.groups] if n in columns]
        mask, more = usable_rows(table, own, needed, flags.missing)
        views.append(_rows(flags, table, own, columns))
        masks.append(mask)
        notes += more
    kept = [np.flatnonzero(mask if links else np.all(masks, axis=0)) for mask in masks]
    if not all(map(len, kept)):
        raise ValueError("No row is whole in every view. Pass --missing=impute.")
    if links:
        links, more = kept_links(links, kept, list(named))
        notes += more
    schemas = [_schema(name, table) for name, table in named.items()]
    views = [view.take(own) for view, own in zip(views, kept, strict=True)]
    return Study(schemas, views, links, list(dict.fromkeys(notes)))


def _rows(flags: Analysis, view: View, rows: np.ndarray, columns: Mapping[str, Annotation]) -> Rows:
    covariates = {
        name: column.text()
        if name in (flags.categorical or ()) or column.is_categorical()
        else column.numbers(flags.decimal)
        for name, column in columns.items()
        if name in (flags.covariates or ())
    }
    groups, labels = (
        columns[name].text() if name and name in columns else None
        for name in (flags.groups, flags.label)
    )
    if view.values.shape[1]:
        return Rows(
            take_values(view.values, rows), view.row_names[rows], covariates, groups, labels
        )
    if view.ids is None:
        raise ValueError(f"{view.source} has neither ids nor columns of numbers.")
    return Rows(scipy.sparse.eye_array(len(rows), format="csr"), view.ids, {}, None, labels)


def _schema(name: str, view: View) -> Schema:
    if view.values.shape[1]:
        return Schema(name, view.columns, view.row_shape, view.id_column, False)
    return Schema(name, list(view.row_names), (view.n_rows,), view.id_column, True)
