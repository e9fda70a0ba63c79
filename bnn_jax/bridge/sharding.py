"""Stretches spread over devices, with JAX's own sharding.

Every function here takes and returns runs stacked on a leading axis, whole on every device.
Only the state of `split_towers` differs.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import jax
import numpy as np
import optax
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

from bnn_jax.bridge.problem import Problem
from bnn_jax.bridge.state import State, Towers
from bnn_jax.bridge.step import Loss, StepInfo, train_step
from bnn_jax.bridge.stretch import Run, Span, run_stretch

AXIS = "devices"
BY_TOWER = P(None, AXIS)
_jit = functools.partial(jax.jit, static_argnames=("mesh", "towers"))


@_jit
def split_batches(
    mesh: Mesh, towers: Towers, problem: Problem, span: Span, runs: Run, states: State
) -> tuple[State, StepInfo]:
    """Data parallelism. Batch statistics and negatives still span the whole batch."""

    def step(
        key: jax.Array, towers: Towers, state: State, inputs: Sequence[jax.Array], *rest: Any
    ) -> tuple[State, StepInfo]:
        inputs = jax.lax.with_sharding_constraint(inputs, NamedSharding(mesh, P(AXIS)))
        return train_step(key, towers, state, inputs, *rest)

    stretch = functools.partial(run_stretch, towers, problem, span, step=step)
    return _whole(mesh, _each_run(stretch, runs, states))


@_jit
def split_runs(
    mesh: Mesh, towers: Towers, problem: Problem, span: Span, runs: Run, states: State
) -> tuple[State, StepInfo]:
    """Each device trains its share of the runs, and no step needs any communication."""

    @jax.shard_map(mesh=mesh, in_specs=(P(), P(), P(AXIS)), out_specs=P(AXIS), check_vma=False)
    def on_device(problem: Problem, span: Span, share: tuple[Run, State]) -> tuple[State, StepInfo]:
        return _each_run(functools.partial(run_stretch, towers, problem, span), *share)

    return _whole(mesh, on_device(problem, span, (runs, states)))


@_jit
def split_towers(
    mesh: Mesh, towers: Towers, problem: Problem, span: Span, runs: Run, states: State
) -> tuple[State, StepInfo]:
    """Twin towers, one on each device; a step exchanges nothing but their outputs.

    On a CPU this keeps each tower's activations in one core's cache. Left alone, XLA cuts every
    operation across the cores, and spends up to half of a step moving data between them.
    The state is that of one tower, with the axes (runs, towers) in front.
    """

    def step(
        key: jax.Array,
        towers: Towers,
        state: State,
        inputs: Sequence[jax.Array],
        loss: Loss,
        optimizer: optax.GradientTransformation,
        alternating: bool,
    ) -> tuple[State, StepInfo]:
        view = jax.lax.axis_index(AXIS)

        def loss_of_own(outputs: Sequence[jax.Array], _decoders: Any) -> jax.Array:
            others = jax.lax.all_gather(jax.lax.stop_gradient(outputs[0]), AXIS)
            return loss(list(others.at[view].set(outputs[0])), ())

        own = jax.lax.select_n(view, *inputs)
        return train_step(key, towers[:1], state, [own], loss_of_own, optimizer, alternating, view)

    @jax.shard_map(
        mesh=mesh, in_specs=(P(), P(), P(), BY_TOWER), out_specs=(BY_TOWER, P()), check_vma=False
    )
    def on_device(problem: Problem, span: Span, runs: Run, states: State) -> tuple[State, StepInfo]:
        stretch = functools.partial(run_stretch, towers, problem, span, step=step)
        states, infos = _each_run(stretch, runs, take(states, np.s_[:, 0]))
        spread = jax.lax.pmin(infos.spread, AXIS)
        return take(states, np.s_[:, None]), infos._replace(spread=spread)

    return on_device(problem, span, runs, states)


def take(stacked: Any, index: Any) -> Any:
    """Indexes every leaf of a pytree."""
    return jax.tree.map(lambda leaf: leaf[index], stacked)


def _each_run(
    stretch: Callable[[Run, State], tuple[State, StepInfo]], runs: Run, states: State
) -> tuple[State, StepInfo]:
    if len(runs.key_data) == 1:
        return jax.tree.map(lambda leaf: leaf[None], stretch(*take((runs, states), 0)))
    return jax.vmap(stretch)(runs, states)


def _whole(mesh: Mesh, tree: Any) -> Any:
    return jax.lax.with_sharding_constraint(tree, NamedSharding(mesh, P()))
