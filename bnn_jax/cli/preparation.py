"""Imputing and adjusting for covariates: learned on some rows, and applied to any."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy.sparse

from bnn_jax.cli.rows import Rows
from bnn_jax.data.tables.ids import places_of
from bnn_jax.data.tables.source import MAX_CELLS, listing
from bnn_jax.data.tables.view import cells_where
from bnn_jax.linalg.arrays import Matrix, dense, divide_or_zero

_ROUNDING = 1e-9


class Covariate(NamedTuple):
    name: str
    levels: list[str] | None  # None for a quantity
    centre: float = 0.0
    scale: float = 1.0


class Preparation(NamedTuple):
    covariates: list[Covariate]
    means: np.ndarray  # (columns,), over the cells that are not empty
    effects: np.ndarray  # (terms, columns), on the centred values; no terms without covariates


def learn_preparation(rows: Rows) -> Preparation:
    """Least squares, column by column, on the cells that are there."""
    empty = cells_where(np.isnan, rows.values)
    counts = len(rows) - np.bincount(empty[:, 1], minlength=rows.values.shape[1])
    totals = _filled(rows.values, empty, np.zeros(len(counts))).sum(axis=0, dtype=float)
    means = divide_or_zero(totals, counts)
    covariates = [_covariate(name, column) for name, column in rows.covariates.items()]
    if not covariates:
        return Preparation([], means, np.zeros((0, len(means))))
    n_terms = 1 + sum(len(c.levels or [0]) for c in covariates)
    if len(rows) * max(len(means), n_terms) > MAX_CELLS:
        raise ValueError(f"Adjusting for covariates would fill more than {MAX_CELLS:,} cells.")
    design, centred = _design(covariates, rows), dense(rows.values) - means
    if np.linalg.matrix_rank(design) >= len(rows) - 1:
        raise ValueError(
            f"The covariates {listing(rows.covariates)} tell nearly every row apart, so nothing "
            "would be left. Adjust for fewer."
        )
    effects = np.linalg.pinv(design, _ROUNDING) @ centred
    for column in np.unique(empty[:, 1]):
        seen = ~np.isnan(centred[:, column])
        effects[:, column] = np.linalg.lstsq(design[seen], centred[seen, column], _ROUNDING)[0]
    return Preparation(covariates, means, effects)


def prepare(preparation: Preparation, rows: Rows) -> Matrix:
    """An empty cell becomes its column's mean after the adjustment, so it carries no covariate."""
    covariates, means, effects = preparation
    if not covariates:
        return _filled(rows.values, cells_where(np.isnan, rows.values), means)
    residuals = dense(rows.values) - means
    residuals -= _design(covariates, rows) @ effects
    # Of a column that the covariates explain, only rounding is left. Scaling would inflate it.
    residuals[~(np.abs(residuals) > _ROUNDING * np.abs(effects).sum(axis=0))] = 0
    residuals += means
    return residuals


def has_known_levels(preparation: Preparation, rows: Rows) -> np.ndarray:
    """A row of a batch that was never seen cannot be adjusted."""
    known = np.ones(len(rows), bool)
    for name, levels, _, _ in preparation.covariates:
        if levels is not None:
            known &= places_of(rows.covariates[name], np.array(levels, object)) >= 0
    return known


def _covariate(name: str, column: np.ndarray) -> Covariate:
    if column.dtype == object:
        return Covariate(name, sorted(set(column)))
    return Covariate(name, None, float(column.mean()), float(np.ptp(column)) or 1.0)


def _design(covariates: Sequence[Covariate], rows: Rows) -> np.ndarray:
    terms = [np.ones((len(rows), 1))]
    for name, levels, centre, scale in covariates:
        column = rows.covariates[name][:, None]
        terms.append(
            (column - centre) / scale if levels is None else column == np.array(levels, object)
        )
    return np.hstack(terms, dtype=float)


def _filled(values: Matrix, empty: np.ndarray, means: np.ndarray) -> Matrix:
    if not len(empty):
        return values
    filled = values.copy() if scipy.sparse.issparse(values) else np.array(values)
    filled[empty[:, 0], empty[:, 1]] = means[empty[:, 1]]
    return filled
