"""What training changes."""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
import optax

from bnn_jax.bridge.config import Optimizer, TrainConfig
from bnn_jax.bridge.keys import quick_jit, weights_key
from bnn_jax.bridge.optimizers import make_optimizer

Towers = tuple[nn.Module, ...]


class TowerState(NamedTuple):
    """One tower's share. Towers have nothing in common, so each can move on its own."""

    params: Any
    batch_stats: Any
    optimizer: optax.OptState

    @property
    def variables(self) -> dict[str, Any]:
        """What `tower.apply` takes."""
        return {"params": self.params, "batch_stats": self.batch_stats}


State = tuple[TowerState, ...]


def first_state(key: jax.Array, towers: Towers, config: TrainConfig, views: Sequence[Any]) -> State:
    """Line 3 of Algorithm 1: the state from which the run with this key starts."""
    return tuple(
        _initialise(weights_key(key, d), tower, config.optimizer, view.shape[1:])
        for d, (tower, view) in enumerate(zip(towers, views, strict=True))
    )


@functools.partial(quick_jit, static_argnames=("tower", "optimizer", "row_shape"))
def _initialise(
    key: jax.Array, tower: nn.Module, optimizer: Optimizer, row_shape: tuple[int, ...]
) -> TowerState:
    _, variables = _initial_call(key, tower, row_shape)
    moments = make_optimizer(TrainConfig(optimizer=optimizer), 0.0).init(variables["params"])
    return TowerState(**variables, optimizer=moments)


@functools.lru_cache(maxsize=256)
def abstract_call(tower: nn.Module, row_shape: tuple[int, ...]) -> tuple[Any, Any]:
    """The shapes of a tower's output for two rows, and of its variables."""
    return jax.eval_shape(lambda: _initial_call(jax.random.key(0), tower, row_shape))


def _initial_call(key: jax.Array, tower: nn.Module, row_shape: tuple[int, ...]) -> tuple[Any, Any]:
    """A tower may lack either collection, sow into others, or box its weights with metadata."""
    rows = jnp.zeros((2, *row_shape), jnp.float32)
    output, variables = tower.init_with_output(key, rows, train=False)
    return output, {name: nn.unbox(variables.get(name, {})) for name in ("params", "batch_stats")}
