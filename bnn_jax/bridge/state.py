"""What training changes."""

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


def initial_tower_state(
    key: jax.Array, tower: nn.Module, config: TrainConfig, row_shape: tuple[int, ...]
) -> TowerState:
    """Line 3 of Algorithm 1, for a view whose rows have this shape."""
    variables = tower.init(key, jnp.zeros((2, *row_shape), jnp.float32), train=False)
    params = variables["params"]
    optimizer = make_optimizer(config, 0.0).init(params)
    return TowerState(params, variables.get("batch_stats", {}), optimizer)
