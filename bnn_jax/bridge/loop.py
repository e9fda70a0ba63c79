"""The training loop: runs that share a compilation, advancing in step, a stretch at a time."""

import itertools
from collections.abc import Generator, Iterator, Sequence
from typing import NamedTuple

import jax
import numpy as np

from bnn_jax.bridge.batches import Epoch, draw_epoch, epoch_shape
from bnn_jax.bridge.config import TrainConfig
from bnn_jax.bridge.padding import for_steps, padded_epoch
from bnn_jax.bridge.placement import Placement
from bnn_jax.bridge.problem import Problem
from bnn_jax.bridge.state import State, Towers, initial_tower_state
from bnn_jax.bridge.step import StepInfo
from bnn_jax.bridge.stretch import MAX_STEPS, Run, Span

# It runs once a seed, and optimising it would take longer than running it.
_initialise = jax.jit(
    initial_tower_state,
    static_argnames=("tower", "row_shape"),
    compiler_options={"xla_backend_optimization_level": 0},
)


class Progress(NamedTuple):
    """The runs after a stretch. Arrays have one leading entry per run, and are on the host."""

    span: Span
    states: State
    infos: StepInfo  # each (runs, steps of the stretch)


def first_state(key: jax.Array, towers: Towers, config: TrainConfig, problem: Problem) -> State:
    """The state from which the run with this key starts."""
    return tuple(
        _initialise(
            jax.random.fold_in(_keys(key).weights, d), tower, _traced(config), view.shape[1:]
        )
        for d, (tower, view) in enumerate(zip(towers, problem.views, strict=True))
    )


def iterate(
    keys: Sequence[jax.Array],
    towers: Towers,
    configs: Sequence[TrainConfig],
    problem: Problem,
    states: Sequence[State],
    placement: Placement,
    start: int = 0,
    pause_every: int | None = None,
) -> Generator[Progress, None, None]:
    """Trains runs of equal length from step `start` to their end.

    It yields at the end of every epoch, at every multiple of `pause_every`, and in between. The
    next stretch is already running while the caller looks at this one.
    """
    shape = epoch_shape(configs[0], problem.graph)
    total = configs[0].epochs * shape.steps
    streams = [_keys(key) for key in keys]
    graph, positives = jax.device_put(jax.device_get((problem.graph, problem.positives)))
    problem = placement.put(for_steps(problem))

    def draw(key: jax.Array) -> Epoch:
        return padded_epoch(draw_epoch(key, graph, shape, positives))

    def launch() -> Iterator[Progress]:
        stacked, step = placement.put_runs(jax.device_get(states)), start
        while step < total:
            if step == start or step % shape.steps == 0:
                runs = [
                    Run(
                        jax.random.key_data(stream.steps),
                        _traced(config),
                        draw(jax.random.fold_in(stream.epochs, step // shape.steps)),
                    )
                    for stream, config in zip(streams, configs, strict=True)
                ]
                placed = placement.put_runs(runs)
            pauses = [(step // every + 1) * every for every in (shape.steps, pause_every or total)]
            span = Span(step, min(step + MAX_STEPS, *pauses), total, shape.steps)
            stacked, infos = placement.stretch(
                placement.mesh, towers, problem, span, placed, stacked
            )
            yield Progress(span, stacked, infos)
            step = span.stop

    for done, _running in itertools.pairwise(itertools.chain(launch(), [None])):
        assert done is not None
        host_states, infos = jax.device_get((done.states, done.infos))
        n_steps = done.span.stop - done.span.start
        yield Progress(
            done.span, host_states, StepInfo(*(log[: len(keys), :n_steps] for log in infos))
        )


class _Keys(NamedTuple):
    weights: jax.Array
    epochs: jax.Array
    steps: jax.Array


def _keys(key: jax.Array) -> _Keys:
    return _Keys(*jax.random.split(key, 3))


def _traced(config: TrainConfig) -> TrainConfig:
    """One type for every number, or alpha=1 and alpha=1.5 would be compiled apart."""
    return jax.tree.map(np.float32, config)
