"""Made-up inputs in odd shapes. Held-out rows are always paired."""

import math
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse

from experiments.benchmarks.linear_inputs import Split, factors

N_COMPONENTS, NOISE = 7, 6.0
_CLUSTERS, _HELD_OUT_ROWS, _LINKS_PER_ROW = 11, 1001, 9


class Linked(NamedTuple):
    views: list[Any]
    links: scipy.sparse.csr_array | None
    held_out: list[Any]


def paired(rows: int, columns: tuple[int, ...], dtype: str = "float64") -> Split:
    return factors(rows, columns, NOISE, dtype)


def shaped(rows: int, row_shape: tuple[int, ...]) -> Split:
    """Paired images, signals or table rows, in float32."""
    train, test = (
        [view.reshape(-1, *row_shape) for view in part]
        for part in factors(rows, (math.prod(row_shape),) * 2, 1.0, "float32")
    )
    return train, test


def linked(kind: str, rows: int, columns: tuple[int, int]) -> Linked:
    """Noisy clusters: "paired" rows, paired "sparse" rows, or "skewed" links within clusters."""
    rng = np.random.default_rng(0)
    centres = [rng.standard_normal((_CLUSTERS, width)) for width in columns]
    draw = _word_counts if kind == "sparse" else _noisy_rows
    views, held_out = ([draw(rng, c, n) for c in centres] for n in (rows, _HELD_OUT_ROWS))
    return Linked(views, _skewed_links(rng, rows) if kind == "skewed" else None, held_out)


def _noisy_rows(rng: np.random.Generator, centres: np.ndarray, rows: int) -> np.ndarray:
    return rng.normal(centres[np.arange(rows) % _CLUSTERS], 3)


def _word_counts(rng: np.random.Generator, centres: np.ndarray, rows: int) -> Any:
    """Thirteen words a row, drawn from its cluster's own distribution."""
    totals = np.exp(centres).cumsum(axis=1)
    bounds = (totals / totals[:, -1:] + np.arange(_CLUSTERS)[:, None]).ravel()
    row = np.repeat(np.arange(rows), 13)
    word = np.searchsorted(bounds, row % _CLUSTERS + rng.random(len(row))) % centres.shape[1]
    return scipy.sparse.csr_array((np.ones(len(row)), (row, word)), (rows, centres.shape[1]))


def _skewed_links(rng: np.random.Generator, rows: int) -> scipy.sparse.csr_array:
    """Degrees follow a power law: a few rows are hubs, and many have one link or none."""
    count = rows * _LINKS_PER_ROW
    places = (rng.random((2, count)) ** 3 * (rows // _CLUSTERS)).astype(int)
    ends = places * _CLUSTERS + rng.integers(0, _CLUSTERS, count)
    return scipy.sparse.csr_array((np.ones(count), tuple(ends)), (rows, rows))
