"""A run to be done, and the book-keeping while it is."""

import dataclasses
from collections.abc import Callable
from pathlib import Path

import jax
import numpy as np

from bnn_jax.bridge import checkpoints
from bnn_jax.bridge.batches import epoch_shape
from bnn_jax.bridge.config import TrainConfig
from bnn_jax.bridge.problem import Problem
from bnn_jax.bridge.record import COLLAPSED_STEPS, DivergedError, Record, check_divergence
from bnn_jax.bridge.state import State, Towers, first_state
from bnn_jax.bridge.step import StepInfo


@dataclasses.dataclass(frozen=True, eq=False)
class Job:
    """One run.

    Attributes:
        name: For the progress bar.
        checkpoints: The folder where the run is saved, and from which it continues.
        validate: Called after each epoch; its figures go into the record.
        observe: Called with the record after each stretch of steps.
        stop: Called likewise; the run ends there if it returns True.
        quiet_seconds: How long the run goes without a progress bar.
    """

    key: jax.Array
    towers: Towers
    config: TrainConfig
    name: str = "Training"
    checkpoints: Path | None = None
    validate: Callable[[State], dict[str, float]] | None = None
    observe: Callable[[Record], None] | None = None
    stop: Callable[[Record], bool] | None = None
    quiet_seconds: float = 0


class Tracker:
    """A job under way. `error` is set once it has diverged, and its state is then of no use."""

    def __init__(self, job: Job, problem: Problem, data_checksum: int) -> None:
        self.job = job
        self.error: DivergedError | None = None
        self.stopped = False
        state = first_state(job.key, job.towers, job.config, problem.views)
        key = jax.random.key_data(job.key).tolist()
        self._owner = {"key": key, "data": data_checksum, **dataclasses.asdict(job.config)}
        self._owner["method"] = type(job.config.objective).__name__
        restored = (
            checkpoints.restore(job.checkpoints, state, self._owner) if job.checkpoints else None
        )
        self.record = restored or Record(state)
        self.resumed_from_step = self._saved_step = self.record.step
        self._steps_per_epoch = epoch_shape(job.config, problem.graph).steps
        self.total_steps = job.config.epochs * self._steps_per_epoch
        self._spreads = np.zeros(0, np.float32)

    @property
    def has_ended(self) -> bool:
        """Before its last step."""
        return self.stopped or self.error is not None

    def advance(self, state: State, infos: StepInfo) -> None:
        if self.has_ended:
            return
        self._spreads = np.append(self._spreads, infos.spread)[-COLLAPSED_STEPS:]
        record = Record(state, np.append(self.record.losses, infos.loss), self.record.validation)
        try:
            check_divergence(record, self._spreads, self.total_steps)
        except DivergedError as error:
            finite = np.logical_and.accumulate(np.isfinite(record.losses))
            self.error, self.record = (
                error,
                dataclasses.replace(record, losses=record.losses[finite]),
            )
            return
        if record.step % self._steps_per_epoch == 0 and self.job.validate:
            validation = (*record.validation, {"step": record.step, **self.job.validate(state)})
            record = dataclasses.replace(record, validation=validation)
        self.record = record
        if self.job.observe:
            self.job.observe(record)
        if self.job.stop and self.job.stop(record):
            self.stopped = True
            self.save()

    def save(self) -> None:
        is_new = self.record.step > self._saved_step and not self.error
        if self.job.checkpoints and is_new and jax.process_index() == 0:
            checkpoints.save(self.job.checkpoints, self.record, self._owner)
            self._saved_step = self.record.step
