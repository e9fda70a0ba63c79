"""Choosing shrinkage and locality by cross-validation."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bnn_jax.cdmca.dataset import Dataset, lpp_locality
from bnn_jax.cdmca.settings import Locality, Settings
from bnn_jax.cdmca.trials import Trial, pooled_correlations, run_trials
from bnn_jax.links import Paired
from bnn_jax.links.splits import sample_part

PLENTIFUL_ROWS_PER_COLUMN = 10
SHRINKAGES = (0.0001, 0.003, 0.03, 0.1, 0.3, 0.5, 0.7, 0.9, 1.0)
NEIGHBOURS = (3, 10)
LOCALITY_SAMPLE_ROWS = 3000
MAX_AUTO_LOCALITY_ROWS = 100_000
_ENOUGH_HELD_OUT_ROWS = 4000
_UNVALIDATED_SHRINKAGE = 0.5  # where there are too few links to hold any out
_LOCALITY_MARGIN_ERRORS = 2


class Choice(NamedTuple):
    shrinkage: tuple[float, ...]
    locality: Locality
    trials: Sequence[Trial]  # the folds of the chosen setting, if shrinkage was searched
    search: list[dict]  # each setting tried, with its held-out total correlation


def choose(settings: Settings, data: Dataset) -> Choice:
    """Shrinkage first, then locality at that shrinkage; if locality wins, shrinkage again."""
    localities = _locality_candidates(settings, data)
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
        trials += run_trials(settings, data, split, [choice.shrinkage], choice.locality)
    if not trials:
        raise ValueError("There are too few linked rows or groups to hold any out. Add more.")
    return pooled_correlations(trials)


def shrinkage_candidates(
    settings: Settings, data: Dataset, grid: Sequence[float] = SHRINKAGES
) -> list[tuple[float, ...]]:
    """Views with plentiful rows are not shrunk; the others share one value from the grid."""
    given = settings.shrinkages(len(data.tables))
    if settings.resolved_constraint == "identity":
        return [(1.0,) * len(given)]
    if _links_only_to_itself(data) and settings.locality in (None, "auto"):
        if given == [0]:
            raise ValueError(
                "One view with no links and no shrinkage has nothing to maximise. "
                'Pass links, or use weighting="pca" or weighting="lpp".'
            )
        return [(given[0] or 1.0,)]
    for d, degrees in enumerate(data.degrees):
        plentiful = np.count_nonzero(degrees) >= PLENTIFUL_ROWS_PER_COLUMN * data.n_columns[d]
        if given[d] is None and plentiful:
            given[d] = 0.0
    return list(dict.fromkeys(tuple(s if g is None else g for g in given) for s in grid))


def _links_only_to_itself(data: Dataset) -> bool:
    return len(data.tables) == 1 and isinstance(data.graph[0, 0], Paired)


def _locality_candidates(settings: Settings, data: Dataset) -> Sequence[Locality]:
    """The first is kept unless another is clearly better."""
    if settings.weighting == "lpp":
        return [lpp_locality(settings)]
    if settings.locality != "auto":
        return [settings.locality]
    if settings.method.locality == "required":
        return NEIGHBOURS
    worth_trying = (
        settings.method.locality == "optional"
        and max(data.n_rows) <= MAX_AUTO_LOCALITY_ROWS
        and not _links_only_to_itself(data)
    )
    return [None, *NEIGHBOURS] if worth_trying else [None]


def _choose_shrinkage(settings: Settings, data: Dataset, locality: Locality) -> Choice:
    candidates = shrinkage_candidates(settings, data)
    if len(candidates) == 1:
        return Choice(candidates[0], locality, [], [])
    folds, held_out_rows = [], 0
    for split in data.splits(settings):
        folds.append(run_trials(settings, data, split, candidates, locality))
        held_out_rows += min(np.count_nonzero(links.degrees()) for links in split[1].graph.values())
        if held_out_rows >= _ENOUGH_HELD_OUT_ROWS:
            break
    if not folds:
        [fallback] = shrinkage_candidates(settings, data, [_UNVALIDATED_SHRINKAGE])
        return Choice(fallback, locality, [], [])
    trials = list(zip(*folds, strict=True))
    search = [_record(s, locality, t) for s, t in zip(candidates, trials, strict=True)]
    best = int(np.argmax(np.round([row["held_out"] for row in search], 9)))
    return Choice(candidates[best], locality, trials[best], search)


def _choose_locality(
    settings: Settings, data: Dataset, choice: Choice, localities: Sequence[Locality]
) -> tuple[Locality, list[dict]]:
    known = {choice.locality: choice.trials} if choice.trials else {}
    size = max(LOCALITY_SAMPLE_ROWS, 2 * max(table.shape[1] for table in data.tables))
    if max(data.n_rows) > size:
        data, known = data.take(sample_part(settings.seed, data.graph, data.n_rows, size)), {}
    splits = list(data.splits(settings))
    if len(splits) < 2:
        return choice.locality, []
    trials = [
        known.get(locality)
        or [run_trials(settings, data, split, [choice.shrinkage], locality)[0] for split in splits]
        for locality in localities
    ]
    totals = np.array([[pooled_correlations([t]).sum() for t in folds] for folds in trials])
    gains = totals - totals[0]
    errors = gains.std(axis=1, ddof=1) / np.sqrt(len(splits))
    best = np.argmax(np.round(gains.mean(axis=1) - _LOCALITY_MARGIN_ERRORS * errors, 9))
    tried = zip(localities, trials, strict=True)
    return localities[best], [_record(choice.shrinkage, k, t) for k, t in tried if k not in known]


def _record(shrinkage: Sequence[float], locality: Locality, trials: Sequence[Trial]) -> dict:
    held_out = float(pooled_correlations(trials).sum())
    return {"shrinkage": list(shrinkage), "locality": locality, "held_out": held_out}
