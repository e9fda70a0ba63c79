"""Cross-validated shrinkage, from one decomposition per fold."""

import collections
import itertools
from collections.abc import Sequence

import numpy as np

from bnn_jax.cdmca.candidates import FIRST_RIDGE, shrinkage_candidates
from bnn_jax.cdmca.comparison import climb, scan, steadiest
from bnn_jax.cdmca.dataset import Dataset
from bnn_jax.cdmca.settings import Locality, Settings
from bnn_jax.cdmca.trials import (
    Choice,
    Fold,
    Trial,
    decompose_fold,
    held_out_rows,
    pooled_correlations,
    run_trial,
    search_record,
)
from bnn_jax.linalg.threads import in_parallel

_FOLDS_AT_ONCE = 2
_FEWEST_HELD_OUT_ROWS, _MOST_HELD_OUT_ROWS = 300, 4000
_RELATIVE_ERROR = 0.01


def choose_shrinkage(settings: Settings, data: Dataset, locality: Locality) -> Choice:
    candidates = shrinkage_candidates(settings, data)
    if len(set(candidates)) == 1:
        return Choice(candidates[0], locality)

    first = Choice(candidates[FIRST_RIDGE], locality)
    splits, folds = data.splits(settings), list[Fold]()
    tried: dict[tuple[float, ...], list[Trial]] = collections.defaultdict(list)

    def trials(place: int) -> list[Trial]:
        shrinkage = candidates[place]
        done = tried[shrinkage]
        done += in_parallel(lambda fold: run_trial(settings, fold, shrinkage), folds[len(done) :])
        return done

    precise = False
    while not precise and (batch := list(itertools.islice(splits, _FOLDS_AT_ONCE))):
        folds += in_parallel(lambda split: decompose_fold(settings, data, split, first), batch)
        precise = _is_precise(trials(FIRST_RIDGE))
    if not folds:
        return first

    size = len(candidates)
    peak = climb(trials, FIRST_RIDGE, size) if precise else scan(trials, size)
    best = steadiest(trials, peak, size)
    search = [search_record(shrinkage, locality, tried[shrinkage]) for shrinkage in sorted(tried)]
    return Choice(candidates[best], locality, trials(best), search)


def _is_precise(trials: Sequence[Trial]) -> bool:
    """Whether the held-out total is known so well that more folds would not change the choice."""
    n_rows, rho = held_out_rows(trials), pooled_correlations(trials)
    error = np.sqrt(np.sum((1 - rho**2) ** 2) / n_rows)
    precise = n_rows >= _FEWEST_HELD_OUT_ROWS and error < _RELATIVE_ERROR * rho.sum()
    return precise or n_rows >= _MOST_HELD_OUT_ROWS
