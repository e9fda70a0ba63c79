"""Validating how `match` ranks: held-out correlations, and the rule that uses them best."""

import copy
import math

import numpy as np

from bnn_jax.cdmca.dataset import Dataset, has_given_links
from bnn_jax.cdmca.decomposition import Components
from bnn_jax.cdmca.deferred import Deferred
from bnn_jax.cdmca.model import Ranking
from bnn_jax.cdmca.ranking import MIN_RELIABILITY
from bnn_jax.cdmca.rule_selection import choose_rules
from bnn_jax.cdmca.settings import Settings
from bnn_jax.cdmca.trials import Choice, Trial, held_out_rows, pooled_correlations, try_choice
from bnn_jax.linalg.threads import shared_cores
from bnn_jax.links import Paired, SameLabel, Sparse

_HARMLESS_CHANCE = 0.3  # a component this weak has little say in any rule
_CLEAR_LEAD = 0.15
_ENOUGH_ROWS = 300
_MOST_CELLS_KEPT = 2**19


def validated_ranking(
    settings: Settings, data: Dataset, choice: Choice, found: Components, correlations: np.ndarray
) -> Deferred[Ranking]:
    """On small data this costs more than the fit, so it waits until something is ranked."""
    # Holding out links can be refused, which `fit` must do rather than `match` or `save`.
    can_wait = settings.holdout == "rows" and _n_cells(data) <= _MOST_CELLS_KEPT
    if can_wait:  # the caller may change its arrays meanwhile
        data, correlations = copy.deepcopy((data, correlations))

    def validate() -> Ranking:
        with shared_cores([table.shape for table in data.tables]):
            trials = choice.trials or _validating_trials(settings, data, choice, correlations)
            rho = pooled_correlations(trials) if trials else correlations
            rho = np.maximum(rho, MIN_RELIABILITY)
            return Ranking(rho, choose_rules(settings.seed, data, found, trials, rho))

    return Deferred(validate if can_wait else validate())


def _n_cells(data: Dataset) -> int:
    links = [
        len(block.weights) if isinstance(block, Sparse) else math.prod(block.shape)
        for block in data.graph.values()
        if not isinstance(block, Paired | SameLabel)
    ]
    return sum(links) + sum(table.values.size for table in data.tables)


def _validating_trials(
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
