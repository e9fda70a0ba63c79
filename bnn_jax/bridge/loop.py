"""The training loop: runs that share a compilation, advancing in step, a stretch at a time."""

from collections.abc import Generator, Iterator, Sequence
from typing import NamedTuple

import jax
import numpy as np

from bnn_jax.bridge.ahead import one_ahead
from bnn_jax.bridge.batches import epoch_shape
from bnn_jax.bridge.config import TrainConfig
from bnn_jax.bridge.epochs import draw_epoch
from bnn_jax.bridge.keys import epoch_key, steps_key_data
from bnn_jax.bridge.padding import for_steps, padded_epoch
from bnn_jax.bridge.placement import Placement
from bnn_jax.bridge.problem import Problem
from bnn_jax.bridge.sharding import take
from bnn_jax.bridge.state import State, Towers
from bnn_jax.bridge.step import StepInfo
from bnn_jax.bridge.stretch import MAX_STEPS, Run, Span, make_run


class Placed(NamedTuple):
    """A problem, and what its steps read on the devices."""

    problem: Problem
    placement: Placement
    on_devices: Problem


class Progress(NamedTuple):
    """The runs after a stretch. Arrays have one leading entry per run, and are on the host."""

    span: Span
    states: State
    infos: StepInfo  # each (runs, steps of the stretch)


def place(problem: Problem, placement: Placement) -> Placed:
    return Placed(problem, placement, placement.put(for_steps(problem)))


def iterate(
    keys: Sequence[jax.Array],
    towers: Towers,
    configs: Sequence[TrainConfig],
    placed: Placed,
    states: Sequence[State],
    start: int = 0,
    pause_every: int | None = None,
) -> Generator[Progress, None, None]:
    """Trains runs of equal length from step `start` to their end.

    It yields at the end of every epoch, at every multiple of `pause_every`, and in between. The
    next stretch is already running while the caller looks at this one.
    """
    problem, placement, on_devices = placed
    shape = epoch_shape(configs[0], problem.graph)
    total = configs[0].epochs * shape.steps
    step_keys = [steps_key_data(key) for key in keys]

    def draw(epoch: int) -> Iterator[Run]:
        for key, step_key, config in zip(keys, step_keys, configs, strict=True):
            rows = draw_epoch(epoch_key(key, epoch), problem, shape)
            yield make_run(step_key, config, padded_epoch(rows))

    def launch() -> Iterator[Progress]:
        stacked, step = placement.put_states(states), start
        while step < total:
            if step == start or step % shape.steps == 0:
                runs = placement.put_runs(list(draw(step // shape.steps)))
            pauses = [(step // every + 1) * every for every in (shape.steps, pause_every or total)]
            span = Span(step, min(step + MAX_STEPS, *pauses), total, shape.steps)
            stacked, infos = placement.stretch(
                placement.mesh, towers, on_devices, span, runs, stacked
            )
            yield Progress(span, stacked, infos)
            step = span.stop

    for span, stacked, infos in one_ahead(launch()):
        taken = take(jax.device_get(infos), np.s_[: len(keys), : span.stop - span.start])
        yield Progress(span, placement.get_states(stacked), taken)
