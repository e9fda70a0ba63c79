"""Bringing the rows of paired tables into one order."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bnn_jax.cli.keys import refuse_shared_key
from bnn_jax.data.tables.ids import places_of
from bnn_jax.data.tables.source import counted, listing, quoted
from bnn_jax.data.tables.view import View


class Join(NamedTuple):
    rows: list[np.ndarray]  # of each view
    notes: list[str]


def join_rows(
    views: Sequence[View], metadata: Sequence[View], drop: bool, by_position: bool
) -> Join:
    """By id among the views that have ids. Other tables follow the first of those by position."""
    named = [view for view in views if view.ids is not None]
    anchor = (named or views)[0]
    others = [view for view in [*views, *metadata] if view is not anchor]
    for view in [] if by_position else others:
        refuse_shared_key(view, anchor)
    shared, notes = np.arange(anchor.n_rows), []
    for view in named[1:]:
        shared = shared[places_of(anchor.row_names[shared], view.row_names) >= 0]
    ids = anchor.row_names[shared]
    for view in named:
        if len(surplus := np.flatnonzero(places_of(view.row_names, ids) < 0)):
            fault = _unmatched(view, surplus, named)
            if not len(shared):
                raise ValueError(
                    f"{fault} No id is in every view. Check --id_column, or give --links."
                )
            if not drop:
                raise ValueError(f"{fault} Correct them, or pass --unmatched=drop.")
            notes.append(f"{fault} Those rows were dropped.")
    for view in (view for view in others if view.ids is None):
        _check_position(view, anchor, named)
        notes.append(f"{view.source} has no ids, so its rows follow {anchor.source} by position.")
    rows = [shared if view.ids is None else places_of(ids, view.ids) for view in views]
    return Join(rows, notes)


def _unmatched(view: View, rows: np.ndarray, views: Sequence[View]) -> str:
    first = view.row_names[rows[0]]
    other = next(other for other in views if first not in other.row_names)
    return (
        f"{view.where(rows[0])}, column {quoted(view.id_column or '')}: the id {quoted(first)} is "
        f"not in {other.source}. Without a match: {counted(len(rows), 'id')} "
        f"({listing(view.row_names[rows])})."
    )


def _check_position(view: View, anchor: View, named: Sequence[View]) -> None:
    if view.n_rows != anchor.n_rows:
        turned = view.n_rows == anchor.values.shape[1] or anchor.n_rows == view.values.shape[1]
        raise ValueError(
            f"{anchor.source} has {counted(anchor.n_rows, 'row')} and {view.source} has "
            f"{view.n_rows:,}, and without ids they cannot be paired. "
            + ("Does one need --transpose?" if turned else "Add ids to both, or give --links.")
        )
    if any(not np.array_equal(other.row_names, anchor.row_names) for other in named):
        raise ValueError(
            f"{view.source} has no ids, and the other views differ in their order. Add ids to it."
        )
