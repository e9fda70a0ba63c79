"""Ids that are numbers, under a heading that does not say so, are known by being in two tables."""

from bnn_jax.data.tables.ids import distinct_whole_numbers, first_own_column
from bnn_jax.data.tables.sheet import Sheet
from bnn_jax.data.tables.source import quoted
from bnn_jax.data.tables.view import View

_FEWEST_SHARED_KEYS = 5


def refuse_shared_key(view: View, anchor: View) -> None:
    if view.sheet is None or anchor.sheet is None or (_has_own_ids(view) and _has_own_ids(anchor)):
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


def _has_own_ids(view: View) -> bool:
    """Not just the row numbers that pandas or R wrote."""
    if view.sheet is None or view.ids is None:
        return False
    return not first_own_column(view.sheet) or view.id_column != view.sheet.names[0]
