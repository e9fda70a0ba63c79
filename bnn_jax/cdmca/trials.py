"""Fitting on one part of the data and measuring on another."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bnn_jax.cdmca.correlations import LinkProducts, held_out_products, mean_correlations, pool
from bnn_jax.cdmca.dataset import Dataset
from bnn_jax.cdmca.decomposition import Components, Decomposition, components
from bnn_jax.cdmca.moments import Moments
from bnn_jax.cdmca.problem import decompose_moments, direct_components, weighted_graph
from bnn_jax.cdmca.settings import Locality, Settings
from bnn_jax.cdmca.streaming import stream_moments
from bnn_jax.linalg.arrays import divide_or_zero
from bnn_jax.linalg.table import Table
from bnn_jax.links.splits import Part


class Trial(NamedTuple):
    """One setting on one fold."""

    components: Components
    held_out: Part
    products: LinkProducts


class Choice(NamedTuple):
    shrinkage: tuple[float, ...]
    locality: Locality
    trials: Sequence[Trial] = ()  # the folds of the chosen setting, if shrinkage was searched
    search: Sequence[dict] = ()  # each setting tried, with its held-out total correlation


class Fold(NamedTuple):
    """The decomposed training part, from which a trial at any shrinkage costs one eigen-solve."""

    problem: Decomposition
    held_out: Part
    held_out_tables: list[Table]


def decompose_fold(
    settings: Settings, data: Dataset, split: tuple[Part, Part], choice: Choice
) -> Fold:
    moments = _training_moments(settings, data.take(split[0]), choice)
    problem = decompose_moments(settings, moments, data.n_columns, choice.shrinkage)
    return Fold(problem, split[1], data.take(split[1]).tables)


def run_trial(settings: Settings, fold: Fold, shrinkage: Sequence[float]) -> Trial:
    found = components(fold.problem, settings.n_components, shrinkage, settings.resolved_constraint)
    return _measured(found, fold.held_out, fold.held_out_tables)


def try_choice(
    settings: Settings, data: Dataset, choice: Choice, split: tuple[Part, Part]
) -> Trial:
    moments = _training_moments(settings, data.take(split[0]), choice)
    tables = data.take(split[1]).tables
    if found := direct_components(settings, moments, data.n_columns, choice.shrinkage):
        return _measured(found, split[1], tables)
    problem = decompose_moments(settings, moments, data.n_columns, choice.shrinkage)
    return run_trial(settings, Fold(problem, split[1], tables), choice.shrinkage)


def _training_moments(settings: Settings, train: Dataset, choice: Choice) -> Moments:
    """Locality shapes only the training weights: every trial is measured on the given links."""
    return stream_moments(weighted_graph(settings, train, choice.locality), train.tables)


def _measured(found: Components, held_out: Part, tables: Sequence[Table]) -> Trial:
    embeddings = [standard_embedding(found, table, d) for d, table in enumerate(tables)]
    return Trial(found, held_out, held_out_products(held_out.graph, embeddings))


def held_out_rows(trials: Sequence[Trial]) -> int:
    return sum(
        max(int(np.count_nonzero(block.degrees())) for block in trial.held_out.graph.values())
        for trial in trials
    )


def standard_embedding(found: Components, table: Table, view: int) -> np.ndarray:
    """The embedding, with mean 0 and variance 1 on the rows that were fitted."""
    weights = divide_or_zero(found.weights[view], found.deviations[view])
    return table.project(weights) - found.means[view] @ weights


def pooled_correlations(trials: Sequence[Trial]) -> np.ndarray:
    return mean_correlations(pool([trial.products for trial in trials]))


def search_record(shrinkage: Sequence[float], locality: Locality, trials: Sequence[Trial]) -> dict:
    held_out = float(pooled_correlations(trials).sum())
    return {"shrinkage": list(shrinkage), "locality": locality, "held_out": held_out}
