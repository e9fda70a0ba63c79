"""An experiment's runs as training jobs, with their curves in TensorBoard and on disk."""

import dataclasses
import functools
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any

import jax

from bnn_jax.bridge.jobs import Job
from bnn_jax.bridge.objectives.dcca import DCCA
from bnn_jax.bridge.placement import choose_placement
from bnn_jax.bridge.problem import check_towers
from bnn_jax.bridge.record import DivergedError, Record
from bnn_jax.bridge.state import State, Towers
from bnn_jax.bridge.training import train_jobs
from experiments.bridge_flags import BridgeFlags
from experiments.curves import Curves
from experiments.harness import Outcome, Run
from experiments.scoring import curve_point
from experiments.two_views import TwoViews

Evaluate = Callable[[TwoViews, Run, Towers, Record], Outcome]
Validate = Callable[[TwoViews, Any, Towers, State], dict[str, float]]


def check_flags(flags: BridgeFlags, data: TwoViews) -> Hashable:
    """Raises what training would, before any run has started. Returns what the flags amount to."""
    problem = data.problem
    towers, config = flags.towers(problem), flags.train_config(problem.graph)
    is_plain_dcca = isinstance(config.objective, DCCA) and flags.shrinkage is None
    if is_plain_dcca and flags.batch_size <= flags.n_components:
        raise ValueError(
            f"--objective={flags.objective} needs a --batch_size well above --n_components: any "
            f"{flags.n_components} outputs correlate perfectly over {flags.batch_size} rows."
        )
    check_towers(towers, config.objective, problem)
    choose_placement(flags.parallel, towers, config, problem)
    return towers, config


def train_runs(
    evaluate: Evaluate, validate: Validate = curve_point
) -> Callable[[Sequence[Run], TwoViews], Iterator[tuple[Run, Outcome]]]:
    """An experiment's `run_all`. `validate` is called after each epoch, `evaluate` at a run's end.

    `evaluate` may raise DivergedError.
    """

    def run_all(runs: Sequence[Run], data: TwoViews) -> Iterator[tuple[Run, Outcome]]:
        jobs = {}
        for run in runs:
            towers, curves = run.config.towers(data.problem), Curves(run.folder)
            job = Job(
                jax.random.key(run.seed),
                towers,
                run.config.train_config(data.problem.graph),
                run.name,
                run.checkpoints,
                functools.partial(validate, data, run.config, towers),
                curves.update,
            )
            jobs[job] = run, curves
        flags = runs[0].config
        for tracker in train_jobs(
            list(jobs), data.problem, flags.parallel, flags.checkpoint_every, flags.runs_at_once
        ):
            run, curves = jobs[tracker.job]
            curves.finish(tracker.record)
            try:
                if tracker.error:
                    raise tracker.error
                outcome = evaluate(data, run, tracker.job.towers, tracker.record)
            except DivergedError as error:
                outcome = Outcome({}, diverged=str(error))
            yield run, dataclasses.replace(outcome, resumed_from_step=tracker.resumed_from_step)

    return run_all
