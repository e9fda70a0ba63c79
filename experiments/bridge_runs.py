"""An experiment's runs as training jobs, with their curves in TensorBoard and on disk."""

import functools
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import jax

from bnn_jax.bridge.jobs import Job
from bnn_jax.bridge.placement import choose_placement
from bnn_jax.bridge.problem import Problem
from bnn_jax.bridge.record import Record
from bnn_jax.bridge.state import State, Towers
from bnn_jax.bridge.training import train_jobs
from experiments.bridge_flags import BridgeFlags
from experiments.curves import Curves
from experiments.harness import Outcome, Run

FlagsT = TypeVar("FlagsT", bound=BridgeFlags)


def check_towers(flags: BridgeFlags, problem: Problem) -> None:
    """Raises what training would, but before any run has started and without compiling."""
    towers = _towers(flags, problem)
    for tower, view in zip(towers, problem.views, strict=True):
        rows = jax.ShapeDtypeStruct((2, *view.shape[1:]), view.dtype)
        key = jax.eval_shape(lambda: jax.random.key(0))
        jax.eval_shape(functools.partial(tower.init, train=False), key, rows)
    choose_placement(flags.parallel, towers, flags.train_config(problem.links), problem)


def train_runs(
    runs: Sequence[Run[FlagsT]],
    problem: Problem,
    validate: Callable[[FlagsT, Towers, State], dict[str, float]],
    evaluate: Callable[[Run[FlagsT], Towers, Record], dict[str, float]],
) -> Iterator[tuple[Run[FlagsT], Outcome]]:
    """Trains the runs. `validate` is called after each epoch, and `evaluate` at a run's end."""
    jobs = {}
    for run in runs:
        towers, curves = _towers(run.config, problem), Curves(run.folder)
        job = Job(
            jax.random.key(run.seed),
            towers,
            run.config.train_config(problem.links),
            run.name,
            run.checkpoints,
            functools.partial(validate, run.config, towers),
            curves.update,
        )
        jobs[job] = run, curves
    flags = runs[0].config
    for tracker in train_jobs(
        list(jobs), problem, flags.parallel, flags.checkpoint_every, runs[0].sweep_size
    ):
        (run, curves), record = jobs[tracker.job], tracker.record
        curves.finish(record)
        yield (
            run,
            Outcome(
                metrics={} if tracker.error else evaluate(run, tracker.job.towers, record),
                resumed_from_step=tracker.resumed_from_step,
                diverged=str(tracker.error) if tracker.error else None,
            ),
        )


def _towers(flags: BridgeFlags, problem: Problem) -> Towers:
    return flags.towers([view.shape[1:] for view in problem.views])
