"""One update of the towers: lines 7 and 8 of Algorithm 1."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
import optax

from bnn_jax.bridge.state import State, Towers, TowerState


class StepInfo(NamedTuple):
    loss: jax.Array
    spread: jax.Array  # the range of the least lively tower's outputs: 0 once it has collapsed


def train_step(
    key: jax.Array,
    towers: Towers,
    state: State,
    inputs: Sequence[jax.Array],
    loss: Callable[[Sequence[jax.Array]], jax.Array],
    optimizer: optax.GradientTransformation,
    alternating: bool = False,
    first_view: jax.Array | int = 0,
) -> tuple[State, StepInfo]:
    """Encodes each view's `inputs` once, and moves each tower down the gradient of `loss`.

    With `alternating`, a tower's gradient sees the earlier towers as they are after their update.
    A device that holds only some of the towers gives `first_view`, so that each keeps its own key.
    """

    def encode(view: int, params: Any) -> tuple[jax.Array, Any]:
        variables = state[view]._replace(params=params).variables
        view_key = jax.random.fold_in(key, first_view + view)
        return _encode(view_key, towers[view], variables, inputs[view])

    passes = [
        jax.vjp(lambda params, view=view: encode(view, params), own.params, has_aux=True)
        for view, own in enumerate(state)
    ]
    outputs = [output for output, _, _ in passes]
    value, output_gradients = jax.value_and_grad(loss)(outputs)
    info = StepInfo(value, jnp.stack([jnp.ptp(output, axis=0).max() for output in outputs]).min())
    updated = []
    for view, (own, (_, pull_back, batch_stats)) in enumerate(zip(state, passes, strict=True)):
        (gradients,) = pull_back(output_gradients[view])
        updates, optimizer_state = optimizer.update(gradients, own.optimizer, own.params)
        params = optax.apply_updates(own.params, updates)
        updated.append(TowerState(params, batch_stats, optimizer_state))
        if alternating and view + 1 < len(state):
            outputs[view], _ = encode(view, params)
            output_gradients = jax.grad(loss)(outputs)
    return tuple(updated), info


def _encode(
    key: jax.Array, tower: nn.Module, variables: dict[str, Any], x: jax.Array
) -> tuple[jax.Array, Any]:
    output, changed = tower.apply(
        variables, x, train=True, mutable=["batch_stats"], rngs={"dropout": key}
    )
    return output, changed.get("batch_stats", {})
