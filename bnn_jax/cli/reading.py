"""Reading the files that the flags name."""

import dataclasses
import difflib
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from bnn_jax.cli.options import Analysis, FileFlags
from bnn_jax.data.tables.source import Dialect, Source, find_name, listing, quoted
from bnn_jax.data.tables.view import Roles, View, read_annotated, read_view


def read_tables(flags: Analysis) -> tuple[dict[str, View], list[View]]:
    """The views by name, and the metadata tables."""
    annotations = {
        "label": [flags.label] if flags.label else [],
        "groups": [flags.groups] if flags.groups else [],
        "covariates": flags.covariates or (),
    }
    for name in set(flags.categorical or ()) - set(annotations["covariates"]):
        raise ValueError(f"--categorical: {quoted(name)} is not one of the --covariates.")
    wanted = [name for names in annotations.values() for name in names]
    roles = Roles(id_names(flags), wanted, flags.ignore_columns or ())
    sources = [Source.of(path) for path in flags.view]
    names = view_names(sources)
    turned, dialect = transposed_views(flags, names), dialect_of(flags)
    views = [
        read_view(source, dialect, dataclasses.replace(roles, transposed=d in turned))
        for d, source in enumerate(sources)
    ]
    metadata = read_metadata(flags, roles)
    named = {**annotations, "id_column": roles.ids or (), "ignore_columns": roles.ignored}
    for flag, columns in named.items():
        check_columns_exist(flag, columns, [*views, *metadata])
    for view in views:
        if not view.values.shape[1] and not flags.links:
            raise ValueError(f"{view.source} has no columns of numbers. Is --separator right?")
        for column in np.flatnonzero(_is_all_empty(view))[:1]:
            raise ValueError(
                f"{view.where(0, column)} is empty, like its whole column. Leave that out with "
                "--ignore_columns."
            )
    return dict(zip(names, views, strict=True)), metadata


def _is_all_empty(view: View) -> np.ndarray:
    return np.isnan(np.fmax.reduce(view.values)) if view.sheet else np.zeros(0)


def dialect_of(flags: FileFlags) -> Dialect:
    return Dialect(flags.encoding, flags.separator, flags.decimal, flags.header)


def id_names(flags: FileFlags) -> list[str] | None:
    return None if flags.id_column is None else [n for n in flags.id_column if n != "auto"]


def view_names(sources: Sequence[Source]) -> list[str]:
    """Each file's own name, with its place added where two would be alike."""
    names = [source.name for source in sources]
    return [f"{name}_{d}" if names.count(name) > 1 else name for d, name in enumerate(names)]


def view_number(name: str, names: Sequence[str], flag: str) -> int:
    """A view is called by its name, its file's name, or its place from 0."""
    numbers = [str(place) for place in range(len(names))]
    for wanted, among in (name, names), (Source(Path(name)).name, names), (name, numbers):
        if (place := find_name(wanted, among)) is not None:
            return place
    raise ValueError(f"--{flag}: there is no view {quoted(name)}. The views are {listing(names)}.")


def transposed_views(flags: FileFlags, names: Sequence[str]) -> set[int]:
    if isinstance(flags.transpose, bool):
        return set(range(len(names) * flags.transpose))
    return {view_number(name, names, "transpose") for name in flags.transpose}


def read_metadata(flags: FileFlags, roles: Roles) -> list[View]:
    roles = dataclasses.replace(roles, transposed=False)
    return [read_annotated(Source.of(p), dialect_of(flags), roles)[0] for p in flags.metadata]


def check_columns_exist(flag: str, names: Sequence[str], tables: Sequence[View]) -> None:
    headers = [[*table.sheet.names, *table.sheet.left_out] for table in tables if table.sheet]
    for name in names:
        if all(find_name(name, header) is None for header in headers):
            close = difflib.get_close_matches(name, [n for header in headers for n in header], 1)
            hint = f"Did you mean {quoted(close[0])}?" if close else "Is it in a --metadata file?"
            raise ValueError(f"--{flag}: no table has a column {quoted(name)}. {hint}")
