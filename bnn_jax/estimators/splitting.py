"""Folds of rows, with their links, for a user's own search."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from bnn_jax.cdmca.dataset import scaled_dataset
from bnn_jax.cdmca.settings import Settings
from bnn_jax.estimators.inputs import checked_inputs
from bnn_jax.linalg.arrays import Matrix
from bnn_jax.links import Graph
from bnn_jax.links.splits import without_self_links


class Fold(NamedTuple):
    views: list[Matrix]
    links: Graph
    rows: list[np.ndarray]  # of each view; paired data frames are in the first one's order


def split_rows(
    views: Any,
    links: Any = None,
    groups: Any = None,
    n_folds: int = 5,
    holdout: str = "rows",
    seed: int = 0,
) -> Iterator[tuple[Fold, Fold]]:
    """(training, held-out) folds, split as the estimators split their own.

    for train, test in split_rows([x, y], links):
        CDMCA().fit(train.views, train.links).score(test.views, test.links)
    """
    inputs = checked_inputs(views, links, groups)
    settings = Settings(n_folds=n_folds, holdout=holdout, seed=seed)

    def fold(rows: list[np.ndarray], graph: Graph) -> Fold:
        return Fold([view[own] for view, own in zip(inputs.views, rows, strict=True)], graph, rows)

    splits = []
    for train, test in scaled_dataset(*inputs, settings.scale).splits(settings):
        graph = without_self_links(test.graph)
        if len(set().union(*graph)) == len(inputs.views):  # `score` needs links for every view
            splits.append((train, test._replace(graph=graph)))
    if not splits:
        raise ValueError(
            "There are too few linked rows or groups to hold any out. Add more, or lower n_folds."
        )
    return ((fold(*train), fold(*test)) for train, test in splits)
