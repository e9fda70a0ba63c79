"""What is refused before any work is done."""

from collections.abc import Sequence

import numpy as np

from bnn_jax.cdmca.settings import Settings
from bnn_jax.linalg.table import Table
from bnn_jax.links import Graph, Paired

MAX_AXES = 10_000
MAX_FULL_LOCALITY_ROWS = 30_000
MAX_NEIGHBOUR_LINKS = 50_000_000
MAX_RANGE = 1e300  # of a column, as is its inverse
MAX_UNSCALED_RANGE = 1e50  # PLS takes fourth powers


def check_method(settings: Settings, graph: Graph, n_views: int) -> None:
    method, name = settings.method, f'weighting="{settings.weighting}"'
    if method.n_views not in (None, n_views):
        raise ValueError(
            f'{name} takes {method.n_views} view(s), not {n_views}. weighting="cdmca" takes any.'
        )
    if method.paired and not all(isinstance(links, Paired) for links in graph.values()):
        raise ValueError(f'{name} pairs row i with row i. Pass no links, or use weighting="cdmca".')
    if settings.weighting == "himfac" and any(e != n_views - 1 or d == e for d, e in graph):
        raise ValueError(
            f"{name} links every view to a last view of relations. "
            "Get the views and links from bnn_jax.with_relations."
        )
    reached = {0}
    for pair in list(graph) * n_views:
        reached |= set(pair) if reached & set(pair) else set()
    for view in set(range(n_views)) - reached:
        raise ValueError(
            f"No links lead from view 0 to view {view}, so they have no common space. "
            "Link them, or fit them apart."
        )


def check_rank(n_components: int, ranks: Sequence[int], graph: Graph) -> None:
    if set(graph) == {(0, 1)}:
        bound, reason = min(ranks), f"the rank of view {np.argmin(ranks)}"
    else:
        bound, reason = sum(ranks), "the views' total rank"
    if n_components > bound:
        raise ValueError(
            f"n_components={n_components} is more than {reason} allows: at most {bound}. Constant "
            "and collinear columns do not count, nor do more columns than linked rows less one."
        )


def check_ranges(table: Table, view: int, scale: str | None) -> None:
    """`table` is scaled by range."""
    limit = MAX_UNSCALED_RANGE if scale is None else MAX_RANGE
    for column in np.flatnonzero(table.columns_exceeding(limit))[:1]:
        raise ValueError(
            f"View {view}, column {column}, has a range outside {1 / limit:g} to {limit:g}, the "
            f"limits for scale={scale!r}. Change its units, or look for numbers that stand for "
            "missing cells."
        )


def check_size(settings: Settings, shapes: Sequence[tuple[int, int]]) -> None:
    axes = [min(shape) for shape in shapes]
    if sum(axes) > MAX_AXES:
        view = axes.index(max(axes))
        raise ValueError(
            f"The views span up to {sum(axes):,} dimensions (the lesser of rows and columns, added "
            f"over views), and the limit is {MAX_AXES:,}. View {view} is {shapes[view][0]:,} x "
            f"{shapes[view][1]:,}: reduce its columns first, with sklearn's TruncatedSVD for one."
        )
    for view, (n_rows, _) in enumerate(shapes):
        if settings.locality == "full" and n_rows > MAX_FULL_LOCALITY_ROWS:
            raise ValueError(
                f'locality="full" compares all pairs of rows, up to {MAX_FULL_LOCALITY_ROWS:,} '
                f"rows, and view {view} has {n_rows:,}. Use neighbours, such as locality=10."
            )
        if isinstance(settings.locality, str | None):
            continue
        if n_rows * min(settings.locality, n_rows) > MAX_NEIGHBOUR_LINKS:
            raise ValueError(
                f"{settings.locality:,} neighbours for each of the {n_rows:,} rows of view {view} "
                f"pass the limit of {MAX_NEIGHBOUR_LINKS:,} in all. Use fewer."
            )
