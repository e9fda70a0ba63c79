"""A table at `embed` or `match`: which fitted view it is, and its rows in that view's form."""

import dataclasses
from collections.abc import Mapping

import numpy as np
import scipy.sparse

from bnn_jax.cli import reading
from bnn_jax.cli.annotations import Annotation, describe
from bnn_jax.cli.commands import Embed, Match
from bnn_jax.cli.preparation import Preparation, has_known_levels
from bnn_jax.cli.recognition import choose_view, feature_places
from bnn_jax.cli.rows import Rows, usable_rows
from bnn_jax.cli.stored import Stored
from bnn_jax.cli.study import Schema
from bnn_jax.data.tables.arrays import ARRAY_SUFFIXES
from bnn_jax.data.tables.ids import places_of
from bnn_jax.data.tables.source import Source, listing, quoted
from bnn_jax.data.tables.view import Roles, View, read_annotated, read_view, with_features


def read_new_rows(flags: Embed | Match, stored: Stored, place: int) -> tuple[int, Rows, list[str]]:
    """The view's number, the rows and notes, for the `--view` at this place."""
    schemas, preparations = stored.pipeline.schemas, stored.pipeline.preparations
    view, free, roles = _read(flags, stored, place)
    names = [schema.name for schema in schemas]
    named = reading.view_number(flags.as_view[place], names, "as_view") if flags.as_view else None
    usual = min(place, len(names) - 1) if isinstance(flags, Match) else None
    d = choose_view(view, free, schemas, usual) if named is None else named
    schema, notes = schemas[d], list(view.notes)
    if schema.is_catalogue:
        return d, _catalogue_rows(view, schema), notes
    places = feature_places(view, free, schema)
    if view.sheet and (unused := [view.sheet.names[c] for c in sorted(set(free) - set(places))]):
        notes.append(f"{view.source}: left out {listing(unused)}, which {schema.name} lacks.")
    view = with_features(view, places, reading.dialect_of(flags))
    every = np.arange(view.n_rows)
    columns = describe(reading.read_metadata(flags, roles), [view], [every])[0]
    for name in (c.name for c in preparations[d].covariates if c.name not in columns):
        raise ValueError(
            f"The model adjusts {schema.name} for {quoted(name)}, and {view.source} has no such "
            "column. Add it, or give --metadata."
        )
    needed = {c.name: columns[c.name] for c in preparations[d].covariates}
    missing = flags.missing if flags.missing != "auto" else "impute" if stored.imputes else "refuse"
    if missing == "impute" and np.isnan(preparations[d].means).any():
        raise ValueError("This model was saved from Python, and has no means to impute.")
    usable, more = usable_rows(view, every, list(needed.values()), missing)
    covariates = {
        name: needed[name].text() if levels else needed[name].numbers(flags.decimal)
        for name, levels, _, _ in preparations[d].covariates
    }
    rows = Rows(view.values, view.row_names, covariates)
    _check_levels(preparations[d], rows, usable, needed)
    return d, rows.take(np.flatnonzero(usable)), notes + more


def _read(flags: Embed | Match, stored: Stored, place: int) -> tuple[View, list[int], Roles]:
    schemas, dialect = stored.pipeline.schemas, reading.dialect_of(flags)
    sources = [Source.of(path) for path in flags.view]
    given = reading.id_names(flags)
    roles = Roles(
        given if given != [] else [s.id_column for s in schemas if s.id_column],
        [c.name for preparation in stored.pipeline.preparations for c in preparation.covariates],
        transposed=place in reading.transposed_views(flags, reading.view_names(sources)),
    )
    if sources[place].suffix in ARRAY_SUFFIXES:
        return read_view(sources[place], dialect, roles), [], roles
    features = [name for s in schemas if not s.is_catalogue for name in s.columns or []]
    view, free = read_annotated(sources[place], dialect, roles, features)
    reading.check_columns_exist("id_column", given if len(sources) == 1 and given else [], [view])
    renamed = [s for s in schemas if s.is_catalogue and s.id_column != view.id_column]
    if any(view.id_column in (s.columns or []) for s in renamed):  # the first tag is no header
        dialect = dataclasses.replace(dialect, header=False)
        view, free = read_annotated(sources[place], dialect, roles, features)
    return view, free, roles


def _catalogue_rows(view: View, schema: Schema) -> Rows:
    places = places_of(view.row_names, np.array(schema.columns, object))
    for row in np.flatnonzero(places < 0)[:1]:
        raise ValueError(
            f"{view.where(row)}: {quoted(view.row_names[row])} was not among the fitted "
            f"{schema.name}, and a name alone cannot be placed. Leave it out, or fit again."
        )
    return Rows(
        scipy.sparse.eye_array(schema.row_shape[0], format="csr")[places], view.row_names, {}
    )


def _check_levels(
    preparation: Preparation, rows: Rows, usable: np.ndarray, columns: Mapping[str, Annotation]
) -> None:
    for covariate in preparation.covariates:
        known = has_known_levels(preparation._replace(covariates=[covariate]), rows)
        for row in np.flatnonzero(usable & ~known)[:1]:
            name = covariate.name
            raise ValueError(
                f"{columns[name].where(row)}: {quoted(rows.covariates[name][row])} is not one of "
                f"the fitted {listing(covariate.levels or [])}, so its effect is not known. "
                "Fit again with these rows."
            )
