"""An experiment's runs as training jobs, with their curves in TensorBoard and on disk."""

import functools
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import TypeVar

import jax

from bnn_jax.bridge.jobs import Job
from bnn_jax.bridge.placement import choose_placement
from bnn_jax.bridge.problem import Problem, check_towers
from bnn_jax.bridge.record import DivergedError, Record
from bnn_jax.bridge.state import State, Towers
from bnn_jax.bridge.training import train_jobs
from experiments.bridge_flags import BridgeFlags
from experiments.curves import Curves
from experiments.harness import Outcome, Run

FlagsT = TypeVar("FlagsT", bound=BridgeFlags)


def check_flags(flags: BridgeFlags, problem: Problem) -> Hashable:
    """Raises what training would, before any run has started. Returns what the flags amount to."""
    towers, config = _towers(flags, problem), flags.train_config(problem.graph)
    check_towers(towers, config.objective, problem)
    choose_placement(flags.parallel, towers, config, problem)
    return towers, config, flags.gamma


def train_runs(
    runs: Sequence[Run[FlagsT]],
    problem: Problem,
    validate: Callable[[FlagsT, Towers, State], dict[str, float]],
    evaluate: Callable[[Run[FlagsT], Towers, Record], dict[str, float]],
) -> Iterator[tuple[Run[FlagsT], Outcome]]:
    """Trains the runs. `validate` is called after each epoch, and `evaluate` at a run's end.

    `evaluate` may raise DivergedError.
    """
    jobs = {}
    for run in runs:
        towers, curves = _towers(run.config, problem), Curves(run.folder)
        job = Job(
            jax.random.key(run.seed),
            towers,
            run.config.train_config(problem.graph),
            run.name,
            run.checkpoints,
            functools.partial(validate, run.config, towers),
            curves.update,
        )
        jobs[job] = run, curves
    flags = runs[0].config
    for tracker in train_jobs(
        list(jobs), problem, flags.parallel, flags.checkpoint_every, flags.runs_at_once
    ):
        (run, curves), record = jobs[tracker.job], tracker.record
        curves.finish(record)
        metrics, error = {}, tracker.error
        try:
            metrics = {} if error else evaluate(run, tracker.job.towers, record)
        except DivergedError as late:
            error = late
        yield run, Outcome(metrics, "", tracker.resumed_from_step, str(error) if error else None)


def _towers(flags: BridgeFlags, problem: Problem) -> Towers:
    return flags.towers([view.shape[1:] for view in problem.views])
