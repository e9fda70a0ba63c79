"""Choosing shrinkage and locality by cross-validation."""

import functools
import itertools
from collections.abc import Sequence

import numpy as np

from bnn_jax.cdmca.candidates import locality_candidates
from bnn_jax.cdmca.comparison import advantage
from bnn_jax.cdmca.dataset import Dataset, check_testable
from bnn_jax.cdmca.settings import Locality, Settings
from bnn_jax.cdmca.shrinkage import choose_shrinkage
from bnn_jax.cdmca.trials import Choice, Trial, pooled_correlations, search_record, try_choice
from bnn_jax.linalg.threads import in_parallel
from bnn_jax.links.splits import sample_part

LOCALITY_SAMPLE_ROWS = 3000
_LOCALITY_ERRORS = 2


def choose(settings: Settings, data: Dataset) -> Choice:
    """Shrinkage first, then locality at that shrinkage; if locality wins, shrinkage again."""
    localities = locality_candidates(settings, data)
    choice = choose_shrinkage(settings, data, localities[0])
    if len(localities) == 1:
        return choice
    locality, search = _choose_locality(settings, data, choice, localities)
    search = [*choice.search, *search]
    if locality != choice.locality:
        choice = choose_shrinkage(settings, data, locality)
        search += choice.search
    return choice._replace(search=search)


def cross_validate(settings: Settings, data: Dataset) -> np.ndarray:
    """Each component's held-out correlation. Every fold makes its own choices, so none leaks."""
    check_testable(settings, data)
    trials = [
        try_choice(settings, data, choose(settings, data.take(split[0])), split)
        for split in data.splits(settings)
    ]
    if not trials:
        raise ValueError(
            "There are too few linked rows or groups to hold any out. Add more, or lower n_folds."
        )
    return pooled_correlations(trials)


def _choose_locality(
    settings: Settings, data: Dataset, choice: Choice, localities: Sequence[Locality]
) -> tuple[Locality, list[dict]]:
    size = max(LOCALITY_SAMPLE_ROWS, 2 * max(table.shape[1] for table in data.tables))
    if max(data.n_rows) <= size:
        return _compare_localities(settings, data, choice, localities, settings.n_folds)
    choice = choice._replace(trials=[])
    sample = data.take(sample_part(settings.seed, data.graph, data.n_rows, size))
    best, search = _compare_localities(settings, sample, choice, localities, settings.n_folds)
    if best == choice.locality:
        return best, search
    # A sample is short of links, which flatters locality. So it must win on all the rows too.
    best, check = _compare_localities(settings, data, choice, [choice.locality, best], 1)
    return best, search + check


def _compare_localities(
    settings: Settings, data: Dataset, choice: Choice, localities: Sequence[Locality], n_folds: int
) -> tuple[Locality, list[dict]]:
    splits = list(itertools.islice(data.splits(settings), n_folds))
    if len(splits) < min(2, n_folds):
        return choice.locality, []
    known = {choice.locality: choice.trials} if len(choice.trials) == len(splits) else {}

    def try_locality(locality: Locality) -> list[Trial]:
        trial = functools.partial(try_choice, settings, data, Choice(choice.shrinkage, locality))
        return list(in_parallel(trial, splits))

    trials = [known.get(locality) or try_locality(locality) for locality in localities]
    best = np.argmax([0, *(advantage(own, trials[0], _LOCALITY_ERRORS) for own in trials[1:])])
    tried = [(k, own) for k, own in zip(localities, trials, strict=True) if k not in known]
    return localities[int(best)], [search_record(choice.shrinkage, k, own) for k, own in tried]
