"""Matching a new table's columns with those of a fitted view."""

import math
from collections.abc import Sequence

import numpy as np

from bnn_jax.cli.study import Schema
from bnn_jax.data.tables.source import counted, listing
from bnn_jax.data.tables.view import View


def feature_places(view: View, free: Sequence[int], schema: Schema) -> list[int]:
    """Where the fitted columns are among the `free` ones: by name, if both sides have names."""
    if not (view.sheet and view.sheet.header and schema.columns):
        shape, width = (
            view.row_shape if view.sheet is None else (len(free),),
            math.prod(schema.row_shape),
        )
        is_reshaped = min(len(shape), len(schema.row_shape)) > 1 and list(shape) != list(
            schema.row_shape
        )
        if math.prod(shape) != width or is_reshaped:
            raise ValueError(
                f"{view.source} has rows of shape {tuple(shape)}, but {schema.name} had "
                f"{tuple(schema.row_shape)}. Check --as_view, --transpose and --header."
            )
        return list(free)
    places = _named_places(view, schema)
    if lacking := [name for name, c in zip(schema.columns, places, strict=True) if c < 0]:
        turned = view.ids is not None and lacking[0] in view.ids
        raise ValueError(
            f"{view.source} lacks {counted(len(lacking), 'column')} of {schema.name}: "
            f"{listing(lacking)}." + " Does it need --transpose?" * turned
        )
    return places


def choose_view(
    view: View, free: Sequence[int], schemas: Sequence[Schema], usual: int | None
) -> int:
    """The view that the table is most like; among equals, that of its name, or the `usual` one."""

    def likeness(schema: Schema) -> float:
        if schema.is_catalogue:
            is_named = view.ids is not None and not free
            return len(set(view.row_names) & set(schema.columns or [])) / view.n_rows * is_named
        if view.sheet and view.sheet.header and schema.columns:
            in_ids = len(set(view.row_names) & set(schema.columns)) / len(schema.columns)
            return float(np.mean(np.array(_named_places(view, schema)) >= 0)) + 0.01 * in_ids
        return 0.99 * (
            (len(free) if view.sheet else view.values.shape[1]) == math.prod(schema.row_shape)
        )

    scores = [min(likeness(schema), 1) for schema in schemas]
    best = [d for d, score in enumerate(scores) if score == max(scores)]
    best = [d for d in best if schemas[d].name == view.source.name] or best
    if len(best) == 1 or (max(scores) and usual in best):
        return best[0] if len(best) == 1 or usual is None else usual
    names = listing([schemas[d].name for d in best])
    if not max(scores):
        raise ValueError(f"{view.source} has the columns of none of the fitted views: {names}.")
    raise ValueError(f"{view.source} could be any of the views {names}. Say which, with --as_view.")


def _named_places(view: View, schema: Schema) -> list[int]:
    """-1 for a column that is not there. Case counts only where it tells two columns apart."""
    exact = {name: place for place, name in enumerate(view.sheet.names if view.sheet else [])}
    fitted = set(schema.columns or [])
    folded = {name.casefold(): place for name, place in exact.items() if name not in fitted}
    return [exact.get(name, folded.pop(name.casefold(), -1)) for name in schema.columns or []]
