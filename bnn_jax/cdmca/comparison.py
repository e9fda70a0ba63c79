"""Comparing settings that were tried on the same folds."""

from collections.abc import Callable, Sequence

import numpy as np

from bnn_jax.cdmca.trials import Trial, pooled_correlations

_TIE = 1e-9
_NEGLIGIBLE_SHARE = 0.02


def advantage(trials: Sequence[Trial], rival: Sequence[Trial], errors: float = 0) -> float:
    """The lead in held-out total correlation, less `errors` standard errors of that lead."""
    lead = pooled_correlations(trials).sum() - pooled_correlations(rival).sum() - _TIE
    if errors == 0 or len(trials) < 2:
        return lead
    by_fold = [advantage([own], [other]) for own, other in zip(trials, rival, strict=True)]
    return lead - errors * np.std(by_fold, ddof=1) / np.sqrt(len(by_fold))


def climb(trials: Callable[[int], Sequence[Trial]], start: int, size: int) -> tuple[int, list[int]]:
    """The chosen place on a grid of growing shrinkage, and every place that was tried.

    It climbs from `start` to a peak, and then takes more shrinkage for as long as the peak
    leads by less than a standard error and less than 2%: of two equal fits, the steadier one.
    """
    peak, tried = start, {start}
    for step in (-1, 1):
        while 0 <= peak + step < size and peak + step not in tried:
            tried.add(peak + step)
            if advantage(trials(peak + step), trials(peak)) <= 0:
                break
            peak += step
    chosen = peak
    while chosen + 1 < size:
        tried.add(chosen + 1)
        if _clearly_better(trials(peak), trials(chosen + 1)):
            break
        chosen += 1
    return chosen, sorted(tried)


def _clearly_better(trials: Sequence[Trial], rival: Sequence[Trial]) -> bool:
    negligible = _NEGLIGIBLE_SHARE * abs(pooled_correlations(trials).sum())
    return advantage(trials, rival) > negligible or advantage(trials, rival, errors=1) > 0
