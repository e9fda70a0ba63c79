"""Comparing settings that were tried on the same folds."""

from collections.abc import Callable, Sequence

import numpy as np

from bnn_jax.cdmca.trials import Trial, pooled_correlations

TrialsAt = Callable[[int], Sequence[Trial]]  # at a place on a grid of growing shrinkage

_TIE = 1e-9
_NEGLIGIBLE_SHARE = 0.02


def advantage(trials: Sequence[Trial], rival: Sequence[Trial], errors: float = 0) -> float:
    """The lead in held-out total correlation, less `errors` standard errors of that lead."""
    lead = pooled_correlations(trials).sum() - pooled_correlations(rival).sum() - _TIE
    if errors == 0 or len(trials) < 2:
        return lead
    by_fold = [advantage([own], [other]) for own, other in zip(trials, rival, strict=True)]
    return lead - errors * np.std(by_fold, ddof=1) / np.sqrt(len(by_fold))


def climb(trials: TrialsAt, start: int, size: int) -> int:
    """The peak of a smooth curve over range(size), from as few places as will find it."""
    peak = start
    for step in (-1, 1):
        while 0 <= peak + step < size and advantage(trials(peak + step), trials(peak)) > 0:
            peak += step
        if peak != start:
            break
    return peak


def scan(trials: TrialsAt, size: int) -> int:
    """The peak of a noisy curve, on which a climb would stop at the first bump."""
    totals = [pooled_correlations(trials(place)).sum() for place in range(size)]
    smooth = np.convolve(np.pad(totals, 1, mode="edge"), [0.25, 0.5, 0.25], mode="valid")
    return int(np.argmax(smooth >= smooth.max() - _TIE))


def steadiest(trials: TrialsAt, peak: int, size: int) -> int:
    """More shrinkage, for as long as it costs less than a standard error and less than 2%."""
    chosen = peak
    while chosen + 1 < size and not _clearly_better(trials(peak), trials(chosen + 1)):
        chosen += 1
    return chosen


def _clearly_better(trials: Sequence[Trial], rival: Sequence[Trial]) -> bool:
    negligible = _NEGLIGIBLE_SHARE * abs(pooled_correlations(trials).sum())
    return advantage(trials, rival) > negligible or advantage(trials, rival, errors=1) > 0
