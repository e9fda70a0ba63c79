"""Training for as long as a figure on held-out rows improves."""

import dataclasses
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import jax

from bnn_jax.bridge.batches import epoch_shape
from bnn_jax.bridge.jobs import Job
from bnn_jax.bridge.problem import Problem
from bnn_jax.bridge.state import State
from bnn_jax.bridge.training import train_jobs

Variables = list[dict[str, Any]]  # of each tower

_MEASURE_EVERY = 1.2  # times as many epochs as at the last measurement
_PATIENCE = 1.6  # times the best epoch
_PATIENT_STEPS, _PATIENT_EPOCHS = 250, 3  # at least, after it: early figures are mostly noise
_LEAST_GAIN = 0.002  # relative
_RECENCY = 5  # epoch t has a weight of about t^4 in the average


class Trained(NamedTuple):
    variables: Variables
    epochs: int


def train_averaged(
    job: Job, problem: Problem, measure: Callable[[Variables], float] | None = None
) -> Trained:
    """The towers' variables, averaged over the later epochs.

    The average does what a falling learning rate would, without knowing when the run will end.
    With `measure`, it is the average that measures highest, and the run ends well after that one.
    """
    steps = epoch_shape(job.config, problem.graph).steps
    watch = _Watch(measure, max(_PATIENT_EPOCHS, _PATIENT_STEPS / steps))
    job = dataclasses.replace(job, validate=watch.see, stop=lambda _: watch.is_done)
    (tracker,) = train_jobs([job], problem)
    if tracker.error and watch.best is None:
        raise tracker.error
    return watch.best or watch.average


class _Watch:
    def __init__(self, measure: Callable[[Variables], float] | None, patience: float) -> None:
        self.average = Trained([], 0)
        self.best: Trained | None = None
        self.is_done = False
        self._measure, self._patience = measure, patience
        self._highest, self._due = -math.inf, 1.0

    def see(self, state: State) -> dict[str, float]:
        variables, epochs = [tower.variables for tower in state], self.average.epochs + 1
        if epochs > 1:
            share = _RECENCY / (epochs - 1 + _RECENCY)
            variables = jax.tree.map(
                lambda old, new: old + share * (new - old), self.average.variables, variables
            )
        self.average = Trained(variables, epochs)
        if self._measure is None or epochs < self._due:
            return {}
        figure, self._due = self._measure(variables), _MEASURE_EVERY * epochs
        if self.best is None or figure - _LEAST_GAIN * abs(figure) > self._highest:
            self.best, self._highest = self.average, figure
        self.is_done = epochs >= max(
            _PATIENCE * self.best.epochs, self.best.epochs + self._patience
        )
        return {"held_out": figure}
