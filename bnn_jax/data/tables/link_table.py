"""Links from a table of two ids and an optional weight, or from a matrix."""

import itertools
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import scipy.sparse

from bnn_jax.data.tables.arrays import ARRAY_SUFFIXES, read_array
from bnn_jax.data.tables.formats import read_sheet
from bnn_jax.data.tables.header import Row
from bnn_jax.data.tables.ids import first_own_column, heads_ids, names_an_id, places_of
from bnn_jax.data.tables.numbers import is_number, is_text, read_numbers
from bnn_jax.data.tables.sheet import Sheet
from bnn_jax.data.tables.source import Dialect, Source, counted, listing, quoted
from bnn_jax.data.tables.view import View

Pair = tuple[int, int]
_HEADINGS_OF_ENDS = (("source", "target"), ("from", "to"))
_NUMBERED = " Its rows are numbered from 0. If it has a column of ids, name that in --id_column."
_LINK_IDS = ("id", "index", "link_id", "edge_id")


class LinkTable(NamedTuple):
    pair: Pair
    matrix: scipy.sparse.csr_array
    notes: tuple[str, ...] = ()


def read_links(
    source: Source, views: Mapping[str, View], pair: Pair | None, dialect: Dialect, drop: bool
) -> LinkTable:
    """With `drop`, links to ids that match nothing are left out and not refused."""
    own = list(views.values())
    if source.suffix in ARRAY_SUFFIXES:
        return _read_matrix(source, own, pair)
    ids = [view.row_names for view in own]

    def is_header(source: Source, first: Row, below: Sequence[Row]) -> bool:
        cells = np.array(first, object)
        if any(is_text(cell) and not any(cell in each for each in ids) for cell in first[2:]):
            return True
        is_known = any((places_of(cells[:2], each) >= 0).any() for each in ids)
        return (not is_known and not any(map(is_number, first))) or first[0] == ""

    sheet = read_sheet(source, dialect, is_header, {"*"})
    columns, notes = _link_columns(sheet)
    ends = [sheet.text(column) for column in columns[:2]]
    places = [[places_of(end, each) for each in ids] for end in ends]
    pair = pair or _infer_pair(source, [sheet.names[c] for c in columns[:2]], views, places)
    rows = [places[end][view] for end, view in enumerate(pair)]
    matched = (rows[0] >= 0) & (rows[1] >= 0)
    if not matched.all():
        row = int(matched.argmin())
        end = int(rows[0][row] >= 0)
        view, count = own[pair[end]], counted(int((~matched).sum()), "link")
        numbered = _NUMBERED * (view.ids is None)
        fault = (
            f"{sheet.where(row, columns[end])}: {quoted(ends[end][row])} is not in {view.source}"
        )
        if not drop or not matched.any():
            cure = " Correct them, or pass --unmatched=drop." * bool(matched.any())
            raise ValueError(f"{fault}. Without a match: {count}.{numbered}{cure}")
        notes += (f"Dropped {count} without a match. The first: {fault}.",)
    weights = _weights(sheet, columns[2], dialect) if columns[2:] else np.ones(len(matched))
    entries = weights[matched], (rows[0][matched], rows[1][matched])
    matrix = scipy.sparse.csr_array(entries, tuple(own[view].n_rows for view in pair))
    if repeats := int(matched.sum()) - matrix.nnz:
        notes += (f"{source}: {counted(repeats, 'repeated link')}, whose weights add up.",)
    return LinkTable(pair, matrix, notes)


def _link_columns(sheet: Sheet) -> tuple[list[int], tuple[str, ...]]:
    """The two ends and perhaps the weight, and notes."""
    names, notes = sheet.names, sheet.notes
    columns = list(range(first_own_column(sheet), len(names)))
    folded = [name.casefold() for name in names]
    weight = [c for c in columns if folded[c] in ("weight", "weights")][:1]
    others = [c for c in columns if c not in weight]
    for ends in (ends for ends in _HEADINGS_OF_ENDS if set(ends) <= set(folded)):
        rest = [c for c in others if folded[c] not in ends and not heads_ids(names[c])]
        others = [*map(folded.index, ends), *rest]
    if len(others) < 2 or (len(others) > 3 and not weight):
        raise ValueError(
            f"{sheet.source} has {listing([names[c] for c in columns])}, but a table of links has "
            "two ids and, if you wish, a weight. Write one link on each row."
        )
    if len(others) > 2 and (names_an_id(names[others[2]]) or folded[others[0]] in _LINK_IDS):
        raise ValueError(
            f"{sheet.source} could have ids in each of {listing([names[c] for c in others[:3]])}. "
            "Head the two ends of a link 'from' and 'to', and any weight 'weight'."
        )
    used = [*others[:2], *(weight or others[2:])]
    weights = f", and the weights in {sheet.column_name(used[2])}" if used[2:] else ""
    if sheet.header or weights:
        first, second = map(sheet.column_name, used[:2])
        notes += (f"{sheet.source}: the ids are in {first} and {second}{weights}.",)
    if unused := [names[c] for c in columns if c not in used]:
        notes += (f"{sheet.source}: left out {listing(unused)}.",)
    return used, notes


def _infer_pair(
    source: Source, headings: Sequence[str], views: Mapping[str, View], places: Sequence[Sequence]
) -> Pair:
    """By the ids. Where several views have them all, by the headings; then in the views' order."""

    def stem(name: str) -> str:
        return re.sub(r"s?([\W_]?id)?$", "", name.casefold())

    def fit(pair: Pair) -> tuple[bool, int, bool, float]:
        share = min(np.mean(places[end][view] >= 0) for end, view in enumerate(pair))
        named = [stem(headings[end]) in stems[view] for end, view in enumerate(pair)]
        return share > 0.5, sum(named), pair[0] != pair[1], share

    stems = [{stem(name), stem(view.id_column or "")} - {""} for name, view in views.items()]
    fits = {(d, e): fit((d, e)) for d, e in itertools.product(range(len(views)), repeat=2)}
    best = [pair for pair, own in fits.items() if own == max(fits.values())]
    if len(best) > 1 and len(views) > 2:
        raise ValueError(
            f"Say which views {source} joins, as in --link_views={','.join(list(views)[:2])}."
        )
    return best[0]


def _weights(sheet: Sheet, column: int, dialect: Dialect) -> np.ndarray:
    cure = "This column is read as the weights. If it holds none, delete it."
    weights = read_numbers(sheet, [column], dialect.decimal, cure)[:, 0]
    for row in np.flatnonzero(~(weights >= 0))[:1]:
        fault = "empty" if np.isnan(weights[row]) else "negative"
        raise ValueError(f"{sheet.where(row, column)}: the weight is {fault}. Use 0 for no link.")
    return weights


def _read_matrix(source: Source, views: Sequence[View], pair: Pair | None) -> LinkTable:
    if pair is None and len(views) > 2:
        raise ValueError(f"Say which views {source} joins, with --link_views.")
    pair = pair or (0, len(views) - 1)
    matrix, shape = read_array(source), tuple(views[view].n_rows for view in pair)
    if matrix.shape != shape:
        raise ValueError(
            f"{source} has shape {matrix.shape}, but a matrix of links between these views has "
            f"{shape}. For a list of links, use a CSV file."
        )
    return LinkTable(pair, scipy.sparse.csr_array(matrix.astype(float)))
