"""What a fit will do with these data, and what it refuses before any work."""

import dataclasses
import itertools
from typing import NamedTuple

import numpy as np

from bnn_jax.cdmca.dataset import Dataset
from bnn_jax.cdmca.limits import MAX_AXES, check_method, check_size
from bnn_jax.estimators.network.settings import NetworkSettings
from bnn_jax.links import Paired
from bnn_jax.links.splits import Part, without_self_links

MAX_FULL_LOCALITY_ROWS = 3000
FEWEST_ROWS_FOR_TOWERS = 100
_FEW_ROWS, _MANY_ROWS = 1000, 20_000


class Plan(NamedTuple):
    splits: list[tuple[Part, Part]]  # (training, held-out); towers train on the first only
    trains: bool
    solves: bool  # the closed form, for its components or for its choice of locality
    refits: bool  # the towers, on all rows


def make_plan(settings: NetworkSettings, data: Dataset) -> Plan:
    _check(settings, data)
    is_large = max(data.n_rows) > _MANY_ROWS
    folds = dataclasses.replace(settings.linear, n_folds=10 if is_large else 5)
    splits = (split for split in data.splits(folds) if without_self_links(split[1].graph))
    first = list(itertools.islice(splits, 1))
    can_solve = sum(min(table.shape) for table in data.tables) <= MAX_AXES
    if settings.closed_form is True:
        check_size(settings.linear, [table.shape for table in data.tables])
    n_linked = max(map(np.count_nonzero, data.degrees))
    n_reached = max(data.n_rows) if settings.locality else n_linked
    is_small = n_reached < FEWEST_ROWS_FOR_TOWERS or not first
    if is_small and can_solve and settings.wants_closed_form and not settings.asks_for_towers:
        return Plan([*first, *splits], trains=False, solves=True, refits=False)
    if not first and settings.epochs == "auto":
        raise ValueError(
            "There are too few linked rows or groups to hold any out, so training cannot stop "
            "early. Set epochs to a number, or add rows."
        )
    solves = can_solve and (settings.wants_closed_form or settings.locality == "auto")
    if solves and settings.wants_closed_form and n_linked < _FEW_ROWS:
        first += splits  # should the closed form win, one fold is too few to calibrate it on
    return Plan(first, trains=True, solves=solves, refits=not (is_large and first))


def _check(settings: NetworkSettings, data: Dataset) -> None:
    if len(data.tables) == 1 and isinstance(data.graph[0, 0], Paired):
        raise ValueError(
            "View 0 was given no links, so there is nothing to learn. Pass links between its "
            "rows, or a second view."
        )
    check_method(settings.linear, data.graph, len(data.tables))
    for view, n_rows in enumerate(data.n_rows):
        if settings.locality == "full" and n_rows > MAX_FULL_LOCALITY_ROWS:
            raise ValueError(
                f'locality="full" stores all pairs of rows, up to {MAX_FULL_LOCALITY_ROWS:,} rows, '
                f"and view {view} has {n_rows:,}. Use neighbours, such as locality=10."
            )
    check_size(settings.linear, [(n_rows, 1) for n_rows in data.n_rows])  # towers take any width
