"""One update of the towers: lines 7 and 8 of Algorithm 1."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
import optax

from bnn_jax.bridge.objectives.base import Decoder
from bnn_jax.bridge.state import State, Towers, TowerState

# Of each view's outputs and decoder.
Loss = Callable[[Sequence[jax.Array], Sequence[Decoder]], jax.Array]


class StepInfo(NamedTuple):
    loss: jax.Array
    spread: jax.Array  # the range of the least lively tower's outputs: 0 once it has collapsed


def train_step(
    key: jax.Array,
    towers: Towers,
    state: State,
    inputs: Sequence[jax.Array],
    loss: Loss,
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

    @functools.partial(jax.value_and_grad, argnums=(0, 1))
    def loss_and_gradients(outputs: list[jax.Array], weights: list[Any]) -> jax.Array:
        decoders: list[Any] = [
            functools.partial(tower.apply, own._replace(params=params).variables, method="decode")
            for tower, own, params in zip(towers, state, weights, strict=True)
        ]
        return loss(outputs, decoders)

    passes = [
        jax.vjp(lambda params, view=view: encode(view, params), own.params, has_aux=True)
        for view, own in enumerate(state)
    ]
    outputs, weights = [output for output, _, _ in passes], [own.params for own in state]
    value, (output_gradients, decoder_gradients) = loss_and_gradients(outputs, weights)
    info = StepInfo(value, jnp.stack([jnp.ptp(output, axis=0).max() for output in outputs]).min())
    updated = []
    for view, (own, (_, pull_back, batch_stats)) in enumerate(zip(state, passes, strict=True)):
        (gradients,) = pull_back(output_gradients[view])
        gradients = jax.tree.map(jnp.add, gradients, decoder_gradients[view])
        updates, optimizer_state = optimizer.update(gradients, own.optimizer, own.params)
        weights[view] = optax.apply_updates(own.params, updates)
        updated.append(TowerState(weights[view], batch_stats, optimizer_state))
        if alternating and view + 1 < len(state):
            outputs[view], _ = encode(view, weights[view])
            _, (output_gradients, decoder_gradients) = loss_and_gradients(outputs, weights)
    return tuple(updated), info


def _encode(
    key: jax.Array, tower: nn.Module, variables: dict[str, Any], x: jax.Array
) -> tuple[jax.Array, Any]:
    output, changed = tower.apply(
        variables, x, train=True, mutable=["batch_stats"], rngs={"dropout": key}
    )
    return output, changed.get("batch_stats", {})
