"""Bringing the rows of paired tables into one order."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bnn_jax.data.tables.ids import distinct_whole_numbers, first_own_column, places_of
from bnn_jax.data.tables.sheet import Sheet
from bnn_jax.data.tables.source import counted, listing, quoted
from bnn_jax.data.tables.view import View

_FEWEST_SHARED_KEYS = 5


class Join(NamedTuple):
    rows: list[np.ndarray]  # of each view
    notes: list[str]


def join_rows(
    views: Sequence[View], metadata: Sequence[View], drop: bool, by_position: bool
) -> Join:
    """By id among the views that have ids. Other tables follow the first of those by position."""
    named = [view for view in views if view.ids is not None]
    anchor = (named or views)[0]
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
    for view in (view for view in [*views, *metadata] if view is not anchor):
        if not by_position and not (_has_own_ids(view) and _has_own_ids(anchor)):
            _refuse_shared_key(view, anchor)
        if view.ids is not None:
            continue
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


def _has_own_ids(view: View) -> bool:
    """Not just the row numbers that pandas or R wrote."""
    if view.sheet is None or view.ids is None:
        return False
    return not first_own_column(view.sheet) or view.id_column != view.sheet.names[0]


def _refuse_shared_key(view: View, anchor: View) -> None:
    """Ids that are numbers, under a heading that does not say so, are known by being in both."""
    if view.sheet is None or anchor.sheet is None:
        return
    theirs = _keys(anchor, anchor.sheet, view.sheet)
    for name, cells in _keys(view, view.sheet, anchor.sheet).items():
        for other in dict.fromkeys([name, *list(theirs)[:2]]):
            if len(cells & theirs.get(other, set())) > max(len(cells) / 2, _FEWEST_SHARED_KEYS - 1):
                names = ",".join(dict.fromkeys([other, name]))
                raise ValueError(
                    f"{quoted(other)} in {anchor.source} and {quoted(name)} in {view.source} hold "
                    f"the same numbers, so they could be ids. Pass --id_column={quoted(names)} if "
                    "they are, or --id_column=none."
                )


def _keys(view: View, sheet: Sheet, other: Sheet) -> dict[str, set[int]]:
    """Of the ids, the first column and those that both have: the ones of distinct whole numbers."""
    names, shared, first = sheet.names, set(map(str.casefold, other.names)), first_own_column(sheet)
    ids = [names.index(view.id_column or "")] if _has_own_ids(view) else []
    places = [*ids, first, *(c for c in range(first, len(names)) if names[c].casefold() in shared)]
    found = {names[c].casefold(): distinct_whole_numbers(sheet, c) for c in places}
    return {name: set(cells.tolist()) for name, cells in found.items() if cells is not None}
