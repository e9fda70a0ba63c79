"""Means, 95% intervals and paired differences over seeds."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy  # which loads `special` on first use

from experiments.harness.experiment import Outcome, Run


class Estimate(NamedTuple):
    """A mean over `n` seeds, and half the width of its Student's t interval (None for one seed)."""

    mean: float
    ci95: float | None
    n: int


class Aggregate(NamedTuple):
    """One setting. A difference is from the first setting, over the seeds that both finished."""

    setting: str
    n_runs: int
    n_diverged: int
    metrics: dict[str, Estimate]
    differences: dict[str, Estimate]


def estimate(values: Sequence[float]) -> Estimate:
    n = len(values)
    if n < 2:
        return Estimate(float(values[0]), None, n)
    half_width = scipy.special.stdtrit(n - 1, 0.975) * np.std(values, ddof=1) / np.sqrt(n)
    return Estimate(float(np.mean(values)), float(half_width), n)


def aggregate(runs: Sequence[Run], outcomes: Sequence[Outcome]) -> list[Aggregate]:
    """One aggregate per setting, in the order of the runs."""
    by_setting: dict[str, dict[int, Outcome]] = {}
    for run, outcome in zip(runs, outcomes, strict=True):
        by_setting.setdefault(run.setting, {})[run.seed] = outcome
    first = by_setting[runs[0].setting]
    aggregates = []
    for setting, by_seed in by_setting.items():
        values: dict[str, list[float]] = {}
        differences: dict[str, list[float]] = {}
        for seed, outcome in by_seed.items():
            for name, value in outcome.metrics.items():
                values.setdefault(name, []).append(value)
                if by_seed is not first and name in first[seed].metrics:
                    differences.setdefault(name, []).append(value - first[seed].metrics[name])
        aggregates.append(
            Aggregate(
                setting,
                len(by_seed),
                sum(outcome.diverged is not None for outcome in by_seed.values()),
                {name: estimate(each) for name, each in values.items()},
                {name: estimate(each) for name, each in differences.items()},
            )
        )
    return aggregates
