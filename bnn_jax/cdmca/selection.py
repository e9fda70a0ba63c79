"""Choosing shrinkage and locality by cross-validation."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bnn_jax.cdmca.candidates import FIRST_RIDGE, locality_candidates, shrinkage_candidates
from bnn_jax.cdmca.comparison import advantage, climb
from bnn_jax.cdmca.dataset import Dataset
from bnn_jax.cdmca.settings import Locality, Settings
from bnn_jax.cdmca.trials import Trial, decompose_fold, pooled_correlations, run_trial
from bnn_jax.linalg.threads import in_parallel
from bnn_jax.links.splits import Part, sample_part

LOCALITY_SAMPLE_ROWS = 3000
_ENOUGH_HELD_OUT_ROWS = 4000
_LOCALITY_ERRORS = 2


class Choice(NamedTuple):
    shrinkage: tuple[float, ...]
    locality: Locality
    trials: Sequence[Trial]  # the folds of the chosen setting, if shrinkage was searched
    search: list[dict]  # each setting tried, with its held-out total correlation


def choose(settings: Settings, data: Dataset) -> Choice:
    """Shrinkage first, then locality at that shrinkage; if locality wins, shrinkage again."""
    localities = locality_candidates(settings, data)
    choice = _choose_shrinkage(settings, data, localities[0])
    if len(localities) == 1:
        return choice
    locality, search = _choose_locality(settings, data, choice, localities)
    search = choice.search + search
    if locality != choice.locality:
        choice = _choose_shrinkage(settings, data, locality)
        search += choice.search
    return choice._replace(search=search)


def cross_validate(settings: Settings, data: Dataset) -> np.ndarray:
    """Each component's held-out correlation. Every fold makes its own choices, so none leaks."""
    trials = []
    for split in data.splits(settings):
        choice = choose(settings, data.take(split[0]))
        fold = decompose_fold(settings, data, split, choice.locality)
        trials.append(run_trial(settings, fold, choice.shrinkage))
    if not trials:
        raise ValueError("There are too few linked rows or groups to hold any out. Add more.")
    return pooled_correlations(trials)


def _choose_shrinkage(settings: Settings, data: Dataset, locality: Locality) -> Choice:
    candidates = shrinkage_candidates(settings, data)
    if len(set(candidates)) == 1:
        return Choice(candidates[0], locality, [], [])
    splits, held_out_rows = [], np.intp(0)
    for split in data.splits(settings):
        splits.append(split)
        held_out_rows += max(np.count_nonzero(block.degrees()) for block in split[1].graph.values())
        if held_out_rows >= _ENOUGH_HELD_OUT_ROWS:
            break
    if not splits:
        return Choice(candidates[FIRST_RIDGE], locality, [], [])
    folds = list(in_parallel(lambda s: decompose_fold(settings, data, s, locality), splits))

    @functools.cache
    def trials(shrinkage: tuple[float, ...]) -> list[Trial]:
        return list(in_parallel(lambda fold: run_trial(settings, fold, shrinkage), folds))

    best, places = climb(lambda place: trials(candidates[place]), FIRST_RIDGE, len(candidates))
    tried = dict.fromkeys(candidates[place] for place in places)
    search = [_record(shrinkage, locality, trials(shrinkage)) for shrinkage in tried]
    return Choice(candidates[best], locality, trials(candidates[best]), search)


def _choose_locality(
    settings: Settings, data: Dataset, choice: Choice, localities: Sequence[Locality]
) -> tuple[Locality, list[dict]]:
    searched = choice.trials
    size = max(LOCALITY_SAMPLE_ROWS, 2 * max(table.shape[1] for table in data.tables))
    if max(data.n_rows) > size:
        data, searched = data.take(sample_part(settings.seed, data.graph, data.n_rows, size)), []
    splits = list(data.splits(settings))
    if len(splits) < 2:
        return choice.locality, []
    known = {choice.locality: searched} if len(searched) == len(splits) else {}

    def trial(locality: Locality, split: tuple[Part, Part]) -> Trial:
        return run_trial(
            settings, decompose_fold(settings, data, split, locality), choice.shrinkage
        )

    trials = [
        known.get(locality) or list(in_parallel(functools.partial(trial, locality), splits))
        for locality in localities
    ]
    best = np.argmax([0, *(advantage(own, trials[0], _LOCALITY_ERRORS) for own in trials[1:])])
    tried = zip(localities, trials, strict=True)
    return localities[int(best)], [
        _record(choice.shrinkage, k, t) for k, t in tried if k not in known
    ]


def _record(shrinkage: Sequence[float], locality: Locality, trials: Sequence[Trial]) -> dict:
    held_out = float(pooled_correlations(trials).sum())
    return {"shrinkage": list(shrinkage), "locality": locality, "held_out": held_out}
