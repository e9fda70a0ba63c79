"""Views and links made ready to fit: scaled, and in their row space where they are wide."""

import contextlib
import dataclasses
import functools
from collections.abc import Iterator, Sequence

import numpy as np

from bnn_jax.cdmca.limits import check_method, check_ranges, check_rank, check_size
from bnn_jax.cdmca.locality import view_kernel
from bnn_jax.cdmca.settings import Settings
from bnn_jax.cdmca.weightings import lpp
from bnn_jax.linalg.arrays import Matrix, dense, divide_or_zero
from bnn_jax.linalg.moments import column_moments
from bnn_jax.linalg.row_space import RowSpace, row_space
from bnn_jax.linalg.table import Table
from bnn_jax.linalg.threads import in_parallel, shared_cores
from bnn_jax.links import Dense, Paired, Sparse
from bnn_jax.links.folds import repeat_codes
from bnn_jax.links.graph import Graph, view_degrees
from bnn_jax.links.splits import Part, link_splits, row_splits

_LPP_NEIGHBOURS = 10
_ORDER_DECIMALS = 8


@dataclasses.dataclass(frozen=True)
class Dataset:
    tables: list[Table]
    graph: Graph
    groups: list[np.ndarray | None]  # codes, shared among the views
    n_columns: list[int]  # before any move to the row space
    catalogues: frozenset[int]  # views whose rows are bare identities, such as one-hot tags

    @property
    def n_rows(self) -> list[int]:
        return [table.shape[0] for table in self.tables]

    @functools.cached_property
    def degrees(self) -> list[np.ndarray]:
        return view_degrees(self.graph, self.n_rows)

    @property
    def links_only_to_itself(self) -> bool:
        return len(self.tables) == 1 and isinstance(self.graph[0, 0], Paired)

    @functools.cached_property
    def kept_together(self) -> list[np.ndarray | None]:
        """The groups; or with none given, the copies of each set of paired rows."""
        paired = all(isinstance(block, Paired) for block in self.graph.values())
        if not paired or any(codes is not None for codes in self.groups):
            return self.groups
        return [repeat_codes(self._order)] * len(self.tables)

    @property
    def whole(self) -> Part:
        return Part([np.arange(n) for n in self.n_rows], self.graph)

    def take(self, part: Part) -> "Dataset":
        rows = part.rows
        return dataclasses.replace(
            self,
            tables=[table.take(rows[d]) for d, table in enumerate(self.tables)],
            graph=part.graph,
            groups=[g if g is None else g[rows[d]] for d, g in enumerate(self.groups)],
        )

    def splits(self, settings: Settings) -> Iterator[tuple[Part, Part]]:
        """The folds in which every view keeps some training links."""
        if not self._links_every_view(self.graph):  # as can happen in a sample
            return iter(())
        rng = np.random.default_rng(settings.seed)
        grouped = any(codes is not None for codes in self.groups)
        if settings.holdout == "links" and grouped:
            raise ValueError('Groups are kept apart only with holdout="rows". Use that.')
        only_identities = len(self.catalogues) == len(self.tables)  # no row can be held out
        are_matrices = all(isinstance(block, Dense | Sparse) for block in self.graph.values())
        if settings.holdout == "links" or (only_identities and are_matrices):
            splits = link_splits(rng, self.graph, self.n_rows, settings.n_folds)
        else:
            in_both = () if settings.method.paired else self.catalogues  # rows must stay paired
            splits = row_splits(
                rng, self.graph, self._order, settings.n_folds, self.kept_together, in_both
            )
        return (split for split in splits if self._links_every_view(split[0].graph))

    def _links_every_view(self, graph: Graph) -> bool:
        return len(set().union(*graph)) == len(self.tables)

    @functools.cached_property
    def _order(self) -> list[np.ndarray]:
        """Each row's distance from the mean, so that shuffled rows fall into the same folds."""
        order = []
        for table, degrees in zip(self.tables, self.degrees, strict=True):
            mean, variance = column_moments(table, degrees)
            lengths = [(table.read(rows) ** 2).sum(axis=1) for rows in table.chunks()]
            squares = np.concatenate(lengths) - 2 * table.project(mean[:, None])[:, 0] + mean @ mean
            order.append(divide_or_zero(squares, variance.sum()).round(_ORDER_DECIMALS))
        return order


@contextlib.contextmanager
def prepared(
    settings: Settings,
    views: Sequence[Matrix],
    graph: Graph,
    groups: Sequence[np.ndarray | None] | None = None,
) -> Iterator[tuple[Dataset, list[RowSpace]]]:
    """The data set, and the cores to work on it with.

    The views are finite NumPy arrays, memory maps or CSR arrays; `graph` is a `link_graph`.
    """
    check_method(settings, graph, len(views))
    check_size(settings, [view.shape for view in views])
    with shared_cores([view.shape for view in views]):
        data = scaled_dataset(views, graph, groups, settings.scale)
        n_wide = sum(table.shape[1] > table.shape[0] for table in data.tables)
        spaces = list((in_parallel if n_wide > 1 else map)(row_space, data.tables))
        tables = [space.coordinates for space in spaces]
        if settings.weighting == "lpp":  # its locality is all the links that it has
            kernel = view_kernel(tables[0], lpp_locality(settings), settings.bandwidths(1)[0])
            graph = lpp(graph, [kernel])
        yield dataclasses.replace(data, tables=tables, graph=graph), spaces


def scaled_dataset(
    views: Sequence[Matrix],
    graph: Graph,
    groups: Sequence[np.ndarray | None] | None,
    scale: str | None,
) -> Dataset:
    """Rows without links have no say in a column's scale."""
    tables, catalogues = [], set()
    for d, degrees in enumerate(view_degrees(graph, [view.shape[0] for view in views])):
        table = Table.by_range(views[d], degrees > 0)
        if not table.gain.any():
            raise ValueError(
                f"View {d} is constant over its {np.count_nonzero(degrees)} linked row(s), so it "
                "has no components. Link more rows, or leave the view out."
            )
        check_ranges(table, d, scale)
        if _is_catalogue(table, degrees > 0):
            catalogues.add(d)
        tables.append(_rescaled(table, degrees, scale))
    codes = list(groups or [None] * len(views))
    return Dataset(tables, graph, codes, [view.shape[1] for view in views], frozenset(catalogues))


def has_given_links(settings: Settings, data: Dataset) -> bool:
    """Not so for PCA and LPP, whose links follow from the rows and agree with them on noise too."""
    return settings.weighting != "lpp" and not data.links_only_to_itself


def check_testable(settings: Settings, data: Dataset) -> None:
    check_rank(settings.n_components, [min(table.shape) for table in data.tables], data.graph)
    if not has_given_links(settings, data):
        raise ValueError(
            "View 0 was given no links, so there is no association to hold out or shuffle. "
            "Pass links or a second view."
        )


def lpp_locality(settings: Settings) -> int | str:
    return _LPP_NEIGHBOURS if settings.locality in ("auto", None) else settings.locality


def _rescaled(table: Table, degrees: np.ndarray, scale: str | None) -> Table:
    if scale == "range":
        return table
    gain = np.sign(table.gain)
    if scale == "std":
        gain = divide_or_zero(table.gain, np.sqrt(column_moments(table, degrees)[1]))
    return dataclasses.replace(table, gain=gain)


def _is_catalogue(table: Table, linked: np.ndarray) -> bool:
    """Whether each column marks one row only, so that a held-out row could not be embedded."""
    n_linked, varying = np.count_nonzero(linked), table.gain > 0
    if np.count_nonzero(varying) != n_linked or n_linked < 3:
        return False
    # Of all columns that span one unit, only those of one odd row out have this variance and
    # a mean so far from the first row's value, or so near it.
    mean, variance = column_moments(table, linked.astype(float))
    gap = np.abs(mean - dense(table.read(np.flatnonzero(linked)[:1]))[0])[varying] * n_linked
    odd_one_out = np.isclose(gap, 1) | np.isclose(gap, n_linked - 1)
    return bool(odd_one_out.all()) and np.allclose(variance[varying] * n_linked**2, n_linked - 1)
