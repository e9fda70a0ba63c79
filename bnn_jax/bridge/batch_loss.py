"""From one step's links to the rows that each tower encodes, and from their outputs to the loss."""

from collections.abc import Sequence
from typing import NamedTuple

import jax
import jax.numpy as jnp

from bnn_jax.bridge.batches import Epoch, negative_weights
from bnn_jax.bridge.config import TrainConfig
from bnn_jax.bridge.objectives import Encoded
from bnn_jax.bridge.objectives.base import Decoder
from bnn_jax.bridge.problem import Problem
from bnn_jax.bridge.step import Loss
from bnn_jax.links import Paired


class Layout(NamedTuple):
    """Each view's rows for one step, and where among them each block's two ends lie."""

    rows: list[jax.Array]
    ends: dict[tuple[int, int], list[slice]]


def lay_out(problem: Problem, batch: Epoch) -> Layout:
    """Paired blocks draw the same rows, so a view that is paired with many is encoded once."""
    parts: list[list[jax.Array]] = [[] for _ in problem.views]
    paired: dict[int, slice] = {}
    ends: dict[tuple[int, int], list[slice]] = {pair: [] for pair in batch}
    for pair, drawn in batch.items():
        shared = isinstance(problem.graph[pair], Paired) and not drawn.fresh_found.size
        for view, rows in zip(pair, drawn.rows, strict=True):
            if shared and view in paired:
                ends[pair].append(paired[view])
                continue
            start = sum(map(len, parts[view]))
            parts[view].append(rows)
            ends[pair].append(slice(start, start + len(rows)))
            if shared:
                paired[view] = ends[pair][-1]
    return Layout([jnp.concatenate(rows) for rows in parts], ends)


def batch_loss(
    key: jax.Array,
    config: TrainConfig,
    problem: Problem,
    batch: Epoch,
    layout: Layout,
    inputs: Sequence[jax.Array],
) -> Loss:
    """The objective, averaged over the linked pairs of views."""
    negatives = {
        pair: negative_weights(key, config, problem.graph[pair], drawn)
        for pair, drawn in batch.items()
    }

    def loss(outputs: Sequence[jax.Array], decoders: Sequence[Decoder]) -> jax.Array:
        def encoded(pair: tuple[int, int]) -> Encoded:
            ends = list(zip(pair, layout.ends[pair], strict=True))
            return Encoded(
                [outputs[view][rows] for view, rows in ends],
                negatives[pair],
                [inputs[view][rows] for view, rows in ends],
                [decoders[view] for view in pair] if decoders else (),
            )

        blocks = [encoded(pair) for pair in batch]
        if len(blocks) == 1 or config.objective.decodes:
            return jnp.stack([config.objective(block) for block in blocks]).mean()
        # Without their inputs the blocks have one shape, and the objective is compiled once.
        bare = [Encoded(block.outputs, block.negatives) for block in blocks]
        stacked = jax.tree.map(lambda *leaves: jnp.stack(leaves), *bare)
        # Not `vmap`, under which a user's own eigen-solves could hang: see `linalg.lapack`.
        return jax.lax.map(lambda block: config.objective(block), stacked).mean()

    return loss
