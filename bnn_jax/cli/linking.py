"""The `--links` files of a study, as one graph."""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

import numpy as np
import scipy.sparse

from bnn_jax.cli.errors import naming_views
from bnn_jax.cli.options import Analysis
from bnn_jax.cli.reading import dialect_of, view_number
from bnn_jax.data.tables.link_table import Pair, read_links
from bnn_jax.data.tables.source import Source, counted
from bnn_jax.data.tables.view import View
from bnn_jax.links import link_graph
from bnn_jax.links.graph import view_degrees

Links: TypeAlias = dict[Pair, scipy.sparse.csr_array]


def read_all_links(flags: Analysis, views: Mapping[str, View]) -> tuple[Links, list[str]]:
    """Files that join the same two views add up."""
    names, named = list(views), flags.link_views
    if len(named) not in (0, len(flags.links)) or any(len(pair) != 2 for pair in named):
        raise ValueError("Give --link_views=FIRST,SECOND once for each --links, or not at all.")
    links: Links = {}
    notes: list[str] = []
    for place, path in enumerate(flags.links):
        ends = [view_number(name, names, "link_views") for name in named[place]] if named else []
        pair = (ends[0], ends[1]) if ends else None
        (d, e), matrix, more = read_links(
            Source.of(path), views, pair, dialect_of(flags), flags.unmatched == "drop"
        )
        notes += [*more, f"{path}: {counted(matrix.nnz, 'link')} from {names[d]} to {names[e]}."]
        key, matrix = ((d, e), matrix) if d <= e else ((e, d), matrix.T.tocsr())
        links[key] = links[key] + matrix if key in links else matrix
    for view in set(range(len(names))).difference(*links):
        raise ValueError(f"No links reach {names[view]}. Add --links, or check --link_views.")
    return links, notes


def kept_links(
    links: Links, kept: Sequence[np.ndarray], names: Sequence[str]
) -> tuple[Links, list[str]]:
    """The links among the kept rows, and notes on what has no part in the fit."""
    among = {(d, e): matrix[kept[d]][:, kept[e]] for (d, e), matrix in links.items()}
    lost = sum(links[pair].nnz - among[pair].nnz for pair in links)
    notes = [f"Dropped {counted(lost, 'link')} with those rows."] if lost else []
    n_rows = [len(rows) for rows in kept]
    with naming_views(names):
        graph = link_graph(among, n_rows)
    for name, degrees in zip(names, view_degrees(graph, n_rows), strict=True):
        if unlinked := int((degrees == 0).sum()):
            notes.append(f"{name}: {counted(unlinked, 'row')} with no links, so no say in the fit.")
    return among, notes
