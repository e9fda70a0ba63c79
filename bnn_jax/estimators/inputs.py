"""The views, links and groups of one call, checked against each other."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse

from bnn_jax.estimators.values import checked_values
from bnn_jax.linalg.arrays import Matrix
from bnn_jax.links import Graph, Paired, SameLabel, link_graph
from bnn_jax.links.ids import id_order, paired_orders, row_ids
from bnn_jax.links.labels import label_codes


class Inputs(NamedTuple):
    views: list[Matrix]
    graph: Graph
    groups: list[np.ndarray | None]


@dataclasses.dataclass(frozen=True)
class AlignedViews:
    """Row-aligned views that look like one table, so that scikit-learn's searches split rows."""

    views: Sequence[Any]

    def __post_init__(self) -> None:
        views = view_list(self.views)
        link_graph(None, [np.shape(view)[0] for view in views])
        orders, _ = paired_orders([row_ids(view) for view in views])
        aligned = [v if o is None else take_rows(v, o) for v, o in zip(views, orders, strict=True)]
        object.__setattr__(self, "views", aligned)

    @property
    def shape(self) -> tuple[int]:
        return (np.shape(self.views[0])[0],)

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, key: Any) -> "AlignedViews":
        rows = np.arange(len(self))[key]
        return AlignedViews([take_rows(view, rows) for view in self.views])


def view_list(views: Any) -> list[Any]:
    if isinstance(views, AlignedViews):
        return list(views.views)
    if not isinstance(views, list | tuple) or not views:
        raise ValueError(
            f"Pass a list of views, such as [x, y] or [x], not this {type(views).__name__}."
        )
    return list(views)


def take_rows(view: Any, rows: np.ndarray) -> Any:
    if hasattr(view, "iloc"):
        return view.iloc[rows]
    if scipy.sparse.issparse(view):
        return view.tocsr()[rows]
    return view[rows] if hasattr(view, "shape") else np.asarray(view)[rows]


def checked_inputs(
    views: Any,
    links: Any,
    groups: Any = None,
    read: Callable[[Any, int], Matrix] = checked_values,
) -> Inputs:
    """With no links, data frames come back in the row order of the first one."""
    given = view_list(views)
    values = [read(view, d) for d, view in enumerate(given)]
    n_rows, ids = [view.shape[0] for view in values], [row_ids(view) for view in given]
    if links is None:
        return _paired_inputs(values, ids, groups)
    if isinstance(links, Mapping):
        links = {pair: _links_by_id(block, pair, ids) for pair, block in links.items()}
    else:
        links = _links_by_id(links, (0, len(given) - 1), ids)
    graph, codes = link_graph(links, n_rows), _group_codes(groups, ids, n_rows)
    paired = [pair for pair, block in graph.items() if isinstance(block, Paired)]
    for d, e in paired * len(values):  # a row is in the group of the row that it is paired with
        for own, other in (d, e), (e, d):
            codes[own] = codes[other] if codes[own] is None else codes[own]
    return Inputs(values, graph, codes)


def _paired_inputs(values: list[Matrix], ids: Sequence[Any], groups: Any) -> Inputs:
    """Paired rows are in one group, which the first labelled view names."""
    n_rows = [view.shape[0] for view in values]
    orders, shared_ids = paired_orders(ids)
    graph = link_graph(None, n_rows)
    ids = [shared_ids if order is None else own for own, order in zip(ids, orders, strict=True)]
    codes = _group_codes(groups, ids, n_rows)
    values, codes = (
        [x if x is None or order is None else x[order] for x, order in zip(xs, orders, strict=True)]
        for xs in (values, codes)
    )
    return Inputs(values, graph, [next((c for c in codes if c is not None), None)] * len(codes))


def _links_by_id(block: Any, pair: Any, ids: Sequence[Any]) -> Any:
    if pair not in [(d, e) for d in range(len(ids)) for e in range(len(ids))]:
        return block  # `link_graph` says what is wrong
    d, e = pair
    if block is None:
        order = id_order(ids[d], ids[e], f"view {d}", f"view {e}")
        return None if order is None else scipy.sparse.eye_array(len(order), format="csr")[order]

    def place(view: int, given: Any, name: str) -> Any:
        order = id_order(ids[view], given, f"view {view}", name)
        return slice(None) if order is None else order

    if isinstance(block, SameLabel):
        return block.take(
            place(d, block.ids[0], "its labels"), place(e, block.ids[1], "its labels")
        )
    if row_ids(block) is None or not hasattr(block, "columns"):
        return block
    return block.iloc[
        place(d, block.index, "the links' rows"), place(e, block.columns, "the links' columns")
    ]


def _group_codes(groups: Any, ids: Sequence[Any], n_rows: Sequence[int]) -> list[np.ndarray | None]:
    """From labels for the views of that length, or from a list with labels or None per view."""
    if groups is None:
        return [None] * len(n_rows)
    per_view = isinstance(groups, list | tuple) and all(g is None or np.ndim(g) for g in groups)
    if not per_view:
        if not np.ndim(groups):
            raise ValueError(f"groups is one label for each row, not {groups!r}.")
        length = len(groups) if len(groups) in n_rows else n_rows[0]
        groups = [groups if n == length else None for n in n_rows]
    if len(groups) != len(n_rows):
        raise ValueError(
            f"groups has {len(groups)} entries for {len(n_rows)} views. Give one each."
        )
    labels = {}
    for d, own in enumerate(groups):
        if own is None:
            continue
        if len(own) != n_rows[d]:
            raise ValueError(f"groups has {len(own)} labels, but view {d} has {n_rows[d]} rows.")
        order = id_order(ids[d], row_ids(own), f"view {d}", "groups")
        labels[d] = np.asarray(own) if order is None else np.asarray(own)[order]
    codes = label_codes(list(labels.values()), "groups")[0] if labels else []
    by_view = dict(zip(labels, codes, strict=True))
    return [by_view.get(d) for d in range(len(n_rows))]
