"""How a recipe does on rows that had no part in the fit, nor in imputing or adjusting."""

import dataclasses
import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy.sparse
from tqdm.auto import tqdm

from bnn_jax.cdmca.dataset import scaled_dataset
from bnn_jax.cli.baseline import HeldOut, Listed, Significance, significance
from bnn_jax.cli.matching import Matching, fold_matching, pooled_matching
from bnn_jax.cli.methods import Pipeline, Recipe, fit_pipeline
from bnn_jax.cli.preparation import has_known_levels, learn_preparation, prepare
from bnn_jax.cli.study import Study
from bnn_jax.estimators.inputs import checked_inputs
from bnn_jax.estimators.splitting import Fold, split_rows
from bnn_jax.linalg.arrays import divide_or_zero
from bnn_jax.links import Sparse
from bnn_jax.links.folds import listed
from bnn_jax.links.graph import subgraph, view_degrees

N_FOLDS = 5
_ENOUGH_ROWS = 1000  # more folds would add time, and little else
_UNADJUSTABLE = (
    "No held-out row shares its covariates' categories with a training row. "
    "Do not adjust for the --groups, nor for a column that is different in each group."
)


class Evaluation(NamedTuple):
    held_out: HeldOut
    significance: Significance
    matching: list[Matching]
    n_folds: int


def evaluate(recipe: Recipe, study: Study, seed: int, n_permutations: int, most: int) -> Evaluation:
    """Holds out a fifth of the rows at a time, `most` times or until there are enough of them."""
    # These values only deal the rows into folds, and find exact copies, which stay together.
    filled = [dataclasses.replace(rows, covariates={}) for rows in study.views]
    values = [prepare(learn_preparation(rows), rows) for rows in filled]
    inputs = checked_inputs(values, study.links, [rows.groups for rows in study.views])
    groups = scaled_dataset(*inputs, "range").kept_together
    folds = split_rows(values, study.links, groups, N_FOLDS, seed=seed)
    parts: list[HeldOut] = []
    matchings, reason = [], _UNADJUSTABLE
    for train, test in tqdm(folds, "Held-out folds", most, leave=False, disable=None):
        seen = [rows.take(own) for rows, own in zip(study.views, train.rows, strict=True)]
        try:
            pipeline = fit_pipeline(recipe, study.schemas, seen, study.links and train.links, seed)
        except ValueError as error:  # as when the only rows in which a column varies are held out
            reason = str(error)
            continue
        kept, graph = _adjustable(pipeline, study, test)
        if not graph:
            continue
        new = [rows.take(own) for rows, own in zip(study.views, kept, strict=True)]
        degrees = view_degrees(train.links, [len(rows) for rows in seen])
        embeddings = [
            _standardised(pipeline.embed(new[d], d), pipeline.embed(seen[d], d), degrees[d])
            for d in range(len(new))
        ]
        codes = [g if g is None else g[own] for g, own in zip(groups, kept, strict=True)]
        parts.append(HeldOut(embeddings, graph, codes))
        matchings += fold_matching(pipeline, new, graph, seed)
        if len(parts) == most or sum(part.n_linked_rows for part in parts) >= _ENOUGH_ROWS:
            break
    if not parts:
        raise ValueError(reason)
    pooled = _pooled(parts)
    found = significance(pooled, n_permutations, (len(parts) - 1) / (N_FOLDS - 1), seed)
    return Evaluation(pooled, found, pooled_matching(matchings), len(parts))


def _adjustable(pipeline: Pipeline, study: Study, test: Fold) -> tuple[list[np.ndarray], Listed]:
    """The held-out rows whose categories the training rows had, and the links among them."""
    known = [
        np.flatnonzero(has_known_levels(preparation, rows)[own])
        for preparation, rows, own in zip(
            pipeline.preparations, study.views, test.rows, strict=True
        )
    ]
    if study.links is None:
        known = [functools.reduce(np.intersect1d, known)] * len(known)
    blocks = subgraph(test.links, known) if all(map(len, known)) else {}
    graph = {
        pair: listed(block) or Sparse.from_matrix(scipy.sparse.eye_array(block.shape[0]))
        for pair, block in blocks.items()
    }
    return [own[places] for own, places in zip(test.rows, known, strict=True)], graph


def _standardised(new: np.ndarray, seen: np.ndarray, degrees: np.ndarray) -> np.ndarray:
    mean = np.average(seen, axis=0, weights=degrees)
    return divide_or_zero(new - mean, np.sqrt(np.average((seen - mean) ** 2, 0, degrees)))


def _pooled(parts: Sequence[HeldOut]) -> HeldOut:
    """The folds' rows one after another. Each fold is in its own standard units."""

    def block(part: HeldOut, d: int, e: int) -> scipy.sparse.coo_array:
        shape = len(part.embeddings[d]), len(part.embeddings[e])
        return (
            part.graph[d, e].to_matrix() if (d, e) in part.graph else scipy.sparse.coo_array(shape)
        )

    size = min(part.embeddings[0].shape[1] for part in parts)
    graph = {
        pair: Sparse.from_matrix(scipy.sparse.block_diag([block(part, *pair) for part in parts]))
        for pair in sorted(set().union(*(part.graph for part in parts)))
    }
    embeddings = zip(*(part.embeddings for part in parts), strict=True)
    groups = zip(*(part.groups for part in parts), strict=True)
    return HeldOut(
        [np.vstack([x[:, :size] for x in view]) for view in embeddings],
        graph,
        [None if view[0] is None else np.concatenate(view) for view in groups],
    )
