"""What training changes."""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
import optax

from bnn_jax.bridge.config import TrainConfig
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


def initial_state(
    key: jax.Array, towers: Towers, config: TrainConfig, row_shapes: Sequence[tuple[int, ...]]
) -> State:
    """Line 3 of Algorithm 1. `row_shapes` holds the shape of one row of each view."""
    return tuple(
        _initial_tower_state(jax.random.fold_in(key, view), tower, config, shape)
        for view, (tower, shape) in enumerate(zip(towers, row_shapes, strict=True))
    )


# It runs once a seed, and optimising it would take longer than running it.
@functools.partial(
    jax.jit,
    static_argnames=("tower", "row_shape"),
    compiler_options={"xla_backend_optimization_level": 0},
)
def _initial_tower_state(
    key: jax.Array, tower: nn.Module, config: TrainConfig, row_shape: tuple[int, ...]
) -> TowerState:
    variables = tower.init(key, jnp.zeros((2, *row_shape), jnp.float32), train=False)
    params = variables["params"]
    optimizer = make_optimizer(config, 0.0).init(params)
    return TowerState(params, variables.get("batch_stats", {}), optimizer)
