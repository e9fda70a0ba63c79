"""The views, links and groups of one call, checked against each other."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse

from bnn_jax.estimators.ids import id_order, row_ids
from bnn_jax.estimators.values import checked_values
from bnn_jax.linalg.arrays import Matrix
from bnn_jax.links import Graph, link_graph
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
        orders = _paired_orders(views)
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
        for d, order in enumerate(_paired_orders(given)):
            if order is not None:
                values[d], ids[d] = values[d][order], ids[d][order]
    elif isinstance(links, Mapping):
        links = {pair: _links_by_id(block, pair, ids) for pair, block in links.items()}
    else:
        links = _links_by_id(links, (0, len(given) - 1), ids)
    graph, codes = link_graph(links, n_rows), _group_codes(groups, ids, n_rows)
    if links is None:  # paired rows are in one group, which the first labelled view names
        codes = [next((own for own in codes if own is not None), None)] * len(codes)
    return Inputs(values, graph, codes)


def _paired_orders(views: Sequence[Any]) -> list[np.ndarray | None]:
    ids = [row_ids(view) for view in views]
    first = next((d for d, own in enumerate(ids) if own is not None), 0)
    return [id_order(ids[first], own, f"view {first}", f"view {d}") for d, own in enumerate(ids)]


def _links_by_id(block: Any, pair: Any, ids: Sequence[Any]) -> Any:
    if pair not in [(d, e) for d in range(len(ids)) for e in range(len(ids))]:
        return block  # `link_graph` says what is wrong
    d, e = pair
    if block is None:
        order = id_order(ids[d], ids[e], f"view {d}", f"view {e}")
        return None if order is None else scipy.sparse.eye_array(len(order), format="csr")[order]
    if row_ids(block) is None or not hasattr(block, "columns"):
        return block
    rows = id_order(ids[d], block.index, f"view {d}", "the links' rows")
    columns = id_order(ids[e], block.columns, f"view {e}", "the links' columns")
    return block.iloc[
        slice(None) if rows is None else rows, slice(None) if columns is None else columns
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
