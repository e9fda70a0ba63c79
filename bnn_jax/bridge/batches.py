"""The batches of an epoch, and which of their pairs are negatives."""

from typing import NamedTuple

import jax
import jax.numpy as jnp

from bnn_jax.bridge.config import TrainConfig
from bnn_jax.bridge.objectives import NegativeWeights
from bnn_jax.bridge.problem import LinkGraph
from bnn_jax.linalg.arrays import Array
from bnn_jax.links import Links
from bnn_jax.links.negatives import sample_unlinked_within


class EpochShape(NamedTuple):
    steps: int
    batch_size: int
    fresh_per_step: int


class Pairs(NamedTuple):
    """Each step's rows at the two ends of a block: the positives, then any fresh negatives."""

    rows: tuple[Array, ...]  # each (steps, batch_size + fresh_per_step)
    fresh_found: Array  # (steps, fresh_per_step)


Epoch = dict[tuple[int, int], Pairs]


def epoch_shape(config: TrainConfig, graph: LinkGraph) -> EpochShape:
    """Every batch is full: the few rows left over are different ones each epoch."""
    n_pairs = config.epoch_links or max(max(links.shape) for links in graph.values())
    batch_size = min(config.batch_size, n_pairs)
    fresh = (config.xi or 0) * batch_size if config.negatives == "fresh" else 0
    return EpochShape(n_pairs // batch_size, batch_size, fresh)


def negative_weights(
    key: jax.Array, config: TrainConfig, links: Links, batch: Pairs
) -> NegativeWeights:
    """The negatives of one step's slice of an epoch."""
    if config.negatives == "fresh":
        return NegativeWeights(fresh=batch.fresh_found.astype(jnp.float32))
    left, right = batch.rows
    # A walk's positive need not be linked, but it is no negative either.
    drawn = (left[:, None] == left) | (right[:, None] == right)
    weights = ~(drawn | links.linked(left[:, None], right[None, :]))
    if config.xi is not None:
        weights = sample_unlinked_within(key, weights, jnp.int32(config.xi))
    return NegativeWeights(within=weights.astype(jnp.float32))
