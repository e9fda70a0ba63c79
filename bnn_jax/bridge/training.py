"""Training, for one run or a sweep: grouping, progress, checkpoints and interrupts."""

import contextlib
import sys
import time
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import TypeVar

import flax.linen as nn
import jax
import numpy as np
from jax.experimental import multihost_utils
from tqdm.auto import tqdm

from bnn_jax.bridge.batches import epoch_shape
from bnn_jax.bridge.config import TrainConfig
from bnn_jax.bridge.interrupts import deferred_interrupts
from bnn_jax.bridge.jobs import Job, Tracker
from bnn_jax.bridge.loop import Placed, iterate, place
from bnn_jax.bridge.placement import Parallel, choose_placement
from bnn_jax.bridge.problem import Problem, check_towers, checksum
from bnn_jax.bridge.record import Record
from bnn_jax.bridge.sharding import take
from bnn_jax.linalg.threads import shared_cores

_SECONDS_BETWEEN_CHECKPOINTS = 60
T = TypeVar("T")


def train(
    key: jax.Array,
    towers: Sequence[nn.Module],
    config: TrainConfig,
    problem: Problem,
    parallel: Parallel = "auto",
) -> Record:
    """Trains one tower for each view. Raises DivergedError if that goes wrong."""
    (tracker,) = train_jobs([Job(key, tuple(towers), config)], problem, parallel)
    if tracker.error:
        raise tracker.error
    return tracker.record


def train_jobs(
    jobs: Sequence[Job],
    problem: Problem,
    parallel: Parallel = "auto",
    checkpoint_every: int | None = None,
    runs_at_once: int | None = None,
) -> Iterator[Tracker]:
    """Yields each job when it has finished, stopped or diverged. Ctrl-C saves the jobs under way.

    Args:
        checkpoint_every: In steps; None is about once a minute. The last step is always saved.
        runs_at_once: See `choose_placement`.
    """
    for job in jobs:
        job.config.validate()
        check_towers(job.towers, job.config.objective, problem)
    data = checksum(problem) if any(job.checkpoints for job in jobs) else 0

    def program(job: Job) -> Hashable:
        shape = epoch_shape(job.config, problem.graph)
        return job.towers, jax.tree.structure(job.config), shape, job.config.epochs

    for group in _grouped(jobs, program):
        towers, config = group[0].towers, group[0].config
        placement = choose_placement(parallel, towers, config, problem, len(group), runs_at_once)
        placed = place(problem, placement)
        for start in range(0, len(group), placement.max_runs):
            trackers = [
                Tracker(job, problem, data) for job in group[start : start + placement.max_runs]
            ]
            for in_step in _grouped(trackers, lambda tracker: tracker.record.step):
                _train_together(in_step, placed, checkpoint_every)
                yield from in_step
        del placed  # before the next group's copy is made


def _train_together(
    trackers: Sequence[Tracker], placed: Placed, checkpoint_every: int | None
) -> None:
    jobs, start = [tracker.job for tracker in trackers], trackers[0].record.step
    total = trackers[0].total_steps
    if jax.process_count() > 1:
        multihost_utils.sync_global_devices(f"start at {start}")
    stretches = iterate(
        [job.key for job in jobs],
        jobs[0].towers,
        [job.config for job in jobs],
        placed,
        [tracker.record.state for tracker in trackers],
        start,
        checkpoint_every,
    )
    bar = tqdm(
        desc=jobs[0].name + (f" and {len(jobs) - 1} more" if len(jobs) > 1 else ""),
        total=total,
        initial=start,
        unit="step",
        smoothing=0.5,
        delay=jobs[0].quiet_seconds,
        # In a log file, every refresh is another line.
        mininterval=0.1 if sys.stderr.isatty() or "ipykernel" in sys.modules else 10,
        disable=jax.process_index() > 0 or start == total,
    )
    saved_at = time.monotonic()
    with (
        bar,
        deferred_interrupts() as interrupted,
        contextlib.closing(stretches),
        shared_cores([]),  # after DCCA's small eigen-solves, BLAS threads spin on the towers' cores
    ):
        for span, states, infos in stretches:
            for index, tracker in enumerate(trackers):
                tracker.advance(take(states, index), take(infos, index))
            alive = [index for index, tracker in enumerate(trackers) if not tracker.has_ended]
            if not alive:
                break
            bar.set_postfix(loss=f"{infos.loss[alive].mean():.4f}", refresh=False)
            bar.update(span.stop - span.start)
            if checkpoint_every:
                due = span.stop % checkpoint_every == 0
            else:
                due = time.monotonic() - saved_at > _SECONDS_BETWEEN_CHECKPOINTS
            stopping = _on_any_host(interrupted.is_set())
            if due or stopping or span.stop == total:
                for tracker in trackers:
                    tracker.save()
                saved_at = time.monotonic()
            if stopping:
                interrupted.set()
                break


def _on_any_host(flag: bool) -> bool:
    """Hosts must stop after the same stretch, or the others wait for ever in the next one."""
    return (
        bool(np.any(multihost_utils.process_allgather(flag))) if jax.process_count() > 1 else flag
    )


def _grouped(items: Iterable[T], key: Callable[[T], Hashable]) -> list[list[T]]:
    groups: dict[Hashable, list[T]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return list(groups.values())
