"""Held-out correlations for the ranking rules, where no search has measured them."""

import numpy as np

from bnn_jax.cdmca.dataset import Dataset, has_given_links
from bnn_jax.cdmca.settings import Settings
from bnn_jax.cdmca.trials import Choice, Trial, held_out_rows, try_choice

_HARMLESS_CHANCE = 0.3  # a component this weak has little say in any rule
_CLEAR_LEAD = 0.15
_ENOUGH_ROWS = 300


def validating_trials(
    settings: Settings, data: Dataset, choice: Choice, correlations: np.ndarray
) -> list[Trial]:
    """Folds of the chosen setting; none if the training `correlations` can be trusted.

    A component that fits only noise would otherwise count in `match` as much as a real one.
    """
    chance, trials = _chance_correlation(data), list[Trial]()
    trusted = chance <= _HARMLESS_CHANCE or correlations.min() >= chance + _CLEAR_LEAD
    if trusted or not has_given_links(settings, data):
        return trials
    for split in data.splits(settings):
        trials.append(try_choice(settings, data, choice, split))
        if held_out_rows(trials) >= _ENOUGH_ROWS:
            break
    return trials


def _chance_correlation(data: Dataset) -> float:
    """The largest canonical correlation of independent paired views of these sizes (Wachter)."""
    n_rows = [np.count_nonzero(degrees) for degrees in data.degrees]
    angles = np.arcsin(np.sqrt(np.minimum(np.divide(data.n_columns, n_rows), 1)))
    return float(np.mean([np.sin(min(angles[d] + angles[e], np.pi / 2)) for d, e in data.graph]))
