"""Ruling candidates out by float32 inner products, whose error is bounded.

The candidates are dealt into groups, and only a group whose maximum is high is looked into.
"""

import math
from collections.abc import Callable
from typing import NamedTuple, TypeVar

import numpy as np

from bnn_jax.linalg.table import row_chunks
from bnn_jax.linalg.threads import in_parallel, shared_cores

_Result = TypeVar("_Result")

# OpenBLAS multiplies without packing up to this many terms, several times quicker on narrow rows.
_UNPACKED_TERMS = 10**6
_TILE = 16


class Screen(NamedTuple):
    """Each query's products are divided by a number of its own, which keeps their order."""

    queries: np.ndarray  # (queries, columns)
    layers: np.ndarray  # (members of a group, columns, groups)
    n_candidates: int
    margin: float  # two products that differ by more are in their true order

    def products(self, rows: slice) -> np.ndarray:
        """(members, rows, groups). Candidate i is member i // groups of group i % groups."""
        queries, (n_members, n_columns, n_groups) = self.queries[rows], self.layers.shape
        is_narrow = _TILE * n_columns * n_groups <= _UNPACKED_TERMS
        height = _TILE if is_narrow and len(queries) % _TILE == 0 else len(queries)
        tiles = queries.reshape(-1, height, n_columns) @ self.layers[:, None]
        products = tiles.reshape(n_members, len(queries), n_groups)
        products[-1, :, self.n_candidates - (n_members - 1) * n_groups :] = -np.inf
        return products


def screen(queries: np.ndarray, candidates: np.ndarray, k: int) -> Screen:
    """For a search for `k` candidates, with as many groups as `k` of them have members."""
    (n_candidates, n_columns), tiny = candidates.shape, np.finfo(float).tiny
    n_groups = _TILE * math.ceil(math.sqrt(n_candidates * k) / _TILE)
    # The terms of a product then add up to 1 at most, whatever the columns' units.
    units = np.abs(candidates).max(axis=0)
    weighted = queries * units
    weighted /= (np.abs(weighted) @ np.ones(n_columns) + tiny)[:, None]
    padded = np.zeros((n_candidates + -n_candidates % n_groups, n_columns), np.float32)
    np.divide(candidates, units + tiny, out=padded[:n_candidates])
    layers = np.ascontiguousarray(padded.reshape(-1, n_groups, n_columns).swapaxes(1, 2))
    # A product is off by (columns + 2) eps / 2 at most. The rest covers the comparison's rounding.
    margin = (n_columns + 4) * float(np.finfo(np.float32).eps)
    return Screen(weighted.astype(np.float32), layers, n_candidates, margin)


def members(products: np.ndarray, marked: np.ndarray) -> tuple[np.ndarray, ...]:
    """For the marked (rows, groups): their rows, their groups, and (members, marked) products."""
    cells = np.flatnonzero(marked)
    rows = cells // marked.shape[1]
    return rows, cells - rows * marked.shape[1], products.reshape(len(products), -1).take(cells, 1)


def in_chunks(function: Callable[[slice], _Result], n_rows: int, row_cells: float) -> list[_Result]:
    """Over chunks of rows, on all cores if there are several chunks."""
    chunks = list(row_chunks(n_rows, row_cells))
    if len(chunks) == 1:
        return [function(chunks[0])]
    with shared_cores([(math.ceil(n_rows * row_cells), 1)]):
        return list(in_parallel(function, chunks))
