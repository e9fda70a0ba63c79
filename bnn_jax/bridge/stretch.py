"""A stretch of steps as one compiled loop, so that the host never waits on a single step."""

import dataclasses
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from bnn_jax.bridge.batch_loss import batch_loss, lay_out
from bnn_jax.bridge.batches import Epoch
from bnn_jax.bridge.config import TrainConfig
from bnn_jax.bridge.optimizers import make_optimizer
from bnn_jax.bridge.problem import Problem, gather
from bnn_jax.bridge.state import State, Towers
from bnn_jax.bridge.step import StepInfo, train_step

# Long enough to hide the cost of a call, short enough for the progress bar and for Ctrl-C.
MAX_STEPS = 128


@jax.tree_util.register_static
@dataclasses.dataclass(frozen=True)
class _Classes:
    """Those of a config's parts, so that `jit` tells them apart.

    JAX holds the structures of two dataclasses with as many fields to be equal. Without this, it
    would now and then reuse the step that it compiled for another objective.
    """

    of_parts: tuple[type, ...]


class Run(NamedTuple):
    """What one run brings to a stretch, apart from its state. `make_run` builds it."""

    key_data: Any
    config: TrainConfig
    classes: _Classes
    epoch: Epoch  # it may have more steps than are taken


def make_run(key_data: Any, config: TrainConfig, epoch: Epoch) -> Run:
    # One type for every number, or alpha=1 and alpha=1.5 would be compiled apart.
    config = jax.tree.map(np.float32, config)
    return Run(key_data, config, _Classes(_classes(config)), epoch)


def _classes(tree: Any) -> tuple[type, ...]:
    parts = jax.tree.leaves(tree, is_leaf=lambda part: part is not tree)
    return type(tree), *(own for part in parts if part is not tree for own in _classes(part))


class Span(NamedTuple):
    """Steps `start` to `stop` - 1, all in one epoch, of a run of `total` steps."""

    start: int
    stop: int
    total: int
    epoch_steps: int


def run_stretch(
    towers: Towers,
    problem: Problem,
    span: Span,
    run: Run,
    state: State,
    step: Callable[..., tuple[State, StepInfo]] = train_step,
) -> tuple[State, StepInfo]:
    """Returns the new state, and each step's info in the first rows of MAX_STEPS.

    A step's key and batch follow from its number alone, so where stretches end changes nothing.
    `step` is `train_step`, or a wrapper that spreads it over devices.
    """
    config, key = run.config, jax.random.wrap_key_data(run.key_data)

    def advance(number: jax.Array, carry: tuple[State, StepInfo]) -> tuple[State, StepInfo]:
        state, infos = carry
        negative_key, tower_key, input_key = jax.random.split(jax.random.fold_in(key, number), 3)
        progress = jnp.float32((number + 0.5) / span.total)
        batch = jax.tree.map(lambda steps: steps[number % span.epoch_steps], run.epoch)
        layout = lay_out(problem, batch)
        inputs = [gather(view, rows) for view, rows in zip(problem.views, layout.rows, strict=True)]
        if config.augmentation is not None:
            inputs = config.augmentation(input_key, progress, problem.views, layout.rows)
        state, info = step(
            tower_key,
            towers,
            state,
            inputs,
            batch_loss(negative_key, config, problem, batch, layout, inputs),
            make_optimizer(config, progress),
            config.updates == "alternating",
        )
        return state, jax.tree.map(
            lambda log, new: log.at[number - span.start].set(new), infos, info
        )

    blank = jnp.zeros(MAX_STEPS, jnp.float32)
    return jax.lax.fori_loop(span.start, span.stop, advance, (state, StepInfo(blank, blank)))
